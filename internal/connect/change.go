package connect

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/install"
	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
	"github.com/miniclaw/miniclaw/internal/lib/home"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// A configFile is the config as it was read. A missing one is empty.
type configFile struct {
	path   string
	onDisk []byte
	text   string
}

func readConfig(options host.Options) (c configFile, err error) {
	c.path, err = host.ConfigPath(options.Config)
	if err != nil {
		return c, err
	}
	c.text, err = textio.ReadFile(c.path, yamlfile.MaxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	c.onDisk, err = os.ReadFile(c.path)
	return c, err
}

// replacedBy returns the change to text. A file that had a byte order mark gets that of UTF-8.
func (c configFile) replacedBy(text string) install.Change {
	if len(c.onDisk) > 0 && string(c.onDisk) != c.text {
		text = textio.BOM + text
	}
	return install.Change{Path: c.path, Before: c.onDisk, After: append([]byte{}, text...)}
}

// A ledger is what has been done to one config beside writing its entries, so that it can be taken back.
type ledger struct {
	Secrets map[string][]string // the variables that were stored for each entry
	Moves   map[string]*move    // by the file of the client's servers
}

// disown records that the config's entry of that name, if there is one, has come from no client.
func (l ledger) disown(name string) {
	for _, move := range l.Moves {
		delete(move.InConfig, name)
	}
}

// A change is several writes, of which all are made or none. No other runs at the same time.
type change struct {
	home    string
	config  configFile
	ledger  ledger
	undoing []func() error
	unlock  func()
}

// beginChange reads the config anew, since a check may have taken minutes. The caller must end the change.
func beginChange(ctx context.Context, options host.Options) (c *change, err error) {
	c = &change{ledger: ledger{Secrets: map[string][]string{}, Moves: map[string]*move{}}}
	c.home, err = home.Dir()
	if err != nil {
		return nil, err
	}
	c.unlock, err = atomicfile.LockDir(ctx, c.backups())
	if err != nil {
		return nil, err
	}

	c.config, err = readConfig(options)
	if err == nil {
		err = c.readLedger()
	}
	if err != nil {
		c.unlock()
		return nil, err
	}
	return c, nil
}

// backups is a folder that no agent may read, as the ledger and clients' settings hold credentials.
func (c *change) backups() string { return filepath.Join(c.home, "backups", "settings") }

func (c *change) ledgerPath() string {
	return filepath.Join(c.backups(), fmt.Sprintf("added-%.6x.json", sha256.Sum256([]byte(c.config.path))))
}

func (c *change) readLedger() error {
	data, err := os.ReadFile(c.ledgerPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && json.Unmarshal(data, &c.ledger) != nil {
		return fmt.Errorf("%s is damaged; without it, only `remove --from` is lost, so delete it", c.ledgerPath())
	}
	return err
}

// end writes the ledger or, after a failure, takes back all that has been written. It returns the outcome.
func (c *change) end(failure error) error {
	defer c.unlock()
	if failure == nil {
		data, _ := json.Marshal(c.ledger) // it is made of what was decoded
		failure = atomicfile.Write(c.ledgerPath(), data, 0o600)
	}
	if failure == nil {
		return nil
	}

	for _, undo := range slices.Backward(c.undoing) {
		if err := undo(); err != nil {
			failure = fmt.Errorf("%w; and an earlier step was not taken back: %w", failure, err)
		}
	}
	return failure
}

func (c *change) replaceFile(file install.Change) (ChangedFile, error) {
	backup, err := file.Apply(c.backups())
	if err != nil {
		return ChangedFile{}, err
	}

	c.undoing = append(c.undoing, func() error {
		_, err := install.Change{Path: file.Path, Before: file.After, After: file.Before}.Apply(c.backups())
		return err
	})
	return ChangedFile{file.Path, backup}, nil
}

func (c *change) storeSecrets(ctx context.Context, values map[string]string) error {
	if len(values) == 0 {
		return nil
	}
	if err := config.StoreVars(ctx, c.home, values, nil); err != nil {
		return err
	}

	c.undoing = append(c.undoing, func() error {
		return config.StoreVars(context.WithoutCancel(ctx), c.home, nil, slices.Collect(maps.Keys(values)))
	})
	return nil
}

// checkDraft refuses a config that would not load.
func checkDraft(options host.Options, text string) error {
	runtime, err := host.OpenDraft(options, text)
	if err != nil {
		return fmt.Errorf("the config would not load afterwards: %w", err)
	}
	return runtime.Close()
}

// write puts connections into the config. Then, unless it is nil, more adds to the same change.
func (s *session) write(ctx context.Context, connections []*Connection, more func(*change) error) (Result, error) {
	c, err := beginChange(ctx, s.runtime.Options)
	if err != nil {
		return Result{}, err
	}

	err = s.addTo(ctx, c, connections)
	if err == nil && more != nil {
		err = more(c)
	}
	return Result{Config: c.config.path, Connections: connections}, c.end(err)
}

func (s *session) addTo(ctx context.Context, c *change, connections []*Connection) (err error) {
	text := c.config.text
	secrets := map[string]string{}
	for _, connection := range connections {
		text, err = yamlfile.AddEntry(c.config.path, text, connection.section, connection.Name, connection.settings)
		if err != nil {
			return err
		}
		for _, name := range connection.Secrets {
			secrets[name] = s.secrets[name]
		}
		c.ledger.Secrets[connection.Name] = slices.DeleteFunc(slices.Clone(connection.Secrets),
			func(name string) bool { return name == connection.shared })
		c.ledger.disown(connection.Name)
	}
	if err := checkDraft(s.runtime.Options, text); err != nil {
		return err
	}

	// The config comes last, since a running server loads it at once.
	if err := c.storeSecrets(ctx, secrets); err != nil {
		return err
	}
	for _, connection := range connections {
		if connection.server == nil {
			continue
		}
		c.undoing = append(c.undoing, func() error { return remote.Forget(connection.Name, s.runtime.ServerOptions()) })
		if err := connection.server.Keep(ctx, c.home); err != nil {
			return err
		}
	}
	_, err = c.replaceFile(c.config.replacedBy(text))
	return err
}
