package records

import (
	"bufio"
	"context"
	"io"
	"iter"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

// A Collection is one type of line in an export.
type Collection struct {
	// Rows is the table, whose Kind is the lines' "type".
	Rows Rows
	// Export yields every owner's rows, as structs that embed [Line].
	Export func(*db.Tx) iter.Seq2[any, error]
	// Import adds the row that decode fills in, for the transaction's owner,
	// unless it is there already.
	Import func(tx *db.Tx, decode func(into any) error) (id int64, added bool, err error)
	// Tidy, if not nil, runs at the end of a large import.
	Tidy func(*db.Tx) error
}

// Type implements toolset.Records.
func (c Collection) Type() string { return c.Rows.kind() }

// Line holds the fields that every line of an export has.
type Line struct {
	Type  string `json:"type"`
	Owner string `json:"owner,omitempty"`
}

// Export writes the collections as JSON Lines.
func Export(ctx context.Context, database *db.DB, w io.Writer, collections []Collection) error {
	buffered := bufio.NewWriter(w)
	encoder := exactjson.NewEncoder(buffered)
	err := database.Rescue(ctx, func(tx *db.Tx) error {
		for _, collection := range collections {
			for row, err := range collection.Export(tx) {
				if err != nil {
					return err
				}
				if err := encoder.Encode(row); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return buffered.Flush()
}
