package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/guard"
)

const checkTimeout = 20 * time.Second

type health string

const (
	healthy  health = "ok"
	doubtful health = "warn"
	broken   health = "FAIL"
)

// A finding is the outcome of one check. Unless it is healthy, its detail gives the cure.
type finding struct {
	Status health `json:"status"`
	Check  string `json:"check"`
	Detail string `json:"detail"`
}

// judge returns the finding of a check. Cure may be "" if err gives one.
func judge(check, detail string, err error, cure string) finding {
	if err == nil {
		return finding{healthy, check, detail}
	}
	return finding{broken, check, strings.TrimSuffix(strings.Join(strings.Fields(err.Error()), " ")+"; "+cure, "; ")}
}

func (h *host) doctorCommand() *cobra.Command {
	var project, asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and say how to mend it",
		Long:  "Check the config, store, roots, sources, servers, variables and installed clients. Send nothing and change nothing.",
		Args:  cobra.NoArgs,
		RunE: plain(func(ctx context.Context, _ []string) error {
			defer h.close()
			findings := h.examine(ctx, project)
			if err := h.printFindings(findings, asJSON); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f finding) bool { return f.Status == broken }) {
				return exitError{status: 1}
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&project, "project", false, "start what this folder's client settings register, in place of the user's")
	jsonFlag(command, &asJSON)
	return command
}

func (h *host) examine(ctx context.Context, project bool) []finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	configErr, rulesErr := h.open(), guard.Load("").Err()
	findings := []finding{judge("config", "", configErr, ""), judge("guard", "its rules load", rulesErr, "until that is mended, the guard denies every call")}
	var clients []finding
	var probes sync.WaitGroup
	probes.Go(func() { clients = h.checkClients(ctx, project, rulesErr == nil) })
	if configErr == nil {
		if findings[0].Detail = h.file.Path; h.file.Text == "" {
			findings[0].Detail = fmt.Sprintf("none is needed; `%s init` writes one", h.app.Name)
		}
		type check = func(context.Context) []finding
		findings = append(findings, sideBySide([]check{h.checkStore, h.checkRoots, h.checkDeclared, h.checkServers}, func(c check) []finding { return c(ctx) })...)
	}
	if probes.Wait(); configErr == nil {
		findings = append(findings, h.checkVariables(clients != nil)...)
	}
	if clients == nil {
		return append(findings, finding{healthy, "clients", fmt.Sprintf("none is connected; `%s install CLIENT` connects one", h.app.Name)})
	}
	return append(findings, clients...)
}

// sideBySide checks all items at once, so that one that hangs leaves the others their time.
func sideBySide[T any](items []T, check func(T) []finding) []finding {
	findings := make([][]finding, len(items))
	var checks sync.WaitGroup
	for i, item := range items {
		checks.Go(func() { findings[i] = check(item) })
	}
	checks.Wait()
	return slices.Concat(findings...)
}

func (h *host) printFindings(findings []finding, asJSON bool) error {
	width := 0
	for i, f := range findings {
		findings[i].Detail, width = h.secrets.Mask(f.Detail), max(width, len(f.Check))
	}
	if asJSON {
		return h.printJSON(findings)
	}
	var text strings.Builder
	for _, f := range findings { // not a table, which would cut the cure
		fmt.Fprintf(&text, "%-4s  %-*s  %s\n", f.Status, width, f.Check, f.Detail)
	}
	return h.printText(text.String())
}
