package connect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/host"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// Remove takes the entry with that name out of the config, with the secrets that [Add] stored for it.
func Remove(ctx context.Context, options host.Options, name string) (Result, error) {
	c, err := beginChange(ctx, options)
	if err != nil {
		return Result{}, err
	}

	r := removal{change: c, options: options, text: c.config.text}
	err = r.takeOut(name, sources, apis, servers, pastedServers)
	if errors.Is(err, yamlfile.ErrNoEntry) {
		err = fmt.Errorf("%s has no source, API or server %q%s", c.config.path, name, suggest.Hint(name, c.config.names()))
	}
	if err == nil {
		err = r.writeConfig()
	}
	return r.end(ctx, err)
}

// names returns those of all entries, as far as the config can be read.
func (c configFile) names() []string {
	var settings host.Settings
	_, _ = yamlfile.Parse(c.path, c.text, &settings) // they are only for a hint
	names := slices.Collect(maps.Keys(settings.Sources))
	names = slices.AppendSeq(names, maps.Keys(settings.APIs))
	names = slices.AppendSeq(names, maps.Keys(settings.Servers))
	slices.Sort(names)
	return names
}

// A removal is a change that takes entries out.
type removal struct {
	change  *change
	options host.Options
	text    string // of the config, so far
	result  Result
}

// takeOut removes the entry with that name from whichever of the sections has it.
func (r *removal) takeOut(name string, sections ...string) error {
	var found []string
	var edited string
	for _, section := range sections {
		text, err := yamlfile.RemoveEntry(r.change.config.path, r.text, section, name)
		if errors.Is(err, yamlfile.ErrNoEntry) {
			continue
		}
		if err != nil {
			return err
		}
		found = append(found, section)
		edited = text
	}

	if len(found) == 0 {
		return yamlfile.ErrNoEntry
	}
	if len(found) > 1 {
		return fmt.Errorf("both %s and %s have %s; take out the one that you mean by hand", found[0], found[1], name)
	}
	r.text = edited
	r.result.Connections = append(r.result.Connections, &Connection{Name: name, section: found[0]})
	return nil
}

func (r *removal) writeConfig() error {
	if r.text == r.change.config.text {
		return nil
	}
	if err := checkDraft(r.options, r.text); err != nil {
		return err
	}
	_, err := r.change.replaceFile(r.change.config.replacedBy(r.text))
	return err
}

// end ends the change, and then deletes what was kept for the entries, which could not be taken back.
func (r *removal) end(ctx context.Context, failure error) (Result, error) {
	c := r.change
	stillUsed := config.References(r.text)
	var secrets []string
	for _, connection := range r.result.Connections {
		isUsed := func(name string) bool { return slices.Contains(stillUsed, name) }
		connection.Secrets = slices.DeleteFunc(c.ledger.Secrets[connection.Name], isUsed)
		secrets = append(secrets, connection.Secrets...)
		delete(c.ledger.Secrets, connection.Name)
		c.ledger.disown(connection.Name)
	}
	if err := c.end(failure); err != nil {
		return Result{}, err
	}

	var errs []error
	if len(secrets) > 0 {
		errs = append(errs, config.StoreVars(ctx, c.home, nil, secrets))
	}
	options := remote.Options{File: &yamlfile.File{Path: c.config.path}, Home: c.home}
	for _, connection := range r.result.Connections {
		errs = append(errs, remote.Forget(connection.Name, options))
	}
	if err := errors.Join(errs...); err != nil {
		r.result.Notes = append(r.result.Notes, fmt.Sprintf("Some of what was kept for it is left: %v", err))
	}
	r.result.Config = c.config.path
	return r.result, nil
}
