package install

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
)

// An Entry is another program's server in a client's settings.
type Entry struct {
	File     string
	Keys     []string // that lead to it; the last is its name
	Settings map[string]any
}

// Name returns what the client calls the server.
func (e Entry) Name() string { return e.Keys[len(e.Keys)-1] }

// OtherServers returns the entries of a client of m that do not start program.
func (m Machine) OtherServers(c Client, program Program) (entries []Entry, err error) {
	lists := []Entry{{File: c.ServerFile, Keys: []string{c.serversKey}}}
	if c.Name == "claude-code" && m.Project != "" { // where `claude mcp add` puts a server unless told otherwise
		keys := []string{"projects", filepath.ToSlash(m.Project), c.serversKey}
		lists = append(lists, Entry{File: m.inProject(c, "").ServerFile, Keys: keys})
	}

	for _, list := range lists {
		f, err := openSettings(list.File)
		if err != nil {
			return nil, err
		}
		servers, _ := f.get(list.Keys...).(object)
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			settings, isObject := servers[name].(object)
			if isObject && !program.is(decode[Server](settings).Command) {
				entries = append(entries, Entry{list.File, append(slices.Clip(list.Keys), name), settings})
			}
		}
	}
	return entries, nil
}

// Client returns the known client with that name.
func (m Machine) Client(name string) (Client, bool) {
	for _, client := range m.Clients() {
		if client.Name == name {
			return client, true
		}
	}
	return Client{}, false
}

// inProject returns c with the settings of the folder dir or, for "", the user's own.
func (m Machine) inProject(c Client, dir string) Client {
	m.Project = dir
	c, _ = m.Client(c.Name)
	return c
}

// Replace returns the changes that take entries out, and that register s unless the client has a server of that name.
func (c Client) Replace(entries []Entry, s Setup) ([]Change, error) {
	var p plan
	p.edit(c.ServerFile, func(d document) error {
		if _, isInstalled := c.servers(d, s.Program)[s.Name]; isInstalled {
			return nil
		}
		return c.addServer(d, s)
	})
	for _, entry := range entries {
		p.edit(entry.File, func(d document) error {
			if !reflect.DeepEqual(d.get(entry.Keys...), any(entry.Settings)) {
				return fmt.Errorf("its server %q has just been changed; try again", entry.Name())
			}
			return d.remove(entry.Keys...)
		})
	}
	return p.changes()
}

// PutBack returns the changes that give clients their entries again. One whose name is taken is left out.
func PutBack(entries []Entry) ([]Change, error) {
	var p plan
	for _, entry := range entries {
		p.edit(entry.File, func(d document) error {
			if d.get(entry.Keys...) != nil {
				return nil
			}
			for _, key := range slices.Sorted(maps.Keys(entry.Settings)) {
				if err := d.set(entry.Settings[key], append(slices.Clip(entry.Keys), key)...); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return p.changes()
}
