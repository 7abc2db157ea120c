package doctor

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/install"
	"github.com/miniclaw/miniclaw/internal/lib/process"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// A clientCheck starts what the clients have registered, as they would. A project's
// settings come with its code, so what they name is started only if asked for.
type clientCheck struct {
	options   host.Options
	project   bool
	withHooks bool // false while the guard's rules are broken, which is reported once already
}

func (c clientCheck) run(ctx context.Context) []Finding {
	launch, err := install.NewLaunch(c.options.Name, install.LaunchFlags{})
	if err != nil {
		return []Finding{judge("clients", "", err, "")}
	}
	machine, err := install.ThisMachine(c.project)
	if err != nil {
		return []Finding{judge("clients", "", err, "")}
	}
	findings := inParallel(machine.Clients(), func(client install.Client) []Finding {
		return append(c.checkServers(ctx, client, launch.Program), c.checkHook(ctx, machine, client, launch.Program)...)
	})
	if !c.project {
		findings = append(findings, c.uncheckedProject(launch.Program)...)
	}
	return findings
}

// installCommand returns the command that would set a client up again.
func (c clientCheck) installCommand(client install.Client) string {
	command := c.options.Name + " install " + client.Name
	if c.project {
		command += " --project"
	}
	return command
}

func (c clientCheck) checkServers(
	ctx context.Context, client install.Client, program install.Program,
) (findings []Finding) {
	servers, err := client.Servers(program)
	if err != nil {
		return []Finding{judge(client.Name, "", err, "")}
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		server := servers[name]
		tools, err := remote.Probe(ctx, remote.Server{
			Command: server.Command,
			Args:    server.Args,
			Env:     server.Env,
		}, remote.Options{
			File: &yamlfile.File{Path: client.ServerFile}, Secrets: c.options.Secrets, Name: c.options.Name,
			Version: c.options.Version,
		})
		again := strings.TrimSpace(c.installCommand(client) + " --name " + name + " " + server.Flags())
		detail := fmt.Sprintf("the server %s starts, with %d tools", name, tools)
		findings = append(findings, judge(client.Name, detail, err, "mend that, or run `"+again+"` again"))
	}
	return findings
}

func (c clientCheck) checkHook(
	ctx context.Context, machine install.Machine, client install.Client, program install.Program,
) []Finding {
	hook, err := client.Hook(program)
	switch {
	case err != nil && client.HookFile != client.ServerFile: // else checkServers has said so
		return []Finding{judge(client.Name, "", err, "")}
	case hook == nil || !c.withHooks:
		return nil
	}

	cure := "run `" + c.installCommand(client) + " --guard-only` again"
	findings := []Finding{judge(client.Name, "the guard answers", probeHook(ctx, hook), cure)}
	if missing, _ := client.MissingHooks(program); len(missing) > 0 { // Hook has read the same file
		detail := fmt.Sprintf("the guard has no hook on %s, so changes may hold your own edits; %s",
			strings.Join(missing, ", "), cure)
		findings = append(findings, Finding{Warn, client.Name, detail})
	}
	if untrusted, _ := machine.UntrustedHooks(client, program); len(untrusted) > 0 { // checkServers reports a broken file
		detail := fmt.Sprintf("%s skips the guard on %s until you approve it in /hooks",
			client.Title, strings.Join(untrusted, ", "))
		findings = append(findings, Finding{Warn, client.Name, detail})
	}
	return findings
}

// probeHook asks about a harmless command, since a denial would be logged.
func probeHook(ctx context.Context, argv []string) error {
	hook := exec.CommandContext(ctx, argv[0], argv[1:]...)
	hook.Env = process.Environ()
	hook.WaitDelay = time.Second
	hook.Stdin = strings.NewReader(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"echo"}}`)
	if said, err := hook.CombinedOutput(); err != nil {
		return fmt.Errorf("the guard's hook failed (%w): %s", err, strings.TrimSpace(string(said)))
	}
	return nil
}

// uncheckedProject points to the servers that the working directory's own settings register.
func (c clientCheck) uncheckedProject(program install.Program) (findings []Finding) {
	here, err := install.ThisMachine(true)
	if err != nil || here.ProjectIsHome() {
		return nil
	}
	for _, client := range here.Clients() {
		if servers, _ := client.Servers(program); len(servers) > 0 {
			detail := fmt.Sprintf("%s was not checked; `%s doctor --project` starts what it registers",
				client.ServerFile, c.options.Name)
			findings = append(findings, Finding{Warn, client.Name, detail})
		}
	}
	return findings
}
