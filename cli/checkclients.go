package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/install"
	"github.com/miniclaw/miniclaw/internal/process"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// checkClients starts what the clients have registered, as they would. A
// project's settings come with its code, so what they name is started only if asked for.
func (h *host) checkClients(ctx context.Context, project, withHooks bool) []finding {
	launch, launchErr := h.launch()
	machine, err := thisMachine(project)
	if err = cmp.Or(launchErr, err); err != nil {
		return []finding{judge("clients", "", err, "")}
	}
	findings := sideBySide(machine.Clients(), func(client install.Client) (findings []finding) {
		again := h.app.Name + " install " + client.Name
		if project {
			again += " --project"
		}
		servers, serversErr := client.Servers(launch.program)
		hook, hookErr := client.Hook(launch.program)
		if err := cmp.Or(serversErr, hookErr); err != nil {
			findings = append(findings, judge(client.Name, "", err, ""))
		}
		for _, name := range slices.Sorted(maps.Keys(servers)) {
			tools, err := h.probeServer(ctx, servers[name], client.ServerFile)
			findings = append(findings, judge(client.Name, fmt.Sprintf("the server %s starts, with %d tools", name, tools), err,
				"mend that, or run `"+strings.TrimSpace(again+" --name "+name+" "+servers[name].Flags())+"` again"))
		}
		if hook != nil && withHooks {
			findings = append(findings, judge(client.Name, "the guard answers", probeHook(ctx, hook), "run `"+again+" --guard-only` again"))
		}
		return findings
	})
	if here, err := thisMachine(true); err == nil && !project && !sameFile(here.Project, here.Home) {
		for _, client := range here.Clients() {
			if servers, _ := client.Servers(launch.program); len(servers) > 0 {
				findings = append(findings, finding{doubtful, client.Name, fmt.Sprintf("%s was not checked; `%s doctor --project` starts what it registers", client.ServerFile, h.app.Name)})
			}
		}
	}
	return findings
}

func (h *host) probeServer(ctx context.Context, server install.Server, settingsFile string) (tools int, err error) {
	return remote.Probe(ctx, remote.Server{Command: server.Command, Args: server.Args, Env: server.Env},
		remote.Options{File: &config.File{Path: settingsFile}, Secrets: h.secrets, Name: h.app.Name, Version: h.app.Version})
}

// probeHook asks about a harmless command, since a denial would be logged.
func probeHook(ctx context.Context, argv []string) error {
	hook := exec.CommandContext(ctx, argv[0], argv[1:]...)
	hook.Env, hook.WaitDelay = process.Environ(), time.Second
	hook.Stdin = strings.NewReader(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"echo"}}`)
	if said, err := hook.CombinedOutput(); err != nil {
		return fmt.Errorf("the guard's hook failed (%w): %s", err, strings.TrimSpace(string(said)))
	}
	return nil
}
