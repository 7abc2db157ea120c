package host

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/agent"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/toolset"
	"github.com/miniclaw/miniclaw/toolset/file"
)

// Work runs schedules and reminders, and takes over the runs of dead processes, until ctx is done.
func (r *Runtime) Work(ctx context.Context) {
	var indexer sync.WaitGroup
	defer indexer.Wait()
	indexer.Go(func() { r.Store.KeepLogIndexed(ctx) })

	if r.notify == nil {
		r.Engine.Work(ctx, r.Reminders)
	} else {
		r.Engine.Work(ctx, notifiers{r.Reminders, r.notify})
	}
}

// A runHost is the workflow.Host of a runtime. It gives each run the roots that
// the run started with, whichever process goes on with it.
type runHost struct {
	runtime *Runtime
	setting json.RawMessage // of the runtime's own roots

	mu    sync.Mutex
	gates map[string]*miniclaw.Registry // by the setting of other roots
	sets  []toolset.Set                 // behind those gates
}

// A rootsSetting is stored with each run.
type rootsSetting struct {
	Read   []string `json:"read"`
	Write  []string `json:"write,omitempty"`
	Output string   `json:"output"`
}

func newRunHost(r *Runtime) *runHost {
	setting := rootsSetting{Read: r.Roots.Names(roots.Read), Write: r.Roots.Names(roots.Write)}
	if outputs := r.Roots.Names(roots.Save); len(outputs) > 0 {
		setting.Output = outputs[0]
	}
	encoded, _ := json.Marshal(setting) // strings always encode
	return &runHost{runtime: r, setting: encoded, gates: map[string]*miniclaw.Registry{}}
}

func (h *runHost) Setting() json.RawMessage { return h.setting }

func (h *runHost) Gate(encoded json.RawMessage) (*miniclaw.Registry, error) {
	r := h.runtime
	if bytes.Equal(encoded, h.setting) {
		return r.Registry, nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if gate := h.gates[string(encoded)]; gate != nil {
		return gate, nil
	}

	var setting rootsSetting
	if err := json.Unmarshal(encoded, &setting); err != nil {
		return nil, err
	}
	sets, err := r.newToolsets(r.newRoots(file.Config{
		Roots:      setting.Read,
		WriteRoots: setting.Write,
		Output:     setting.Output,
	}))
	if err != nil {
		return nil, err
	}
	gate, err := r.newRegistry(sets)
	if err != nil {
		return nil, err
	}
	h.gates[string(encoded)] = gate
	h.sets = append(h.sets, sets...)
	return gate, nil
}

func (h *runHost) Rights(ctx context.Context, owner string) (miniclaw.Caller, error) {
	return h.runtime.Access.Rights(ctx, owner)
}

func (h *runHost) Model(name string) (agent.Model, error) {
	choice, err := h.runtime.ChooseModel(name, "")
	if err != nil {
		return nil, err
	}
	return choice.Open(), nil
}

// toolsets returns those that were made for other roots, and need closing.
func (h *runHost) toolsets() []toolset.Set {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.sets
}
