// Package secretname tells from the name of a value, or from the text that
// stands before it, whether the value is a credential.
package secretname

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Suggests reports whether name has any sign of naming a credential. It errs
// toward yes, so it suits the names that a config refers to.
func Suggests(name string) bool {
	upper := strings.ToUpper(name)
	for _, part := range []string{"KEY", "TOKEN", "SECRET", "PASSW", "PASSPHRASE", "CREDENTIAL"} {
		if strings.Contains(upper, part) {
			return true
		}
	}
	return States(name)
}

// States reports whether the last word of name says that it is a credential, as
// in OPENAI_API_KEY or DB_PASS, and not in MAX_TOKENS or SSH_KEY_PATH.
func States(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return r < 'A' || r > 'Z' })
	if len(words) == 0 {
		return false
	}
	last := words[len(words)-1]
	if last == "PWD" || last == "PW" || last == "PAT" {
		return len(words) > 1 // PWD alone is the shell's working directory
	}
	endsWith := func(suffix string) bool { return strings.HasSuffix(last, suffix) }
	return slices.Contains([]string{"KEY", "PASS", "DBPASS", "SSHPASS"}, last) ||
		slices.ContainsFunc([]string{"APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE"}, endsWith)
}

// maxLead is how many bytes before a value are looked at.
const maxLead = 120

// passwordLead matches the end of a text after which a password follows.
var passwordLead = sync.OnceValue(func() *regexp.Regexp {
	const (
		label = `(?:pass(?:word|wd|phrase)?|pwd|[_-]pw|secret|token|credentials?|пароль|密码|` +
			`(?:api|access|private|secret)[ _-]?key)`
		quote = `\\?["'` + "`]?"
	)
	return regexp.MustCompile(`(?i)(?:` + strings.Join([]string{
		label + `\d*` + `(?:\\?["'])?\]?\s*(?:[=:：>]|=>|:=|%3D|\sis)\s*`, // PASSWORD=, "password": and <password>
		`(?:^|\s)--?[\w-]*` + label + `\s+`,                              // --password
		`^\s*(?:machine\s.*\s)?password\s+`,                              // .netrc
		`(?:identified\s+by|password)\s+\\?['"]`,                         // SQL
		label + `\\?["']\s*,\s*\\?["']`,                                  // define('PASSWORD', '
		`[?&]sig(?:nature)?=`,                                            // a signed URL
		`bearer\s+`,                                                      // an Authorization header
		`(?:^|\s)(?:-u|--user)[ =]?["']?[^\s:]+:`,                        // curl
		`(?:mysql|mariadb|sshpass)\w*\s(?:.*\s)?-p\s?`,                   // mysql -pSECRET
		`^[^\s:]+:(?:\d+|\*):[^\s:]+:[^\s:]+:`,                           // .pgpass
	}, "|") + `)(?:` + quote + `)?$`)
})

// StandsAsPassword reports whether a value that lies between two texts is in a
// password's place, as in a URL or after PASSWORD=.
func StandsAsPassword(before, after string) bool {
	if strings.HasSuffix(before, ":") && strings.HasPrefix(after, "@") {
		return true
	}
	before = before[max(0, len(before)-maxLead):]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	return passwordLead().MatchString(before)
}

// labelledValue matches the label of a credential, and then the credential as its group.
var labelledValue = sync.OnceValue(func() *regexp.Regexp {
	const label = `(?:password|passwd|pwd|secret|token|key)["']?\s*[=: ]\s*["']?|\b(?:bearer|basic)\s+`
	return regexp.MustCompile(`(?i)(?:` + label + `)([^\s"';&,]{8,})`)
})

// Within returns the labelled credentials inside a longer text, such as JSON, a connection string or a command line.
func Within(text string) (credentials []string) {
	if !strings.ContainsAny(text, "=: ") {
		return nil
	}
	for _, match := range labelledValue().FindAllStringSubmatch(text, -1) {
		credentials = append(credentials, match[1])
	}
	return credentials
}
