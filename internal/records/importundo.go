package records

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/store"
)

// importKind is that of an import's change. One of its Before and After is
// empty, and the other is a JSON list of importedRow.
const importKind = "import"

// An importedRow has its content only while the import is undone, so that the
// journal does not double the size of an import.
type importedRow struct {
	Line
	ID  int64           `json:"id"`
	Sum []byte          `json:"sum"`
	Row json.RawMessage `json:"row,omitempty"`
}

func checksum(row json.RawMessage) []byte {
	sum := sha256.Sum256(row)
	return sum[:12]
}

func enableImportUndo(s *store.Store, collections []Collection) {
	onUndo(s, importKind, func(tx *db.Tx, change *store.Change) error {
		undoing := tx.Owner
		defer func() { tx.Owner = undoing }()

		// Change is the reversal that is about to be recorded. It has the import's rows
		// in Before if it takes them out, and in After if it puts them back.
		list, apply := &change.Before, removeImported
		if len(change.After) > 0 {
			list, apply = &change.After, restoreImported
		}
		var rows []importedRow
		if err := json.Unmarshal(*list, &rows); err != nil {
			return err
		}
		for i := range rows {
			row := &rows[i]
			collection, err := collectionOf(collections, row.Type)
			if err != nil {
				return err
			}
			if err := tx.SetOwner(row.Owner); err != nil {
				return err
			}
			if err := apply(tx, collection.Rows, row); err != nil {
				return fmt.Errorf("%s %d: %w", row.Type, row.ID, err)
			}
		}
		var err error
		*list, err = json.Marshal(rows)
		return err
	})
}

func removeImported(tx *db.Tx, table Rows, row *importedRow) error {
	isAsImported := func(current json.RawMessage) bool {
		row.Row = current // kept, so that this undo can be undone
		return string(checksum(current)) == string(row.Sum)
	}
	return table.swap(tx, row.ID, isAsImported, json.RawMessage("null"))
}

func restoreImported(tx *db.Tx, table Rows, row *importedRow) error {
	content := row.Row
	row.Row = nil
	return table.swap(tx, row.ID, func(current json.RawMessage) bool { return string(current) == "null" }, content)
}
