package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/home"
	"github.com/miniclaw/miniclaw/internal/zone"
	"github.com/miniclaw/miniclaw/mcpserver"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset/declared"
	"github.com/miniclaw/miniclaw/toolset/file"
	"github.com/miniclaw/miniclaw/toolset/remote"
	"github.com/miniclaw/miniclaw/toolset/weather"
	"github.com/miniclaw/miniclaw/workflow"
)

// settings is miniclaw.yaml. Each package owns the struct of its own section.
type settings struct {
	Store    string   `yaml:"store" description:"Where miniclaw keeps its data: a postgres:// URL or a SQLite file"`
	Timezone string   `yaml:"timezone" description:"IANA time zone, such as Asia/Shanghai; the machine's if left out"`
	Ask      []string `yaml:"ask" description:"Patterns of the tools that need a person's yes"`

	Model        string `yaml:"model" description:"The model, as PROVIDER/NAME"`
	BaseURL      string `yaml:"base_url" description:"Another address for that model's provider, such as a relay"`
	APIKey       string `yaml:"api_key" description:"The key of that model's provider, best given as ${NAME}"`
	Instructions string `yaml:"instructions" description:"Text added to the assistant's system prompt"`

	Files    file.Config              `yaml:"files" description:"The folders that the tools may use"`
	Declared declared.Config          `yaml:",inline"`
	Servers  map[string]remote.Server `yaml:"servers" description:"Other MCP servers by name; their tools appear as mcp__<server>__<tool>"`
	Flows    workflow.Config          `yaml:",inline"`
	Weather  weather.Config           `yaml:"weather" description:"Another host, or a paid plan, for Open-Meteo"`
}

// commonFlags are the flags that every command takes.
type commonFlags struct {
	config string
	tools  []string
	files  file.Config
}

func (f *commonFlags) register(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&f.config, "config", "", "read this `FILE` in place of miniclaw.yaml in miniclaw's home")
	flags.StringSliceVar(&f.tools, "tools", nil, "offer only the tools that match this `PATTERN`: a name, category or glob (repeats)")
	registerFileFlags(flags, &f.files)
}

// A host is one run of the program, with all its parts.
type host struct {
	app            App
	stdin          io.Reader
	stdout, stderr io.Writer
	flags          commonFlags
	secrets        *miniclaw.Secrets
	governor       *governor

	// Set by readConfig.
	home     string
	file     *config.File
	settings settings
	vars     *config.Vars

	// Set by open.
	storeSource string // a PostgreSQL URL or the path of the SQLite file
	store       *store.Store
	roots       *roots.Set
	registry    *miniclaw.Registry
	owner       miniclaw.Caller
	memberTools []string // what a token may use unless it names others
	keyedTools  []string // those that make a change once for each key
	declared    *declared.Set
	servers     *remote.Set
	engine      *workflow.Engine
	onStep      func(workflow.Checkpoint) // set by a command that follows a run
	resources   []mcpserver.Resource
	prompts     []mcpserver.Prompt
	dormant     []miniclaw.Tool // known by name and category, but not listed until they are set up
	closers     []func() error
}

// open wires everything, and waits for nothing: the store connects on first use.
func (h *host) open() error {
	slog.SetDefault(slog.New(slog.NewTextHandler(maskedWriter{h}, nil)))
	if err := h.readConfig(); err != nil {
		return err
	}
	h.governor = &governor{}
	for _, step := range []func() error{h.openStore, h.chooseZone, h.openRegistry} {
		if err := step(); err != nil {
			return h.file.Locate(err)
		}
	}
	return nil
}

// onClose has stop run when the command ends, before what was opened earlier.
func (h *host) onClose(stop func() error) { h.closers = append(h.closers, stop) }

func (h *host) close() {
	for _, stop := range slices.Backward(h.closers) {
		if err := stop(); err != nil {
			h.notef("%s: %v", h.app.Name, err)
		}
	}
	h.closers = nil
}

func (h *host) readConfig() (err error) {
	if h.home, err = home.Dir(); err != nil {
		return err
	}
	if h.vars, err = config.LoadVars(h.home, h.secrets); err != nil {
		return err
	}
	named, err := home.Expand(h.namedConfig())
	if err != nil {
		return err
	}
	h.file, err = config.Load(cmp.Or(named, filepath.Join(h.home, "miniclaw.yaml")), &h.settings)
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	h.vars.ProtectAll(h.file.Text)
	return nil
}

func (h *host) openStore() error {
	source, err := h.vars.Expand(h.settings.Store)
	switch {
	case err != nil:
		h.store = store.Unavailable(h.file.Locate(config.At(err, "store")))
		return nil
	case source == "":
		source = filepath.Join(h.home, "miniclaw.db")
	case store.IsPostgres(source):
	case strings.Contains(source, "://"):
		return config.At(errors.New("use a postgres:// URL or the path of a SQLite file"), "store")
	default:
		if source, err = h.file.Abs(strings.TrimPrefix(source, "sqlite:")); err != nil {
			return config.At(err, "store")
		}
	}
	h.storeSource, h.store = source, store.Open(source)
	h.onClose(h.store.Close)
	return nil
}

func (h *host) chooseZone() error {
	name, err := h.vars.Expand(h.settings.Timezone)
	switch {
	case err == nil && name != "":
		h.owner.Zone, err = zone.Load(name)
	case err == nil && store.IsPostgres(h.storeSource):
		return config.At(errors.New("PostgreSQL needs `timezone` in the config too, so that every machine agrees on what day it is"), "store")
	}
	return config.At(err, "timezone")
}

// caller returns the machine's owner, arriving by the given way in.
func (h *host) caller(via string) miniclaw.Caller {
	caller := h.owner
	caller.Via = via
	return caller
}

// maskedWriter keeps secrets out of the log.
type maskedWriter struct{ h *host }

func (w maskedWriter) Write(line []byte) (int, error) {
	_, err := fmt.Fprint(w.h.stderr, w.h.secrets.Mask(string(line)))
	return len(line), err
}
