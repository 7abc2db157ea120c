package connect

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

func newKeeper(t *testing.T) keeper {
	t.Setenv("MINICLAW_HOME", t.TempDir())
	t.Setenv("MINICLAW_CONFIG", "")
	s, err := newSession(host.Options{Name: "miniclaw", Secrets: &miniclaw.Secrets{}}, User{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.close)
	return keeper{s, &Connection{Name: "my-crm"}}
}

func TestCredentialsLeaveAddresses(t *testing.T) {
	for _, test := range []struct{ given, written, used string }{
		{"postgres://me:pw@db/shop?sslmode=require", "postgres://me:${MY_CRM_PASSWORD}@db/shop?sslmode=require", ""},
		{"mysql://me:p%40s%2541@db/shop", "mysql://me:${MY_CRM_PASSWORD}@db/shop", ""},
		{"mysql://me:p@ss@db/shop", "mysql://me:${MY_CRM_PASSWORD}@db/shop", "mysql://me:p%40ss@db/shop"},
		{"mysql://me:a/b#c@db/shop", "mysql://me:${MY_CRM_PASSWORD}@db/shop", "mysql://me:a%2Fb%23c@db/shop"},
		{"postgres://db/shop?user=a@b&password=x%26y", "postgres://db/shop?user=a@b&password=${MY_CRM_PASSWORD}", ""},
		{"https://h/mcp?tavilyApiKey=abc&v=2", "https://h/mcp?tavilyApiKey=${MY_CRM_TAVILYAPIKEY}&v=2", ""},
		{"https://h/s/Zm9v1YmFy2YmF6cXV4eDE5/mcp", "https://h/s/${MY_CRM_KEY}/mcp", ""},
		{"https://h/@scope/openapi-description-v2", "https://h/@scope/openapi-description-v2", ""},
		{"postgres://me@db/shop", "postgres://me@db/shop", ""},
	} {
		k := newKeeper(t)
		written := k.url(test.given)
		used, err := k.session.runtime.Config.Vars.Expand(written)
		if test.used == "" {
			test.used = test.given
		}
		if written != test.written || used != test.used || err != nil {
			t.Errorf("%s is written %s, and used as %s: %v", test.given, written, used, err)
		}
	}
}

func TestCredentialsLeaveServers(t *testing.T) {
	t.Setenv("MY_CRM_API_KEY", "another's")
	k := newKeeper(t)
	given := remote.Server{
		Args: []string{
			"-y", "@scope/server-github@2026.8.31", "--api-key", "hush1", "--token=hush2", "-e", "DB_PASSWORD=hush3",
			"postgres://me:hush4@db/shop", "--header", "Authorization: Bearer hush5", "--max-tokens", "4096",
		},
		Env: map[string]string{
			"SLACK_TOKEN": "hush6", "HEADERS": `{"Authorization": "Bearer hush7-and-more"}`,
			"GH":        "ghp_hush8a1b2c3d4e5f6g7h8",
			"LOG_LEVEL": "debug", "USE_TOKEN": "true", "OTHER_TOKEN": "${MINE}",
		},
		Headers: map[string]string{"X-Api-Key": "hush9", "Cookie": "id=hush10", "Accept-Language": "zh"},
	}

	written := k.server(given)
	text := fmt.Sprint(written)
	for want := range strings.FieldsSeq("@2026.8.31 ${MY_CRM_API_KEY_2} 4096 :debug :true :${MINE} :zh") {
		if !strings.Contains(text, want) || strings.Contains(text, "hush") {
			t.Errorf("no %s, or a credential, in %s", want, text)
		}
	}

	used := written.Map(func(_, _, text string) string {
		value, _ := k.session.runtime.Config.Vars.ExpandExcept(text, func(name string) bool { return name == "MINE" })
		return value
	})
	if !slices.Equal(used.Args, given.Args) || fmt.Sprint(used) != fmt.Sprint(given) {
		t.Errorf("it is used as %v", used)
	}
}

func TestCredentialsLeaveLongerTexts(t *testing.T) {
	t.Setenv("DB_HOST", "db")
	for _, given := range []string{
		`{"url": "https://crm.example", "apiKey": "hush"}`,
		"jdbc:sqlserver://db;user=me;password=hush",
		"Endpoint=https://crm.example/;AccountKey=hush==",
		"crm-server --url https://crm.example --token hush",
		"Server=${DB_HOST};Password=hush;Database=shop",
		"crm-server --token hush --host ${DB_HOST} --cache redis://me:hush@cache",
		"me:hush@tcp(db:3306)/shop",
		"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.hush",
		"crm-server -u me -p hush",
		"Basic hushbWU6c2VjcmV0",
		"--header=X-Api-Key: hush",
	} {
		k := newKeeper(t)
		vars := k.session.runtime.Config.Vars
		want, _ := vars.Expand(given)

		entry := k.server(remote.Server{Args: []string{given}, Env: map[string]string{"SETTINGS": given}})
		for _, written := range []string{entry.Args[0], entry.Env["SETTINGS"]} {
			used, err := vars.Expand(written)
			if strings.Contains(written, "hush") || used != want || err != nil {
				t.Errorf("%s is written %s, and used as %s: %v", given, written, used, err)
			}
		}
	}
}

func TestSettingsAreNoCredentials(t *testing.T) {
	for _, given := range []string{
		"Server=db;Password=${MINE};Database=shop", `{"Authorization": "Bearer ${env:MINE}"}`,
		"crm-server --max-tokens 4096 --token ${MINE}", "crm-server --no-token --verbose",
		"https://crm.example/a;v=2", "ghcr.io/crm/server:v1@sha256:0a", "basic usage",
	} {
		if written := newKeeper(t).named("SETTINGS", given); written != given {
			t.Errorf("%s is written %s", given, written)
		}
	}
}

func TestPasswordsAfterShortFlags(t *testing.T) {
	for given, want := range map[string]string{
		"crm -u me -p hush":             "-u me -p ${MY_CRM_PASSWORD}",
		"npx -y crm -p 123456":          "-y crm -p ${MY_CRM_PASSWORD}",
		"crm -P 3306 -ume -phush":       "-P 3306 -ume -p${MY_CRM_PASSWORD}",
		"crm -u me:hush":                "-u me:${MY_CRM_PASSWORD}",
		"crm -user me -password hush":   "-user me -password ${MY_CRM_PASSWORD}",
		"crm --pwd hush":                "--pwd ${MY_CRM_PASSWORD}",
		"npx -y -p @crm/server crm":     "",
		"docker run -p 80:8080 -u 1:10": "",
		"crm -p 3000 -u me -port 80":    "",
		"crm -p . -pretty -P -v":        "",
	} {
		words := strings.Fields(given)
		if want == "" {
			want = strings.Join(words[1:], " ")
		}
		written := newKeeper(t).server(remote.Server{Command: words[0], Args: words[1:]})
		if got := strings.Join(written.Args, " "); got != want {
			t.Errorf("%s is written %s", given, got)
		}
	}
}
