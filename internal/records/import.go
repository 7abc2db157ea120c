package records

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/bits"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/db"
	"github.com/miniclaw/miniclaw/internal/lib/suggest"
	"github.com/miniclaw/miniclaw/store"
)

const (
	importTool    = "import_records"
	importTimeout = 24 * time.Hour
	largeImport   = 10_000 // rows; also how often progress is reported
)

// Imported counts the lines of an import.
type Imported struct {
	Added   int `json:"added"`
	Present int `json:"already_present"`

	// Of those present, how many have another text in the store, and where the first of them is.
	Differing      int    `json:"differing,omitempty"`
	FirstDiffering string `json:"first_differing,omitempty"`
}

type importArgs struct {
	File string `json:"file"`
}

type inputKey struct{}

// ImportTool returns the tool that makes an import pass the gate, and so be
// logged and undone like any change. Only [Import] and [Folder.Import] can give it something to read.
func ImportTool(s *store.Store, collections []Collection) miniclaw.Tool {
	enableImportUndo(s, collections)
	run := func(ctx context.Context, args importArgs) (Imported, error) {
		input, ok := ctx.Value(inputKey{}).(iter.Seq2[item, error])
		if !ok {
			return Imported{}, errors.New("only the import command can use this tool")
		}
		return db.Write(ctx, s.DB(), func(tx *db.Tx) (Imported, error) {
			return (&importer{tx: tx, collections: collections}).run(args.File, input)
		})
	}
	tool := miniclaw.NewTool(importTool, "Add todos and notes from a file.", run)
	tool.Category = "import"
	tool.Effect = miniclaw.Write
	tool.Timeout = importTimeout
	tool.Unlisted = true
	return tool
}

// Import adds all the rows in r or, if one is bad, none. Name says where they come from.
// Call passes the request to a gate that has [ImportTool].
func Import(
	ctx context.Context, name string, r io.Reader, call func(context.Context, miniclaw.Request) miniclaw.Result,
) (Imported, error) {
	// An import keeps other writers waiting, so it must not itself wait for a pipe.
	if !isRegularFile(r) {
		copied, err := os.CreateTemp("", "miniclaw-import-")
		if err != nil {
			return Imported{}, err
		}
		defer os.Remove(copied.Name())
		defer copied.Close()
		if err := copyAll(ctx, copied, r); err != nil {
			return Imported{}, err
		}
		r = copied
	}
	return importItems(ctx, name, readItems(r), call)
}

func importItems(
	ctx context.Context, name string, items iter.Seq2[item, error],
	call func(context.Context, miniclaw.Request) miniclaw.Result,
) (Imported, error) {
	args, _ := json.Marshal(importArgs{name}) // a string always encodes
	result := call(context.WithValue(ctx, inputKey{}, items), miniclaw.Request{Tool: importTool, Args: args})
	if err := result.Err(); err != nil {
		return Imported{}, err
	}
	var count Imported
	err := json.Unmarshal(result.Structured, &count)
	return count, err
}

