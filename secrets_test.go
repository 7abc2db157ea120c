package miniclaw_test

import (
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
)

func TestAShortSecretIsMaskedWhereItStandsAsAPassword(t *testing.T) {
	secrets := &miniclaw.Secrets{}
	secrets.Add("postgres", "p@ss", "pw")
	for text, want := range map[string]string{
		"postgres://postgres:postgres@db/postgres":   "postgres://postgres:M@db/postgres",
		"mysql://app:p%40ss@db app:pw@tcp(db)":       "mysql://app:M@db app:M@tcp(db)",
		"define('DB_PASSWORD', 'postgres');":         "define('DB_PASSWORD', 'M');",
		"PGPASSWORD=postgres PGUSER=postgres":        "PGPASSWORD=M PGUSER=postgres",
		"db_pass = 'postgres'":                       "db_pass = 'M'",
		`{"password": "postgres", "db": "postgres"}`: `{"password": "M", "db": "postgres"}`,
		`"{\"password\":\"postgres\"}"`:              `"{\"password\":\"M\"}"`,
		"Server=db;Pwd=p@ss;":                        "Server=db;Pwd=M;",
		"<password>postgres</password>":              "<password>M</password>",
		"login --password postgres":                  "login --password M",
		"mysql -u root -ppostgres":                   "mysql -u root -pM",
		"curl -u app:postgres x":                     "curl -u app:M x",
		"ALTER ROLE postgres PASSWORD 'postgres'":    "ALTER ROLE postgres PASSWORD 'M'",
		"db:5432:shop:app:postgres":                  "db:5432:shop:app:M",
		"密码：postgres":                                "密码：M",
		"We use postgres. password=postgresql, pwd":  "We use postgres. password=postgresql, pwd",
	} {
		if got := strings.ReplaceAll(secrets.MaskResult(text), miniclaw.Masked, "M"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	row := toolOf[struct{}]("row", map[string]string{"password": "postgres", "user": "postgres"})
	got := gateWith(t, miniclaw.Options{Secrets: secrets}, row).OK(t, "row", "")
	if got != `{"password":"`+miniclaw.Masked+`","user":"postgres"}` {
		t.Errorf("got %s", got)
	}
}

func TestEachLineOfASecretIsMasked(t *testing.T) {
	secrets := &miniclaw.Secrets{}
	secrets.Add("-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nZm9v\n-----END KEY-----")
	for text, want := range map[string]string{
		"a.txt:2:MIIEvQIBADANBgkqhkiG9w0B\r\na.txt:3:Zm9v\r\n": "a.txt:2:M\r\na.txt:3:M\r\n",
		"  MIIEvQIBADANBgkqhkiG9w0B\n  Zm9v":                   "  M\n  M",
		"-----BEGIN KEY----- holds Zm9v":                       "-----BEGIN KEY----- holds Zm9v",
	} {
		if got := strings.ReplaceAll(secrets.MaskResult(text), miniclaw.Masked, "M"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSecretsThatOverlapAreBothMasked(t *testing.T) {
	secrets := &miniclaw.Secrets{}
	secrets.Add("0123456789abcdef", "abcdef-the-second-secret")
	if got := secrets.MaskResult("0123456789abcdef-the-second-secret!"); got != miniclaw.Masked+"!" {
		t.Errorf("got %s", got)
	}
}

func TestASecretIsMaskedHoweverJSONEscapesIt(t *testing.T) {
	var secrets miniclaw.Secrets
	secrets.Add("ключ/0123456789")
	for _, text := range []string{`\u043a\u043b\u044e\u0447/0123456789`, `\u043a\u043b\u044e\u0447\/0123456789`} {
		if got := secrets.MaskResult(text); got != miniclaw.Masked {
			t.Errorf("got %s", got)
		}
	}
}

func TestTheMaskCannotBeWrittenBack(t *testing.T) {
	type input struct {
		Rows []string `json:"rows"`
	}
	save, find := toolOf[input]("save", "saved"), toolOf[input]("find", "found")
	find.Effect = miniclaw.Read
	gate := gateWith(t, miniclaw.Options{}, save, find)
	const args = `{"rows":["key=\u005bsecret hidden]"]}`
	wantResult(t, gate.Call(t, "save", args), miniclaw.Refused, "nothing was changed")
	wantResult(t, gate.Call(t, "save", `{"rows":["[SECRET HIDDEN]"]}`), miniclaw.Refused, "nothing was changed")
	wantResult(t, gate.Call(t, "find", args), miniclaw.OK, "found")
}

func TestACredentialInsideASecretIsMaskedAlone(t *testing.T) {
	const token = "ntn_4417aa02bc91"
	for _, value := range []string{
		`{"Authorization": "Bearer ` + token + `", "Version": "2022-06-28"}`,
		`{"api_key":"` + token + `","version":"2022-06-28"}`,
		"Server=db;Password=" + token + ";Version=2022-06-28",
		"server --token " + token + " --version 2022-06-28",
	} {
		var secrets miniclaw.Secrets
		secrets.Add(value)
		if got := secrets.MaskResult("saw " + token + " on 2022-06-28"); got != "saw "+miniclaw.Masked+" on 2022-06-28" {
			t.Errorf("%s: %s", value, got)
		}
	}
}

func TestAShortSecretOfLettersAndDigitsIsMaskedAsAWord(t *testing.T) {
	var secrets miniclaw.Secrets
	secrets.Add("hunter2", "postgres", "ab12")
	got := secrets.MaskResult("got hunter2. Not xhunter2, hunter22, postgres or ab12")
	if want := "got " + miniclaw.Masked + ". Not xhunter2, hunter22, postgres or ab12"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAShortSecretIsMaskedAfterAnEscape(t *testing.T) {
	var secrets miniclaw.Secrets
	secrets.Add("hunter2")
	for _, before := range []string{`line\n`, `\u5bc6`, "q=a%20", "\x1b[01;31m", "\x1b[01;31m\x1b[K"} {
		if got := secrets.MaskResult(before + "hunter2"); got != before+miniclaw.Masked {
			t.Errorf("got %q", got)
		}
	}
}
