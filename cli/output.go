package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

// jsonFlag adds --json to a command.
func jsonFlag(command *cobra.Command, asJSON *bool) {
	command.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

func (p *program) printJSON(value any) error {
	encoder := exactjson.NewEncoder(p.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printText writes a result that may hold anyone's text, and ends the line.
func (p *program) printText(text string) error {
	_, err := io.WriteString(p.stdout, strings.TrimSuffix(terminal.Clean(text), "\n")+"\n")
	return err
}

// printTable writes rows under a header or, if there are none, says so on stderr.
func (p *program) printTable(header []string, rows [][]string, ifEmpty string) error {
	if len(rows) == 0 {
		p.notef("%s", ifEmpty)
		return nil
	}
	return p.printText(terminal.Table(append([][]string{header}, rows...), terminal.Width(p.stdout)))
}

// notef writes a line for the user to stderr.
func (p *program) notef(format string, args ...any) {
	p.note(slog.LevelInfo, fmt.Sprintf(format, args...))
}

// note takes the level that the line has in a log in JSON.
func (p *program) note(level slog.Level, line string) {
	if p.logsJSON {
		p.logger().Log(context.Background(), level, line)
		return
	}
	fmt.Fprintln(p.stderr, terminal.Clean(p.options.Secrets.Mask(line)))
}
