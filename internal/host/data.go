package host

import (
	"context"
	"io"

	"github.com/miniclaw/miniclaw/internal/records"
)

// Export writes the members and every toolset's rows as JSON Lines.
func (r *Runtime) Export(ctx context.Context, w io.Writer) error {
	return records.Export(ctx, r.Store.DB(), w, collections(r.Toolsets))
}
