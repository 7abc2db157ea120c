package declared

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/secretfile"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
	"github.com/miniclaw/miniclaw/roots"
)

const (
	maxSecretFileBytes = 1 << 20
	minSecretLineBytes = 6 // a shorter line, such as A=1, would turn up in other text
)

// folderSecrets hides the contents of the secret files under the folders that a
// command is given. The roots keep such a file from being named, but a program
// such as `diff -r` finds it by itself. A nil one hides nothing.
type folderSecrets struct {
	lines  *strings.Replacer // hides even a short value, where it is printed with its name
	values miniclaw.Secrets  // hides a value wherever it is printed
}

func (s *folderSecrets) mask(text string) string {
	if s == nil {
		return text
	}
	return s.values.MaskResult(s.lines.Replace(text))
}

// readFolderSecrets returns nil if no path is a folder with a secret file under it.
func readFolderSecrets(ctx context.Context, paths []roots.Path) (*folderSecrets, error) {
	var found secretTexts
	for _, path := range paths {
		if !path.IsDir() {
			continue
		}
		if err := found.addFolder(ctx, path.String()); err != nil {
			return nil, err
		}
	}
	if found.lines == nil && found.values == nil {
		return nil, nil
	}

	// A Replacer tries its pairs in order, and one line may begin with another.
	slices.SortFunc(found.lines, func(a, b secretLine) int { return len(b.text) - len(a.text) })
	var pairs []string
	for _, line := range found.lines {
		pairs = append(pairs, line.text, line.masked)
	}

	secrets := &folderSecrets{lines: strings.NewReplacer(pairs...)}
	secrets.values.Add(found.values...)
	return secrets, nil
}

// secretTexts collects what secret files hold.
type secretTexts struct {
	lines  []secretLine
	values []string
}

// A secretLine is a line of a secret file, and what to show in its place.
type secretLine struct{ text, masked string }

func (s *secretTexts) addFolder(ctx context.Context, dir string) error {
	list := secretfile.New()
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() { // the command cannot read what we cannot
			return ctx.Err()
		}

		target := path
		if entry.Type()&fs.ModeSymlink != 0 {
			target, _ = filepath.EvalSymlinks(path) // a broken link leads to no secret
		}
		if list.Secret(path) || list.Secret(target) {
			s.addFile(path)
		}
		return nil
	})
}

func (s *secretTexts) addFile(path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()

	data, _ := io.ReadAll(io.LimitReader(textio.NewReader(file), maxSecretFileBytes)) // what was read will do
	if bytes.IndexByte(data, 0) >= 0 {                                                // a binary file has no lines or values
		return
	}

	var document any
	if err := json.Unmarshal(data, &document); err == nil {
		s.addJSON(document)
	}
	for line := range strings.Lines(string(data)) {
		s.addLine(strings.TrimSpace(line))
	}
}

func (s *secretTexts) addJSON(value any) {
	switch value := value.(type) {
	case string:
		s.values = append(s.values, value)
	case []any:
		for _, item := range value {
			s.addJSON(item)
		}
	case map[string]any:
		for _, member := range value {
			s.addJSON(member)
		}
	}
}

// assignment matches NAME=value and name: value, also when exported or commented out.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[#\s]*(?:export\s+)?(["']?[\w.-]+["']?\s*[=:]\s*)([^=\s].*)$`)
})

func (s *secretTexts) addLine(line string) {
	if match := assignment().FindStringSubmatch(line); match != nil {
		name, value := match[1], match[2]
		s.hideLine(name+value, name+miniclaw.Masked)
		s.addValue(unquote(value))
		return
	}

	isCommentOrHeading := strings.IndexAny(line, "#[") == 0 || strings.HasPrefix(line, "-----")
	if isCommentOrHeading {
		return
	}
	s.hideLine(strings.TrimRight(line, `"'`), miniclaw.Masked) // such as a line of a key

	words := strings.Fields(line)
	if i := slices.Index(words, "password"); i >= 0 && i+1 < len(words) { // as in .netrc
		s.addValue(words[i+1])
	}
}

func (s *secretTexts) hideLine(text, masked string) {
	if len(text) >= minSecretLineBytes {
		s.lines = append(s.lines, secretLine{text, masked})
	}
}

// addValue also adds the password inside a URL, or at the end of a line of .pgpass.
func (s *secretTexts) addValue(value string) {
	s.values = append(s.values, value)

	if u, err := url.Parse(value); err == nil && u.User != nil {
		password, _ := u.User.Password()
		s.values = append(s.values, password)
	} else if fields := strings.Split(value, ":"); len(fields) > 2 {
		s.values = append(s.values, fields[len(fields)-1])
	}
}

// unquote returns a value without its quotes, or without the comment that follows it.
func unquote(value string) string {
	quote := value[:1]
	if quote != `"` && quote != "'" {
		value, _, _ = strings.Cut(value, " #")
		return strings.TrimSpace(value)
	}
	if end := strings.LastIndex(value, quote); end > 0 {
		return value[1:end]
	}
	return value[1:] // it goes on in the next line
}
