package cli

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

//go:embed starter.yaml
var starterConfig string

// schemaFile is named in the first line of starterConfig.
const schemaFile = "miniclaw.schema.json"

func (p *program) initCommand() *cobra.Command {
	var onlySchema bool
	command := &cobra.Command{
		Use:   "init",
		Short: "Write a starter config, and its schema for editors",
		Args:  cobra.NoArgs,
		RunE: plain(func(context.Context, []string) error {
			schema, err := json.MarshalIndent(yamlfile.EditorSchema(host.Settings{}), "", "  ")
			if err != nil {
				return err
			}
			if onlySchema {
				return p.printText(string(schema))
			}
			return p.writeStarter(schema)
		}),
	}
	command.Flags().BoolVar(&onlySchema, "schema", false, "print the config's JSON Schema, and write nothing")
	return command
}

func (p *program) writeStarter(schema []byte) error {
	path, err := host.ConfigPath(p.options.Config)
	if err != nil {
		return err
	}
	err = createFile(path, starterConfig)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and is left as it is", path)
	}
	if err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(filepath.Dir(path), schemaFile), append(schema, '\n'), 0o644); err != nil {
		return err
	}
	return p.printText(fmt.Sprintf("Created %s\nNext: edit it, check it with `%s doctor`, "+
		"and connect a client with `%[2]s install`.", path, p.name()))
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
