package config

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/atomicfile"
)

// secretsFile is the file in miniclaw's home that holds stored values, as one
// JSON object.
const secretsFile = "secrets.json"

// Vars are the named values that settings can use: the environment's or else
// the stored ones, since desktop clients start us without the user's shell.
type Vars struct {
	stored  map[string]string
	secrets *miniclaw.Secrets
}

// LoadVars reads the values stored in dir. Those go into secrets at once, and
// so does each secret value as it is looked up.
func LoadVars(dir string, secrets *miniclaw.Secrets) (*Vars, error) {
	v := &Vars{secrets: secrets}
	path := filepath.Join(dir, secretsFile)
	text, err := readText(path) // it may have been edited by hand
	if errors.Is(err, fs.ErrNotExist) {
		return v, nil
	}
	if err != nil {
		return nil, err
	}
	if json.Unmarshal([]byte(text), &v.stored) != nil { // its error could quote a secret
		return nil, fmt.Errorf("%s is damaged: it must be one JSON object of strings", path)
	}
	for _, value := range v.stored {
		secrets.Add(value)
		v.protectPassword(value)
	}
	return v, nil
}

// Stored reports whether `secret set` has kept a value for name.
func (v *Vars) Stored(name string) bool { return v.stored[name] != "" }

// StoreVar keeps a value in dir, where only this user can read it.
func StoreVar(ctx context.Context, dir, name, value string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	unlock, err := atomicfile.Lock(ctx, root)
	if err != nil {
		return err
	}
	defer unlock()
	v, err := LoadVars(dir, &miniclaw.Secrets{})
	if err != nil {
		return err
	}
	stored := map[string]string{}
	maps.Copy(stored, v.stored)
	stored[name] = value
	data, _ := json.MarshalIndent(stored, "", "  ") // strings always encode
	path := filepath.Join(dir, secretsFile)
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'), 0o600)
}

// Get returns the value of a variable, or "" if it is not set.
func (v *Vars) Get(name string) string {
	value := cmp.Or(os.Getenv(name), v.stored[name])
	if secretName(name) {
		v.secrets.Add(value)
	}
	v.protectPassword(value)
	return value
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

// Expand replaces each ${NAME} in a setting. An unset one is an error.
func (v *Vars) Expand(text string) (string, error) {
	return v.ExpandExcept(text, func(string) bool { return false })
}

// ExpandExcept is Expand, but leaves the variables for which kept is true as they are written.
func (v *Vars) ExpandExcept(text string, kept func(name string) bool) (string, error) {
	var expanded strings.Builder
	end := 0
	for before, name := range references(text) {
		expanded.WriteString(before)
		if end += len(before); name == "" {
			continue
		}
		start := end
		if end += len("${" + name + "}"); kept(name) {
			expanded.WriteString(text[start:end])
			continue
		}
		value := v.Get(name)
		if value == "" {
			return "", fmt.Errorf("%s is not set; export it, or run `miniclaw secret set %s`", name, name)
		}
		if isURLValue(text[:start], text[end:]) {
			value = escapeOnce(value)
		}
		expanded.WriteString(value)
	}
	v.protectPassword(expanded.String())
	return expanded.String(), nil
}

// isURLValue reports whether what stands between before and after is a URL's
// password, or the value of a key in its query.
func isURLValue(before, after string) bool {
	_, rest, hasScheme := strings.Cut(before, "://")
	isPassword := hasScheme && !strings.Contains(rest, "/") && strings.HasSuffix(rest, ":") && strings.HasPrefix(after, "@")
	key, inQuery := strings.CutSuffix(before, "=")
	pair := strings.LastIndexAny(key, "?&")
	return isPassword || inQuery && pair >= 0 && !strings.ContainsAny(before, " \t\n") && !strings.Contains(key[pair:], "=")
}

// escapeOnce leaves alone a value that was stored in its escaped form.
func escapeOnce(value string) string {
	escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
	if plain, err := url.PathUnescape(value); err == nil && strings.EqualFold(escape(plain), value) {
		return value
	}
	return escape(value)
}

// ProtectHeader makes a secret of the credential in a header, whatever the
// variable that it came from is called.
func (v *Vars) ProtectHeader(name, value string) {
	words := strings.Fields(value) // the first may be a scheme, such as Bearer
	if (secretName(name) || strings.HasSuffix(strings.ToLower(name), "authorization")) && len(words) > 0 {
		v.secrets.Add(words[len(words)-1])
	}
}

func secretName(name string) bool {
	upper := strings.ToUpper(name)
	return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, func(word string) bool { return strings.Contains(upper, word) })
}

// References returns the names of the variables that text uses.
func References(text string) (names []string) {
	for _, name := range references(text) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// references yields each stretch of plain text with the name that follows it, if any.
func references(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for {
			before, rest, found := strings.Cut(text, "${")
			name, after, closed := strings.Cut(rest, "}")
			switch {
			case !found:
				yield(text, "")
				return
			case !closed || !ValidName(name):
				before, name, after = before+"${", "", rest
			}
			if text = after; !yield(before, name) {
				return
			}
		}
	}
}

// ValidName reports whether name can be a variable's.
func ValidName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	})
}

func (v *Vars) protectPassword(text string) {
	if !strings.Contains(text, "://") {
		return
	}
	if u, err := url.Parse(text); err == nil {
		password, _ := u.User.Password()
		v.secrets.Add(password, u.Query().Get("password"))
		return
	}
	// A password with a stray # or / breaks the URL, whose error will quote it.
	_, rest, _ := strings.Cut(text, "://")
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		_, password, _ := strings.Cut(rest[:at], ":")
		v.secrets.Add(password)
	}
}

// Variables returns the names of the variables that the file's settings use.
// One that only a comment mentions is not among them.
func (f *File) Variables() []string {
	if f.root == nil {
		return nil
	}
	var text strings.Builder
	for _, node := range ast.Filter(ast.StringType, f.root) {
		text.WriteString(node.GetToken().Value + "\n")
	}
	return References(text.String())
}
