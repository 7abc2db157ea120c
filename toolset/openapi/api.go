package openapi

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
)

const (
	maxDescriptionBytes = 64 << 20
	fetchTimeout        = time.Minute

	// The index of a URL is used whatever its age. Past maxIndexAge it is renewed in
	// the background, after refreshDelay, so that the start does not pay for it.
	maxIndexAge  = time.Hour
	refreshDelay = 2 * time.Second
)

// An API is one entry, whose description is read when its tools are first needed.
type API struct {
	// Source holds its tools.
	Source *miniclaw.Source

	name     string
	entry    Entry
	options  Options
	settings settings
	unusable error // a variable is unset or wrong

	turn     chan struct{} // a lock on loading, for which a call waits only until its deadline
	isLoaded bool

	lifetime   context.Context
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open checks one entry, and reads nothing. The caller must close the API.
func Open(name string, entry Entry, options Options) (*API, error) {
	if err := toolset.CheckSourceName(name); err != nil {
		return nil, err
	}
	if err := entry.check(); err != nil {
		return nil, err
	}

	a := &API{name: name, entry: entry, options: options.withDefaults(), turn: make(chan struct{}, 1)}
	settings, err := newSettings(entry, a.options)
	if err != nil && config.References(fmt.Sprint(entry, entry.OAuth)) == nil {
		return nil, err
	}
	a.settings = settings
	a.unusable = a.options.File.Locate(yamlfile.At(err, "apis", name)) // a variable fails only what needs it

	a.lifetime, a.stop = context.WithCancel(context.Background())
	a.Source = miniclaw.NewSource(name+"_", name, a.load)
	entry.Apply(a.Source, name)
	return a, nil
}

// Close ends any fetching of the description.
func (a *API) Close() {
	a.stop()
	a.background.Wait()
}

// A Report says what an API gives.
type Report struct {
	BaseURL string   // where requests go, without credentials
	Reads   []string // the names of the tools that only read
	Changes []string // the names of the others
	LeftOut []string // the operations that cannot be used, each with the reason
}

// Check reads the description afresh and brings the tools up to date. It calls no operation.
func (a *API) Check(ctx context.Context) (Report, error) {
	if a.unusable != nil {
		return Report{}, a.unusable
	}
	x, err := a.build(ctx)
	if err != nil {
		return Report{}, err
	}
	base, err := a.settings.baseFor(x.Server)
	if err != nil {
		return Report{}, err
	}

	report := Report{
		BaseURL: (&url.URL{Scheme: base.Scheme, Host: base.Host, Path: base.Path}).String(),
		Reads:   strings.Fields(x.Reads),
		Changes: strings.Fields(x.Changes),
		LeftOut: x.LeftOut,
	}
	return report, a.offer(x)
}

func (a *API) checkForDoctor(ctx context.Context) (string, error) {
	report, err := a.Check(ctx)
	if err != nil {
		return "", err
	}

	detail := fmt.Sprintf("%d tools, of which %d only read, at %s",
		len(report.Reads)+len(report.Changes), len(report.Reads), report.BaseURL)
	if report.LeftOut != nil {
		return "", toolset.Warning(detail + "; left out: " + strings.Join(report.LeftOut, "; "))
	}
	return detail, nil
}

// load offers the tools of the index on disk or, if that is missing or stale, of the description.
func (a *API) load(ctx context.Context) error {
	if a.unusable != nil {
		return a.unusable
	}
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
	case <-ctx.Done():
		return fmt.Errorf("api %s is still loading: %w", a.name, ctx.Err())
	}
	if a.isLoaded {
		return nil
	}

	x, err := a.readIndex(false)
	if err != nil {
		x, err = a.build(ctx)
	}
	if err == nil {
		err = a.offer(x)
	}
	if err != nil {
		return fmt.Errorf("api %s: %w", a.name, err)
	}

	a.isLoaded = true
	if a.settings.address != nil && time.Since(x.Built) > maxIndexAge {
		a.background.Go(func() { a.refresh(x) })
	}
	return nil
}

