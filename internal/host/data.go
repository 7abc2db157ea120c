package host

import (
	"context"
	"io"
	"slices"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/records"
	"github.com/miniclaw/miniclaw/store"
)

// Export writes the members and every toolset's rows as JSON Lines.
func (r *Runtime) Export(ctx context.Context, w io.Writer) error {
	return records.Export(ctx, r.Store.DB(), w, collections(r.Toolsets))
}

// Activity returns the newest entries of the log, newest first, with the denials
// of the guard's hook, which only the machine's owner may see.
func (r *Runtime) Activity(ctx context.Context, query store.LogQuery) ([]store.Entry, error) {
	entries, err := r.Store.Log(ctx, query)
	if err != nil || query.Owner != "" || query.Outcome != "" && query.Outcome != miniclaw.Refused {
		return entries, err
	}
	denials, err := guard.ReadLog()
	if err != nil {
		return nil, err
	}
	for _, d := range slices.Backward(denials) {
		if query.Tool == "" || query.Tool == d.Program {
			entries = append(entries, store.Entry{
				Time: d.Time, Via: "guard", Tool: d.Program, Outcome: miniclaw.Refused, Args: d.Rule + " in " + d.Folder,
			})
		}
	}
	slices.SortStableFunc(entries, func(a, b store.Entry) int { return b.Time.Compare(a.Time) })
	return entries[:min(len(entries), query.Limit)], nil
}
