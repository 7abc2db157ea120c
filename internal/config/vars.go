package config

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/secretname"
)

// minCredentialLength tells a credential from a setting, where a name or a place leaves a doubt.
const minCredentialLength = 12

// Vars are the named values that settings can use: the environment's or else
// the stored ones, since desktop clients start us without the user's shell.
// A value that is a credential goes into the secrets, to be masked.
type Vars struct {
	stored  map[string]string // as they were at the start
	assumed map[string]string // see [Vars.Assume]
	file    secretsFile
	secrets *miniclaw.Secrets
}

// EnvVars returns the variables of the environment alone.
func EnvVars(secrets *miniclaw.Secrets) *Vars {
	// A credential that nothing here uses can still turn up in a tool's result.
	// Short values are left out, since a mere switch may have such a name.
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if password := urlPassword(value); password != "" {
			name, value = "PASSWORD", password
		}
		if len(value) >= minCredentialLength && secretname.States(name) && !isExistingPath(value) {
			secrets.Add(value)
		}
	}
	return &Vars{secrets: secrets}
}

func isExistingPath(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	_, err := os.Lstat(value)
	return err == nil
}

// LoadVars returns the variables of the environment, and those stored in dir.
func LoadVars(dir string, secrets *miniclaw.Secrets) (*Vars, error) {
	v := EnvVars(secrets)
	v.file.path = filepath.Join(dir, secretsFileName)
	var err error
	v.stored, err = v.file.readIfChanged(v.protectStored)
	return v, err
}

// RefreshSecrets adds to the secrets whatever has been stored since the last look.
func (v *Vars) RefreshSecrets() error {
	_, err := v.file.readIfChanged(v.protectStored)
	return err
}

func (v *Vars) protectStored(value string) { v.secrets.Add(value, urlPassword(value)) }

// SecretsFile returns the path of the stored variables.
func (v *Vars) SecretsFile() string { return v.file.path }

// SameAs reports whether other has the same variables.
func (v *Vars) SameAs(other *Vars) bool { return maps.Equal(v.stored, other.stored) }

// Stored reports whether `secret set` has kept a value for name.
func (v *Vars) Stored(name string) bool { return v.stored[name] != "" }

// Assume gives a variable a secret value that is not stored yet. Nothing else may be using v.
func (v *Vars) Assume(name, value string) {
	if v.assumed == nil {
		v.assumed = map[string]string{}
	}
	v.assumed[name] = value
	v.protectStored(value)
}

// Get returns the value of a variable, or "" if it is not set.
func (v *Vars) Get(name string) string {
	value := cmp.Or(os.Getenv(name), v.assumed[name], v.stored[name])
	if secretname.Suggests(name) {
		v.secrets.Add(value)
	}
	v.protectURL(value)
	return value
}

// Latest is [Vars.Get], but also sees what has been stored since the start.
func (v *Vars) Latest(name string) (string, error) {
	if os.Getenv(name) != "" || v.assumed[name] != "" || v.file.path == "" {
		return v.Get(name), nil
	}
	stored, err := readSecrets(v.file.path)
	v.protectStored(stored[name])
	return stored[name], err
}

// Names returns the names of all variables, sorted.
func (v *Vars) Names() []string {
	var names []string
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	for name := range v.stored {
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ProtectAll makes secrets of the credentials that a config's text refers to,
// so that they are masked even before their tool is used. A variable is one by
// its name, or by standing where a password does, as in `PGPASSWORD: ${DB}`.
func (v *Vars) ProtectAll(text string) {
	for ref := range references(text) {
		value := v.Get(ref.name)
		if secretname.StandsAsPassword(text[:ref.start], text[ref.end:]) {
			v.secrets.Add(value)
		}
	}
}

// Protect makes a secret of a value that is a credential by its place in the config.
func (v *Vars) Protect(value string) { v.secrets.Add(value) }

// ProtectHeader makes a secret of the credential in a header, whatever the
// variable that it came from is called.
func (v *Vars) ProtectHeader(name, value string) {
	if strings.EqualFold(name, "Cookie") {
		for cookie := range strings.SplitSeq(value, ";") {
			_, value, _ := strings.Cut(cookie, "=")
			v.addIfLong(strings.TrimSpace(value))
		}
		return
	}
	words := strings.Fields(value) // the first may be a scheme, such as Bearer
	isCredential := secretname.Suggests(name) || strings.HasSuffix(strings.ToLower(name), "authorization")
	if isCredential && len(words) > 0 {
		v.secrets.Add(words[len(words)-1])
	}
}

// protectURL makes secrets of the credentials in text, if it is a URL.
func (v *Vars) protectURL(text string) {
	if !strings.ContainsAny(text, "@?") { // it has neither a login nor a query
		return
	}
	v.secrets.Add(urlPassword(text))
	u, err := url.Parse(text)
	if err != nil || u.User == nil || !strings.HasPrefix(u.Scheme, "http") {
		return
	}
	password, _ := u.User.Password()
	if password == "" || password == "x-oauth-basic" { // the user is a token
		v.addIfLong(u.User.Username())
	}
	// This is how the login is sent, and how a server that echoes headers gives it back.
	v.secrets.Add(base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password)))
}

