package cli

import (
	"errors"
	"io"
	"log/slog"

	"github.com/spf13/cobra"
)

// withLogFormatFlag is for the commands that run as services.
func (p *program) withLogFormatFlag(command *cobra.Command) *cobra.Command {
	const usage = "write stderr in this `FORMAT`: text, or json with one object a line"
	command.Flags().Func("log-format", usage, func(format string) error {
		if format != "text" && format != "json" {
			return errors.New("it is text or json")
		}
		p.logsJSON = format == "json"
		return nil
	})
	return command
}

// maskLog sends the process's log to stderr, without secrets.
func (p *program) maskLog() { slog.SetDefault(p.logger()) }

func (p *program) logger() *slog.Logger {
	if p.logsJSON {
		return slog.New(slog.NewJSONHandler(maskedWriter{p}, nil))
	}
	return slog.New(slog.NewTextHandler(maskedWriter{p}, nil))
}

type maskedWriter struct{ p *program }

func (w maskedWriter) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.p.stderr, w.p.options.Secrets.Mask(string(line)))
	return len(line), err
}