// refresh fetches the description again, and replaces the tools if it has changed.
func (a *API) refresh(old *index) {
	select {
	case <-time.After(refreshDelay):
	case <-a.lifetime.Done():
		return
	}

	x, err := a.build(a.lifetime)
	if err == nil && x.Checksum != old.Checksum {
		err = a.offer(x)
	}
	if err != nil && a.lifetime.Err() == nil {
		slog.Warn("the stored description is still in use", "api", a.name, "cause", err)
	}
}

// build reads and compiles the description, and stores its index.
func (a *API) build(ctx context.Context) (*index, error) {
	stamp, err := a.stamp() // first, so that a change during the reading is seen at the next start
	if err != nil {
		return nil, err
	}
	text, err := a.readDescription(ctx)
	if err != nil {
		return nil, err
	}
	d, err := parseDescription(text)
	if err != nil {
		return nil, err
	}
	x, err := a.compile(d)
	if err != nil {
		return nil, err
	}

	x.Stamp = stamp
	if err := a.writeIndex(x); err != nil {
		slog.Warn("the description will be read again at the next start", "api", a.name, "cause", err)
	}
	return x, nil
}

func (a *API) readDescription(ctx context.Context) (string, error) {
	s := a.settings
	if s.address == nil {
		return textio.ReadFile(s.file, maxDescriptionBytes)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()

	request := httpcall.Request{Method: http.MethodGet, URL: s.address.String(), Reads: true}
	if s.base == nil || sameOrigin(s.base, s.address) {
		request.Header = s.header
		request.Token = s.token
	}
	response, err := request.Send(ctx)
	if err != nil {
		return "", fmt.Errorf("fetching the description: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("fetching the description: HTTP %s; check `openapi`", response.Status)
	}

	text, err := textio.ReadAll(response.Body, maxDescriptionBytes)
	if err != nil {
		return "", fmt.Errorf("the description %w", err)
	}
	return text, nil
}

// offer makes the source's tools those of x. None of them is built until it is needed.
func (a *API) offer(x *index) error {
	if _, err := a.settings.baseFor(x.Server); err != nil {
		return err
	}
	whole := sync.OnceValues(func() (*index, error) { return a.withOperations(x) })

	var tools []miniclaw.Tool
	add := func(names string, effect miniclaw.Effect) {
		load := func(name string) (miniclaw.Tool, error) {
			x, err := whole()
			if err != nil {
				return miniclaw.Tool{}, err
			}
			return a.newTool(x, name, effect)
		}
		tools = slices.Grow(tools, strings.Count(names, " "))
		for name := range strings.FieldsSeq(names) {
			tool := miniclaw.NewLazyTool(name, load)
			tool.Category = a.name
			tool.Effect = effect
			tools = append(tools, tool)
		}
	}
	add(x.Reads, miniclaw.Read)
	add(x.Changes, miniclaw.Irreversible)

	a.Source.SetAbout(x.About)
	return a.Source.Set(tools...)
}

// withOperations returns x with the part that a start does not read.
func (a *API) withOperations(x *index) (*index, error) {
	if x.operations != nil {
		return x, nil
	}
	if stored, err := a.readIndex(true); err == nil {
		return stored, nil
	}
	return a.build(a.lifetime)
}

// newTool makes the tool of an operation that was offered with that effect.
func (a *API) newTool(x *index, name string, effect miniclaw.Effect) (miniclaw.Tool, error) {
	var op operation
	err := json.Unmarshal(x.operations[name], &op)
	if err != nil || op.effect() != effect {
		return miniclaw.Tool{}, fmt.Errorf("the description of %s has changed; restart to use it", a.name)
	}
	base, err := a.settings.baseOfOperation(x.Server, op.Server)
	if err != nil {
		return miniclaw.Tool{}, err
	}

	handler := func(ctx context.Context, args json.RawMessage) (miniclaw.Result, error) {
		request, err := a.newRequest(ctx, &op, base, args)
		if err != nil {
			return miniclaw.Result{}, err
		}
		return request.Do(ctx)
	}
	tool := miniclaw.NewRawTool(name, op.Description, op.inputSchema(), handler)
	tool.Timeout = a.entry.Timeout
	return tool, nil
}
