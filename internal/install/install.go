package install

import (
	"fmt"
	"slices"
	"strings"
)

// HomeVar names miniclaw's home. It is the only variable that goes into a client's settings.
const HomeVar = "MINICLAW_HOME"

// A Server is an entry in a client's settings.
type Server struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

// Flags returns what follows serve among the arguments, as a shell would take it.
func (s Server) Flags() string { return shellLine(s.Args[slices.Index(s.Args, "serve")+1:]) }

// A Setup is what to put in a client's settings, or to take out.
type Setup struct {
	Program Program
	Name    string // of the server; "" to leave the servers alone
	Server  Server
	Guard   []string // the hook's program and arguments; nil to leave the hooks alone
}

// A Program is the names that our executable goes by, which tell our entries from others'.
type Program []string

func (p Program) is(path string) bool {
	return slices.ContainsFunc(p, func(name string) bool { return baseName(name) == baseName(path) })
}

// baseName returns a program's name, from a path of any system.
func baseName(path string) string {
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

// Install returns the changes that register s. There are none if it is registered.
func (c Client) Install(s Setup) ([]Change, error) {
	var p plan
	if s.Name != "" {
		p.edit(c.ServerFile, func(d document) error { return c.addServer(d, s) })
	}
	if s.Guard != nil && c.HookFile != "" {
		p.edit(c.HookFile, func(d document) error { return c.hooks.add(d, s) })
	}
	return p.changes()
}

// Uninstall returns the changes that take s out. The guard goes with the last
// of our servers, or when it alone is asked for.
func (c Client) Uninstall(s Setup) ([]Change, error) {
	var p plan
	noneLeft := true
	if s.Name != "" {
		p.edit(c.ServerFile, func(d document) error {
			if err := c.checkOurs(d, s); err != nil {
				return err
			}
			err := d.remove(c.serversKey, s.Name)
			noneLeft = len(c.servers(d, s.Program)) == 0
			return err
		})
	}
	if s.Guard != nil && c.HookFile != "" && noneLeft {
		p.edit(c.HookFile, func(d document) error { return c.hooks.remove(d, s.Program) })
	}
	return p.changes()
}

// Servers returns the client's entries that start program, by name.
func (c Client) Servers(program Program) (map[string]Server, error) {
	if c.ServerFile == "" {
		return nil, nil
	}
	f, err := openSettings(c.ServerFile)
	if err != nil {
		return nil, err
	}
	return c.servers(f.document, program), nil
}

func (c Client) servers(d document, program Program) map[string]Server {
	ours := map[string]Server{}
	entries, _ := d.get(c.serversKey).(object)
	for name, entry := range entries {
		s := decode[Server](entry)
		if program.is(s.Command) && slices.Contains(s.Args, "serve") {
			ours[name] = s
		}
	}
	return ours
}

// checkOurs refuses a name that another program's server has.
func (c Client) checkOurs(d document, s Setup) error {
	_, ours := c.servers(d, s.Program)[s.Name]
	if !ours && d.get(c.serversKey, s.Name) != nil {
		return fmt.Errorf("its server %q is another program's; choose a name with --name", s.Name)
	}
	return nil
}

// addServer sets one key at a time, which keeps what the user added to the entry.
func (c Client) addServer(d document, s Setup) error {
	if err := c.checkOurs(d, s); err != nil {
		return err
	}

	if c.typed {
		if err := d.set("stdio", c.serversKey, s.Name, "type"); err != nil {
			return err
		}
	}
	if err := d.set(s.Server.Command, c.serversKey, s.Name, "command"); err != nil {
		return err
	}
	if err := d.set(s.Server.Args, c.serversKey, s.Name, "args"); err != nil {
		return err
	}
	if home := s.Server.Env[HomeVar]; home != "" {
		return d.set(home, c.serversKey, s.Name, "env", HomeVar)
	}
	return d.remove(c.serversKey, s.Name, "env", HomeVar)
}
