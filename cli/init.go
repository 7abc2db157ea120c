package cli

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/atomicfile"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/home"
)

//go:embed starter.yaml
var starterConfig string

// schemaFile is named in the first line of starterConfig.
const schemaFile = "miniclaw.schema.json"

func (h *host) initCommand() *cobra.Command {
	var onlySchema bool
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a starter config, and its schema for editors",
		Args:  cobra.NoArgs,
		RunE: plain(func(context.Context, []string) error {
			schema, err := json.MarshalIndent(config.Schema(settings{}), "", "  ")
			if err != nil || onlySchema {
				return cmp.Or(err, h.printText(string(schema)))
			}
			dir, err := home.Dir()
			if err != nil {
				return err
			}
			path, err := absolute(cmp.Or(h.namedConfig(), filepath.Join(dir, "miniclaw.yaml")))
			if err != nil {
				return err
			}
			if err := createFile(path, starterConfig); errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists, and is left as it is", path)
			} else if err != nil {
				return err
			}
			if err := atomicfile.Write(filepath.Join(filepath.Dir(path), schemaFile), append(schema, '\n'), 0o644); err != nil {
				return err
			}
			return h.printText(fmt.Sprintf("Created %s\nNext: edit it, check it with `%s doctor`, and connect a client with `%[2]s install`.", path, h.app.Name))
		}),
	}
	command.Flags().BoolVar(&onlySchema, "schema", false, "print the config's JSON Schema, and write nothing")
	return command
}

// createFile fails if path exists.
func createFile(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil { // a stump would never be overwritten
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
