package host

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/secretname"
	"github.com/miniclaw/miniclaw/internal/lib/when"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/internal/lib/zone"
	"github.com/miniclaw/miniclaw/internal/rules"
	"github.com/miniclaw/miniclaw/internal/sso"
	"github.com/miniclaw/miniclaw/internal/workflow"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/declared"
	"github.com/miniclaw/miniclaw/toolset/explore"
	"github.com/miniclaw/miniclaw/toolset/file"
	"github.com/miniclaw/miniclaw/toolset/openapi"
	"github.com/miniclaw/miniclaw/toolset/remote"
	"github.com/miniclaw/miniclaw/toolset/weather"
)

// Settings is miniclaw.yaml. Each package owns the struct of its own section.
type Settings struct {
	Store    string            `yaml:"store" description:"Where miniclaw keeps its data: a postgres:// URL or a SQLite file"`
	Timezone string            `yaml:"timezone" description:"IANA time zone, such as Asia/Shanghai; the machine's if left out"`
	Ask      []string          `yaml:"ask" description:"Patterns of the tools that need a person's yes"`
	Rules    []rules.Rule      `yaml:"rules" description:"What to ask about, deny or limit; all that match a call apply"`
	Notify   *workflow.Channel `yaml:"notify" description:"The tool that tells people that a call or a run waits for an answer"`
	SSO      *sso.Config       `yaml:"sso" description:"Lets people sign in at an OpenID Connect provider"`
	Log      LogSettings       `yaml:"log" description:"How long the log is kept"`

	Model        string `yaml:"model" description:"The model, as PROVIDER/NAME"`
	BaseURL      string `yaml:"base_url" description:"Another address for that model's provider, such as a relay"`
	APIKey       string `yaml:"api_key" description:"The key of that model's provider, best given as ${NAME}"`
	Instructions string `yaml:"instructions" description:"Text added to the assistant's system prompt"`

	Files   file.Config               `yaml:"files" description:"The folders that the tools may use"`
	Sources map[string]explore.Source `yaml:"sources" description:"Databases by name: an address, or keys beside url"`
	Tools   map[string]declared.Tool  `yaml:"tools" description:"Your own tools by name, each with one of sql, http and command"`
	APIs    map[string]openapi.Entry  `yaml:"apis" description:"APIs by name; their operations appear as <api>_<operationId>"`
	Servers map[string]remote.Server  `yaml:"servers" also:"mcpServers" description:"Other MCP servers by name; their tools appear as mcp__<server>__<tool>"`
	Flows   workflow.Config           `yaml:",inline"`
	Weather weather.Config            `yaml:"weather" description:"Another host, or a paid plan, for Open-Meteo"`

	// Inputs lets VS Code's mcp.json load whole. It says how VS Code asks for what are variables here.
	Inputs yamlfile.Value `yaml:"inputs"`
}

// LogSettings is the config's `log`.
type LogSettings struct {
	Retention string `yaml:"retention" description:"Such as 400d, or forever; what the store was told last, or else 90d, if left out"`
}

// retention returns 0 if the config leaves it out.
func (s LogSettings) retention() (time.Duration, error) {
	const day = 24 * time.Hour
	switch s.Retention {
	case "":
		return 0, nil
	case "forever":
		return 100 * 365 * day, nil
	}
	retention, err := when.ParseDuration(s.Retention)
	if err != nil || retention < day { // 6m would be six minutes
		return 0, yamlfile.At(errors.New("give it in days, such as 400d, or write forever"), "log", "retention")
	}
	return retention, nil
}

// A Config is the config file as it was read, with the variables that it can use.
type Config struct {
	Settings
	Home string // miniclaw's own folder
	File *yamlfile.File
	Vars *config.Vars

	secrets *miniclaw.Secrets
}

// NamedConfig returns the config that the user asked for, by a flag or else by a variable, or "".
func NamedConfig(flag string) string { return cmp.Or(flag, os.Getenv("MINICLAW_CONFIG")) }

// ConfigPath returns where the config is, or would be.
func ConfigPath(flag string) (string, error) {
	if named := NamedConfig(flag); named != "" {
		return home.Abs(named)
	}
	dir, err := home.Dir()
	return filepath.Join(dir, "miniclaw.yaml"), err
}

func loadConfig(flag string, secrets *miniclaw.Secrets) (*Config, error) {
	return readConfig(flag, secrets, yamlfile.Load)
}

// readConfig is loadConfig with load in place of [yamlfile.Load].
func readConfig(flag string, secrets *miniclaw.Secrets, load func(string, any) (*yamlfile.File, error)) (*Config, error) {
	dir, err := home.Dir()
	if err != nil {
		return nil, err
	}
	vars, err := config.LoadVars(dir, secrets)
	if err != nil {
		return nil, err
	}
	path, err := ConfigPath(flag)
	if err != nil {
		return nil, err
	}

	c := &Config{Home: dir, Vars: vars, secrets: secrets}
	c.File, err = load(path, &c.Settings)
	isOptional := NamedConfig(flag) == "" && errors.Is(err, fs.ErrNotExist)
	if err != nil && !isOptional {
		return nil, err
	}
	vars.ProtectAll(c.File.Text)
	return c, nil
}

// expand replaces the variables in one setting. An error has the setting's place in the file.
func (c *Config) expand(setting string, keys ...string) (string, error) {
	value, err := c.Vars.Expand(setting)
	return value, c.File.Locate(yamlfile.At(err, keys...))
}

// expandSection does that for each text in a section, a pointer to a struct, and
// makes secrets of those whose keys name a credential.
func (c *Config) expandSection(section any, key string) error {
	for field, value := range reflect.ValueOf(section).Elem().Fields() {
		if value.Kind() != reflect.String {
			continue
		}
		text, err := c.expand(value.String(), key)
		if err != nil {
			return err
		}
		value.SetString(text)
		if secretname.States(field.Tag.Get("yaml")) {
			c.secrets.Add(text)
		}
	}
	return nil
}

// openStore also returns where the store is. An unset variable stops only what uses the store.
func (c *Config) openStore() (_ *store.Store, source string, err error) {
	if _, unset := c.expand(c.Store, "store"); unset != nil {
		return store.Unavailable(unset), "", nil
	}
	if source, err = c.storeSource(); err != nil {
		return nil, "", yamlfile.At(err, "store")
	}
	return store.Open(source), source, nil
}

// storeSource returns a PostgreSQL URL or the path of a SQLite file.
func (c *Config) storeSource() (string, error) {
	source, err := c.Vars.Expand(c.Store)
	switch {
	case err != nil || db.IsPostgres(source):
		return source, err
	case source == "":
		return filepath.Join(c.Home, "miniclaw.db"), nil
	case strings.Contains(source, "://"):
		return "", errors.New("use a postgres:// URL or the path of a SQLite file")
	}
	return c.File.Abs(strings.TrimPrefix(source, "sqlite:"))
}

// zone returns the owner's time zone.
func (c *Config) zone(storeSource string) (*time.Location, error) {
	name, err := c.Vars.Expand(c.Timezone)
	switch {
	case err != nil:
		return nil, yamlfile.At(err, "timezone")
	case name != "":
		location, err := zone.Load(name)
		return location, yamlfile.At(err, "timezone")
	case db.IsPostgres(storeSource):
		err := errors.New("PostgreSQL needs `timezone` in the config too, so that every machine agrees on what day it is")
		return nil, yamlfile.At(err, "store")
	}
	return zone.OfMachine()
}
