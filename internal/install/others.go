package install

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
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

// A Permission is a text among a client's settings that allows, asks about or denies something.
type Permission struct {
	File, Key, Text string
}

// Permissions returns those of a client of m, in the user's settings and in those of the folder dir.
func (m Machine) Permissions(c Client, dir string) (permissions []Permission) {
	user := m.inProject(c, "")
	project := m.inProject(c, dir)
	local := strings.Replace(project.HookFile, "settings.json", "settings.local.json", 1)
	files := []string{user.ServerFile, user.HookFile, project.ServerFile, project.HookFile, local}
	slices.Sort(files)

	isPermission := regexp.MustCompile(`(?i)permissions\.|allow|exclude|disabled|matcher$|^tools\.`)
	for _, file := range slices.Compact(files) {
		f, err := openSettings(file)
		if err != nil { // the client cannot read it either
			continue
		}
		walkTexts(f.get(), nil, func(keys []string, text string) {
			key := strings.Join(keys, ".")
			if !slices.Contains(keys, c.serversKey) && isPermission.MatchString(key) {
				permissions = append(permissions, Permission{file, key, text})
			}
		})
	}
	return permissions
}

// walkTexts visits each string in value, with the keys of the objects that lead to it.
func walkTexts(value any, keys []string, visit func(keys []string, text string)) {
	switch value := value.(type) {
	case string:
		visit(keys, value)
	case []any:
		for _, item := range value {
			walkTexts(item, keys, visit)
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walkTexts(value[key], append(slices.Clip(keys), key), visit)
		}
	}
}
