package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/miniclaw/miniclaw/internal/lib/textio"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

const maxConfig = 64 << 10

// A config is a guard.yaml.
type config struct {
	Disable     []string       `yaml:"disable"`
	Ask         []string       `yaml:"ask"`
	Deny        []string       `yaml:"deny"`
	AllowDelete []string       `yaml:"allow_delete"`
	Rules       []userRule     `yaml:"rules"`
	Snapshots   yamlfile.Value `yaml:"snapshots"`

	snapshots Snapshots // as parsed
}

// A setting is one of the lists that give rules and packs a verdict.
type setting struct {
	key     string
	names   []string
	verdict verdict
}

func (c *config) settings() [3]setting {
	return [...]setting{{"disable", c.Disable, passes}, {"ask", c.Ask, asks}, {"deny", c.Deny, denies}}
}

// verdictOf returns the verdict that is set for a rule, or else for its pack, or else the rule's own.
func (c *config) verdictOf(r rule) verdict {
	for _, name := range [...]string{r.id, r.pack} {
		for _, s := range c.settings() {
			if slices.Contains(s.names, name) {
				return s.verdict
			}
		}
	}
	return r.verdict
}

// loadConfig reads the user's guard.yaml, and adds the rules of those between the working directory and the project.
func (g *Guard) loadConfig() error {
	own := g.home + "/guard.yaml"
	g.files = append(g.files, own)
	c, err := readConfig(own, (*config).validate)
	if err != nil {
		return err
	}
	g.config = c

	for dir := g.dir; ; dir = path.Dir(dir) {
		file := path.Join(dir, ".miniclaw/guard.yaml")
		// ~/.miniclaw is a home, even while MINICLAW_HOME names another.
		if !sameFile(file, own) && !strings.EqualFold(dir, g.user) {
			g.files = append(g.files, file)
			added, err := readConfig(file, (*config).validateInProject)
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

// readConfig reads one guard.yaml. A missing file is an empty one.
func readConfig(file string, validate func(*config) error) (config, error) {
	f, err := openRegular(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return config{}, nil
	}
	if err != nil {
		return config{}, err
	}
	defer f.Close()

	text, err := textio.ReadAll(f, maxConfig)
	if err != nil {
		return config{}, fmt.Errorf("%s %w", file, err)
	}
	var c config
	parsed, err := yamlfile.Parse(file, text, &c)
	if err != nil {
		return config{}, err
	}
	if err := validate(&c); err != nil {
		return config{}, parsed.Locate(err)
	}
	return c, nil
}

// validateInProject is validate for a project's file, which anyone may have written.
func (c *config) validateInProject() error {
	onlyAdds := errors.New("a project's file may only add rules; move this to guard.yaml in miniclaw's home")
	for _, s := range c.settings() {
		if len(s.names) > 0 {
			return yamlfile.At(onlyAdds, s.key)
		}
	}
	switch {
	case c.Snapshots.Data != nil:
		return yamlfile.At(onlyAdds, "snapshots")
	case len(c.AllowDelete) > 0:
		return yamlfile.At(onlyAdds, "allow_delete")
	}
	return c.validate()
}

// validate returns the first thing wrong with c, marked with its place.
func (c *config) validate() error {
	known := builtIn()
	for i, r := range c.Rules {
		if err := r.validate(); err != nil {
			return yamlfile.At(err, "rules", strconv.Itoa(i))
		}
		known = append(known, r.rule())
	}

	if err := c.validateSettings(known); err != nil {
		return err
	}

	for i, pattern := range c.AllowDelete {
		if err := validatePattern(pattern); err != nil {
			return yamlfile.At(err, "allow_delete", strconv.Itoa(i))
		}
	}

	snapshots, err := parseSnapshots(c.Snapshots.Data)
	c.snapshots = snapshots
	return yamlfile.At(err, "snapshots")
}

// validateSettings wants each name in disable, ask and deny to be known, and to have one verdict.
func (c *config) validateSettings(known []rule) error {
	keyOf := map[string]string{}
	for _, s := range c.settings() {
		for i, name := range s.names {
			var err error
			switch {
			case name == "" || !slices.ContainsFunc(known, func(r rule) bool { return r.id == name || r.pack == name }):
				err = fmt.Errorf("no rule or pack is called %q; a denial names its rule, and the packs "+
					"are delete, secrets, git, disk, database, infra, download and self", name)
			case keyOf[name] != "" && keyOf[name] != s.key:
				err = fmt.Errorf("%s is also under %s; keep one of the two", name, keyOf[name])
			}
			if err != nil {
				return yamlfile.At(err, s.key, strconv.Itoa(i))
			}
			keyOf[name] = s.key
		}
	}
	return nil
}

// validatePattern also notices "old\backups", in which YAML has found a backspace.
func validatePattern(pattern string) error {
	switch {
	case strings.ContainsFunc(pattern, func(r rune) bool { return r < ' ' }):
		return fmt.Errorf("%q holds a control character; put a path with backslashes in 'single quotes'", pattern)
	case pattern == "" || !doublestar.ValidatePattern(filepath.ToSlash(pattern)):
		return fmt.Errorf("%q is not a valid pattern", pattern)
	}
	return nil
}
