package connect

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/install"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// maxParallelChecks is how many of a client's servers start at once.
const maxParallelChecks = 4

// A Client is an MCP client on this machine.
type Client struct {
	install.Client
	Machine install.Machine
	// Setup is how the client is to start us.
	Setup install.Setup
}

// A move is the servers that have been taken from one client.
type move struct {
	Entries []install.Entry
	Files   []movedFile
	// InConfig has the entries that the config still has from this move, by their names there.
	InConfig map[string]secretChecksums
}

// secretChecksums are those of the values that a move stored, by their variables.
type secretChecksums map[string]string

// A movedFile is a client's settings, as a move left them.
type movedFile struct {
	ChangedFile
	Checksum string
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// MoveFrom moves a client's servers behind the gate: those whose names include chooses, or all if it is nil.
func MoveFrom(ctx context.Context, options host.Options, client Client, include []string, user User) (Result, error) {
	s, err := newSession(options, user)
	if err != nil {
		return Result{}, err
	}
	defer s.close()

	from, err := readClient(client, include)
	if err != nil {
		return Result{}, err
	}
	connections, err := s.connectAll(ctx, from)
	if err != nil {
		return Result{}, err
	}

	for i, connection := range connections {
		from.carry(from.entries[i], connection)
	}

	var files []ChangedFile
	result, err := s.write(ctx, connections, func(c *change) (err error) {
		files, err = c.takeFrom(client, from.entries, s.checksums(connections))
		return err
	})
	result.Files = files
	result.Notes = from.notes(options.Name)
	return result, err
}

// checksums returns those of each connection's secrets, by its name.
func (s *session) checksums(connections []*Connection) map[string]secretChecksums {
	all := map[string]secretChecksums{}
	for _, connection := range connections {
		all[connection.Name] = secretChecksums{}
		for _, name := range connection.Secrets {
			all[connection.Name][name] = checksum([]byte(s.secrets[name]))
		}
	}
	return all
}

// connectAll checks every entry, and names all that fail.
func (s *session) connectAll(ctx context.Context, from *clientSettings) ([]*Connection, error) {
	connections := make([]*Connection, len(from.entries))
	errs := make([]error, len(from.entries))
	for i, entry := range from.entries {
		connections[i], errs[i] = s.openEntry(from, entry, connections[:i])
	}

	var checks errgroup.Group
	checks.SetLimit(maxParallelChecks)
	for i, connection := range connections {
		if errs[i] == nil {
			checks.Go(func() error {
				errs[i] = connection.checkServer(ctx)
				return nil
			})
		}
	}
	_ = checks.Wait() // the errors are in errs

	// Nobody is sent to sign in for a move that cannot succeed.
	isFatal := func(err error) bool { return err != nil && !errors.Is(err, remote.ErrNeedsLogin) }
	for i := range errs {
		if errs[i] != nil && !slices.ContainsFunc(errs, isFatal) {
			errs[i] = s.signIn(ctx, connections[i])
		}
	}

	var report, flags string
	for i, err := range errs {
		if isFatal(err) {
			name := from.entries[i].Name()
			report += fmt.Sprintf("\n  %s: %s", name, strings.TrimPrefix(err.Error(), "servers."+remote.Name(name)+": "))
			flags += fmt.Sprintf(" --include '!%s'", name)
		}
	}
	if report != "" {
		return nil, fmt.Errorf("some of %s's servers cannot be moved:%s\nMend those, or leave them where they are with%s",
			from.client.Title, report, flags)
	}
	return connections, nil
}

func (s *session) openEntry(from *clientSettings, entry install.Entry, earlier []*Connection) (*Connection, error) {
	if err := s.checkName(entry.Name()); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(earlier, func(c *Connection) bool { return c != nil && c.Name == remote.Name(entry.Name()) }) {
		return nil, errors.New("another of the client's servers has that name")
	}

	server, err := from.serverOf(entry)
	if err != nil {
		return nil, err
	}
	return s.openServer(entry.Name(), server)
}

// takeFrom puts our server into a client in place of entries.
func (c *change) takeFrom(
	client Client, entries []install.Entry, inConfig map[string]secretChecksums,
) (files []ChangedFile, err error) {
	changes, err := client.Replace(entries, client.Setup)
	if err != nil {
		return nil, err
	}

	record := &move{Entries: entries, InConfig: inConfig}
	for _, change := range changes {
		file, err := c.replaceFile(change)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
		record.Files = append(record.Files, movedFile{file, checksum(change.After)})
	}

	if earlier := c.ledger.Moves[client.ServerFile]; earlier != nil { // no one backup has both
		record.Files = nil
		record.Entries = slices.Concat(entries, earlier.Entries)
		maps.Copy(record.InConfig, earlier.InConfig)
	}
	c.ledger.Moves[client.ServerFile] = record
	return files, nil
}

// MoveBack is the reverse of [MoveFrom]. The client gets its entries as it had them.
func MoveBack(ctx context.Context, options host.Options, client Client) (Result, error) {
	c, err := beginChange(ctx, options)
	if err != nil {
		return Result{}, err
	}
	r := removal{change: c, options: options, text: c.config.text}
	err = r.moveBack(client)
	return r.end(ctx, err)
}

func (r *removal) moveBack(client Client) error {
	c := r.change
	record := c.ledger.Moves[client.ServerFile]
	if record == nil {
		return fmt.Errorf("no servers have been moved from %s to %s", client.ServerFile, c.config.path)
	}
	delete(c.ledger.Moves, client.ServerFile)

	vars, err := config.LoadVars(c.home, r.options.Secrets)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(record.InConfig)) {
		if err := r.takeOut(name, servers); err != nil && !errors.Is(err, yamlfile.ErrNoEntry) {
			return err
		}
		r.keepChangedSecrets(name, record.InConfig[name], vars)
	}

	changes, err := record.reversal()
	if err != nil {
		return err
	}
	if err := r.writeConfig(); err != nil {
		return err
	}

	for _, change := range changes {
		file, err := c.replaceFile(change)
		if err != nil {
			return err
		}
		r.result.Files = append(r.result.Files, file)
	}
	return nil
}

// keepChangedSecrets keeps those of an entry from being deleted whose present value the client does not get.
func (r *removal) keepChangedSecrets(entry string, moved secretChecksums, vars *config.Vars) {
	var unchanged []string
	for _, name := range r.change.ledger.Secrets[entry] {
		if !vars.Stored(name) || checksum([]byte(vars.Get(name))) == moved[name] {
			unchanged = append(unchanged, name)
			continue
		}
		r.result.Notes = append(r.result.Notes, fmt.Sprintf(
			"The secret %s has changed since the move, and is kept. The client's %s has the old value.", name, entry))
	}
	r.change.ledger.Secrets[entry] = unchanged
}

// reversal restores the backups if the client's files are as the move left them, and otherwise adds the entries to them.
func (m *move) reversal() (changes []install.Change, err error) {
	for _, file := range m.Files {
		change := install.Change{Path: file.Path}
		change.Before, err = os.ReadFile(file.Path)
		if err == nil && file.Backup != "" {
			change.After, err = os.ReadFile(file.Backup)
		}
		if err != nil || checksum(change.Before) != file.Checksum {
			return install.PutBack(m.Entries)
		}
		changes = append(changes, change)
	}

	if changes == nil {
		return install.PutBack(m.Entries)
	}
	return changes, nil
}