// addIfLong is for a value that may be a mere setting, such as the cookie lang=en.
func (v *Vars) addIfLong(value string) {
	if len(value) >= minCredentialLength {
		v.secrets.Add(value)
	}
}

// urlPassword returns the password in a URL, or "".
func urlPassword(text string) string {
	_, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		return ""
	}
	if u, err := url.Parse(text); err == nil {
		password, _ := u.User.Password()
		return cmp.Or(password, u.Query().Get("password"))
	}
	// A password with a stray # or / breaks the URL, whose error will quote it.
	at := strings.LastIndex(rest, "@")
	_, password, _ := strings.Cut(rest[:max(at, 0)], ":")
	return password
}

// Expand replaces each ${NAME} in a setting. An unset one is an error.
func (v *Vars) Expand(text string) (string, error) {
	return v.ExpandExcept(text, func(string) bool { return false })
}

// ExpandExcept is Expand, but leaves the variables for which kept is true as they are written.
func (v *Vars) ExpandExcept(text string, kept func(name string) bool) (string, error) {
	var expanded strings.Builder
	done := 0
	for ref := range references(text) {
		if kept(ref.name) {
			continue
		}
		value := v.Get(ref.name)
		if value == "" {
			return "", fmt.Errorf("%s is not set; export it, or run `miniclaw secret set %[1]s`", ref.name)
		}
		if isURLValue(text[:ref.start], text[ref.end:]) {
			value = escapeOnce(value)
		}
		expanded.WriteString(text[done:ref.start])
		expanded.WriteString(value)
		done = ref.end
	}
	expanded.WriteString(text[done:])
	v.protectURL(expanded.String())
	return expanded.String(), nil
}

// isURLValue reports whether what stands between before and after is a URL's
// password, or the value of a key in its query.
func isURLValue(before, after string) bool {
	_, rest, hasScheme := strings.Cut(before, "://")
	if hasScheme && !strings.Contains(rest, "/") && strings.HasSuffix(rest, ":") && strings.HasPrefix(after, "@") {
		return true
	}
	key, isValue := strings.CutSuffix(before, "=")
	pair := strings.LastIndexAny(key, "?&")
	return isValue && pair >= 0 && !strings.ContainsAny(before, " \t\n") && !strings.Contains(key[pair:], "=")
}

// InURL returns what a variable must hold to stand for plain as a URL's password, or as a value in its query.
func InURL(plain string) string {
	if strings.Contains(plain, "%") { // it could pass for escaped
		return escape(plain)
	}
	return plain
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// escapeOnce leaves alone a value that was stored in its escaped form.
func escapeOnce(value string) string {
	if plain, err := url.PathUnescape(value); err == nil && strings.EqualFold(escape(plain), value) {
		return value
	}
	return escape(value)
}

// A reference is one ${NAME}, which lies in its text from start up to end.
type reference struct {
	name       string
	start, end int
}

func references(text string) iter.Seq[reference] {
	return func(yield func(reference) bool) {
		for from := 0; ; {
			i := strings.Index(text[from:], "${")
			if i < 0 {
				return
			}
			start := from + i
			from = start + len("${")
			name, _, closed := strings.Cut(text[from:], "}")
			if closed && ValidName(name) && !yield(reference{name, start, from + len(name) + len("}")}) {
				return
			}
		}
	}
}

// References returns the names of the variables that text uses.
func References(text string) (names []string) {
	for ref := range references(text) {
		if !slices.Contains(names, ref.name) {
			names = append(names, ref.name)
		}
	}
	return names
}

// ValidName reports whether name can be a variable's.
func ValidName(name string) bool {
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	isForeign := func(r rune) bool { return r != '_' && !isDigit(r) && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') }
	return name != "" && !isDigit(rune(name[0])) && !strings.ContainsFunc(name, isForeign)
}

// VariableName returns words, such as a server's name and a key, as the name of a variable.
func VariableName(words ...string) string {
	parts := strings.FieldsFunc(strings.ToUpper(strings.Join(words, "_")), func(r rune) bool {
		return (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	name := strings.Join(parts, "_")
	if !ValidName(name) {
		return "_" + name
	}
	return name
}
