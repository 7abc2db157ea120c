package cli

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/terminal"
)

// jsonFlag adds --json to a command.
func jsonFlag(command *cobra.Command, asJSON *bool) {
	command.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

func (h *host) printJSON(value any) error {
	encoder := json.NewEncoder(h.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printText writes a result that may hold anyone's text, and ends the line.
func (h *host) printText(text string) error {
	_, err := io.WriteString(h.stdout, strings.TrimSuffix(terminal.Clean(text), "\n")+"\n")
	return err
}

// printTable writes rows under a header or, if there are none, says so on stderr.
func (h *host) printTable(header []string, rows [][]string, ifEmpty string) error {
	if len(rows) == 0 {
		h.notef("%s", ifEmpty)
		return nil
	}
	return h.printText(terminal.Table(append([][]string{header}, rows...), terminal.Width(h.stdout)))
}