func isRegularFile(r io.Reader) bool {
	file, ok := r.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// copyAll leaves file at its start. It returns when ctx is done, even if a read of r does not.
func copyAll(ctx context.Context, file *os.File, r io.Reader) error {
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(file, r)
		copied <- err
	}()
	select {
	case err := <-copied:
		if err != nil {
			return err
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	_, err := file.Seek(0, io.SeekStart)
	return err
}

// An importer is one import in progress.
type importer struct {
	tx          *db.Tx
	collections []Collection
	count       Imported
	added       []importedRow
	addedByKind map[string]uint
	owners      []string
}

func (im *importer) run(name string, items iter.Seq2[item, error]) (Imported, error) {
	importing := im.tx.Owner
	for next, err := range items {
		if err == nil {
			err = im.add(next)
		}
		if err != nil {
			return Imported{}, fmt.Errorf("%s: %w", next, plainJSONError(err))
		}
		if read := im.count.Added + im.count.Present; read%largeImport == 0 {
			miniclaw.ReportProgress(im.tx.Context(), miniclaw.Progress{Done: float64(read)})
		}
	}
	if err := im.checkOwners(); err != nil {
		return Imported{}, err
	}
	if err := im.tidy(); err != nil {
		return Imported{}, err
	}

	// Even an import of nothing is a change, or an undo meant for it would take back an earlier one.
	im.tx.Owner = importing
	after, err := json.Marshal(im.added)
	if err != nil {
		return Imported{}, err
	}
	summary := fmt.Sprintf("imported %d from %s", im.count.Added, name)
	return im.count, store.Record(im.tx, store.Change{Kind: importKind, Summary: summary, After: after})
}

func (im *importer) add(next item) error {
	line := next.data
	if !utf8.Valid(line) {
		return errors.New("it is not UTF-8; save the file as UTF-8")
	}
	var head Line
	if err := json.Unmarshal(line, &head); err != nil {
		return fmt.Errorf(`it must be one JSON object, such as {"type":"note","content":"…"}: %w`, plainJSONError(err))
	}
	collection, err := collectionOf(im.collections, head.Type)
	if err != nil {
		return err
	}
	if !slices.Contains(im.owners, head.Owner) {
		im.owners = append(im.owners, head.Owner)
	}
	if err := im.tx.SetOwner(head.Owner); err != nil {
		return err
	}

	id, added, err := collection.Import(im.tx, func(into any) error {
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields() // dropping one would lose what it holds
		return plainJSONError(decoder.Decode(into))
	})
	if err != nil {
		return err
	}
	row, err := collection.Rows.load(im.tx, id)
	if err != nil {
		return err
	}
	if !added {
		im.countSkipped(next, row)
		return nil
	}
	im.count.Added++
	im.added = append(im.added, importedRow{Line: head, ID: id, Sum: checksum(row)})
	return im.analyzeIfGrown(head.Type)
}

// analyzeIfGrown counts a new row, and has PostgreSQL look at its table whenever that count has doubled.
// A plan made for an empty table may read all of the owner's rows to find one, for every line.
func (im *importer) analyzeIfGrown(kind string) error {
	const fewRows = 256
	if im.addedByKind == nil {
		im.addedByKind = map[string]uint{}
	}
	im.addedByKind[kind]++
	count := im.addedByKind[kind]

	isPowerOfTwo := bits.OnesCount(count) == 1
	if !im.tx.Postgres() || count <= fewRows || !isPowerOfTwo {
		return nil
	}
	_, err := im.tx.Exec(`ANALYZE (SKIP_LOCKED) ` + kind + `s`)
	return err
}

// countSkipped counts an item that the store has as row, and notes if skipping it leaves an edit out.
func (im *importer) countSkipped(skipped item, row []byte) {
	im.count.Present++
	if contentOf(skipped.data) != contentOf(row) {
		im.count.Differing++
		im.count.FirstDiffering = cmp.Or(im.count.FirstDiffering, skipped.String())
	}
}

// contentOf returns the text of a todo or note in JSON, in a form that can be compared.
func contentOf(encoded []byte) string {
	var row struct{ Content string }
	_ = json.Unmarshal(encoded, &row) // other rows have no text
	return norm.NFC.String(strings.TrimSpace(row.Content))
}

func collectionOf(collections []Collection, kind string) (Collection, error) {
	var kinds []string
	for _, collection := range collections {
		if collection.Type() == kind {
			return collection, nil
		}
		kinds = append(kinds, collection.Type())
	}
	return Collection{}, fmt.Errorf(`"type" is %q%s`, kind, suggest.Hint(kind, kinds))
}

// checkOwners refuses rows that nobody could ever see.
func (im *importer) checkOwners() error {
	for _, owner := range im.owners {
		isMember, err := im.tx.Get(`SELECT name FROM members WHERE owner = $1`, owner).Into(new(string))
		if err != nil {
			return err
		}
		if owner != "" && !isMember {
			return fmt.Errorf(`"owner" %q is no member's id; leave it out for your own rows, `+
				`or take it from the member's line of an export`, owner)
		}
	}
	return nil
}

func (im *importer) tidy() error {
	for _, collection := range im.collections {
		if im.count.Added < largeImport || collection.Tidy == nil {
			continue
		}
		if err := collection.Tidy(im.tx); err != nil {
			return err
		}
	}
	return nil
}

// plainJSONError leaves Go's types out of a decoding error.
func plainJSONError(err error) error {
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Field == "" {
			return fmt.Errorf("found a JSON %s", e.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %s", e.Field[strings.LastIndex(e.Field, ".")+1:], e.Value)
	}
	if e, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("%q is not a time such as 2030-03-04T15:00:00Z or 2030-03-04T15:00:00+08:00", e.Value)
	}
	if err != nil && strings.HasPrefix(err.Error(), "json: ") {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return err
}
