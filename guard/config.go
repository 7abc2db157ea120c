package guard

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/miniclaw/miniclaw/internal/nesting"
)

const maxConfig = 64 << 10

// A config is a guard.yaml.
type config struct {
	Disable     []string   `yaml:"disable"`
	AllowDelete []string   `yaml:"allow_delete"`
	Rules       []userRule `yaml:"rules"`
}

type userRule struct {
	ID      string `yaml:"id"`
	Command string `yaml:"command"`
	Path    string `yaml:"path"`
	Reason  string `yaml:"reason"`
	Instead string `yaml:"instead"`
}

func (r userRule) rule() rule {
	return rule{id: r.ID, reason: cmp.Or(r.Reason, "The user has ruled this out."), instead: cmp.Or(r.Instead, askUser)}
}

func (c *config) disables(r rule) bool {
	return slices.Contains(c.Disable, r.id) || r.pack != "" && slices.Contains(c.Disable, r.pack)
}

func (g *Guard) loadConfig() (err error) {
	own := g.home + "/guard.yaml"
	if g.config, err = readConfig(own, false); err != nil {
		return err
	}
	for dir := g.dir; ; dir = path.Dir(dir) {
		// ~/.miniclaw is a home, even while MINICLAW_HOME names another.
		if file := path.Join(dir, ".miniclaw/guard.yaml"); !sameFile(file, own) && !strings.EqualFold(dir, g.user) {
			added, err := readConfig(file, true)
			if err != nil {
				return err
			}
			g.config.Rules = append(g.config.Rules, added.Rules...)
		}
		if dir == g.project {
			return nil
		}
	}
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func readConfig(file string, project bool) (config, error) {
	var c config
	data, err := readRegular(file, maxConfig+1)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return c, nil
	case err != nil:
		return c, err
	case len(data) > maxConfig:
		return c, fmt.Errorf("%s: larger than %d KB", file, maxConfig>>10)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil || !utf8.Valid(data) {
		return c, fmt.Errorf("%s: not UTF-8 text; save it as UTF-8", file)
	}
	if line, problem := shapeProblem(data); problem != "" {
		return c, fmt.Errorf("%s:%d: %s", file, line, problem)
	}
	if err := yaml.UnmarshalWithOptions(data, &c, yaml.Strict()); err != nil {
		if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
			return c, fmt.Errorf("%s:%d: %s", file, located.GetToken().Position.Line, located.GetMessage())
		}
		return c, fmt.Errorf("%s: %w", file, err)
	}
	if where, problem := c.problem(project); problem != "" {
		return c, fmt.Errorf("%s:%d: %s", file, lineOf(data, where), problem)
	}
	return c, nil
}

// shapeProblem finds what the decoder would drop in silence, or take minutes over.
func shapeProblem(data []byte) (line int, problem string) {
	tokens, started := lexer.Tokenize(string(data)), false
	if t := nesting.TooDeep(tokens); t != nil {
		return t.Position.Line, "nested too deeply"
	}
	for _, t := range tokens {
		if t.Type == token.DocumentHeaderType && started {
			return t.Position.Line, `remove this "---": the file must be one YAML document`
		}
		started = started || t.Type != token.CommentType
	}
	return 0, ""
}

// patternProblem also notices "D:\backups", in which YAML has found a backspace.
func patternProblem(pattern string) string {
	switch {
	case strings.ContainsFunc(pattern, func(r rune) bool { return r < ' ' }):
		return fmt.Sprintf("%q holds a control character; put a path with backslashes in 'single quotes'", pattern)
	case pattern == "" || !doublestar.ValidatePattern(filepath.ToSlash(pattern)):
		return fmt.Sprintf("%q is not a valid pattern", pattern)
	}
	return ""
}

// problem returns the first thing wrong with c, and its place as a YAML path.
func (c *config) problem(project bool) (where, problem string) {
	const onlyAdds = "a project's file may only add rules; move this to guard.yaml in miniclaw's home"
	switch {
	case project && len(c.Disable) > 0:
		return "$.disable", onlyAdds
	case project && len(c.AllowDelete) > 0:
		return "$.allow_delete", onlyAdds
	}
	known := builtIn()
	for i, r := range c.Rules {
		where = fmt.Sprintf("$.rules[%d]", i)
		switch {
		case r.ID == "":
			return where, "a rule needs an id"
		case (strings.TrimSpace(r.Command) == "") == (r.Path == ""):
			return where, fmt.Sprintf("rule %s needs either a command or a path", r.ID)
		case r.Path != "" && patternProblem(r.Path) != "":
			return where, patternProblem(r.Path)
		}
		known = append(known, r.rule())
	}
	for i, name := range c.Disable {
		if name == "" || !slices.ContainsFunc(known, func(r rule) bool { return r.id == name || r.pack == name }) {
			return fmt.Sprintf("$.disable[%d]", i), fmt.Sprintf("no rule or pack is called %q; a denial names its rule, and the packs "+
				"are delete, secrets, git, disk, database, infra, download and self", name)
		}
	}
	for i, pattern := range c.AllowDelete {
		if problem := patternProblem(pattern); problem != "" {
			return fmt.Sprintf("$.allow_delete[%d]", i), problem
		}
	}
	return "", ""
}

// lineOf returns the line of a YAML path, or 1 if it cannot be found.
func lineOf(data []byte, where string) int {
	file, parseErr := parser.ParseBytes(data, 0)
	place, pathErr := yaml.PathString(where)
	if parseErr != nil || pathErr != nil {
		return 1
	}
	node, err := place.FilterFile(file)
	if err != nil || node == nil {
		return 1
	}
	return node.GetToken().Position.Line
}
