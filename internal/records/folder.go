package records

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

const maxNameLength = 40 // characters of a note in the name of its file

// A Folder is a folder of Markdown notes.
type Folder struct {
	Path     string
	Location *time.Location // of dates that name no zone
	// Warn is told of what an import leaves out.
	Warn func(format string, args ...any)
}

// Import is like the function [Import], for the notes in the folder and below it.
func (f Folder) Import(
	ctx context.Context, call func(context.Context, miniclaw.Request) miniclaw.Result,
) (Imported, error) {
	names, err := f.markdownFiles()
	if err != nil {
		return Imported{}, err
	}
	if len(names) == 0 {
		return Imported{}, errors.New("the folder has no .md or .markdown file")
	}

	var unparsed []string // the files whose front matter is not understood
	items := func(yield func(item, error) bool) {
		seen := notesSeen{}
		for _, name := range names {
			var data []byte
			n, understood, err := f.readNote(name)
			if err == nil && !understood {
				unparsed = append(unparsed, name)
			}
			if err == nil {
				err = seen.add(name, n)
			}
			if err == nil {
				data, err = json.Marshal(n)
			}
			if !yield(item{file: name, data: data}, err) {
				return
			}
		}
	}
	count, err := importItems(ctx, f.Path, items, call)
	if err == nil && unparsed != nil {
		f.Warn("Front matter that is not valid YAML is kept as text, and gives no tags: %s", strings.Join(unparsed, ", "))
	}
	return count, err
}

// notesSeen holds the first file of each uid in a folder.
type notesSeen map[string]seenFile

type seenFile struct {
	name string
	sum  [sha256.Size]byte // of its note's text
}

// add refuses a second text for one uid, as in an edited copy of an exported file. The import would skip it.
func (s notesSeen) add(name string, n markdownNote) error {
	first, isSeen := s[n.UID]
	if !isSeen {
		s[n.UID] = seenFile{name, n.textSum()}
	} else if first.sum != n.textSum() {
		return fmt.Errorf("it has the %s of %s, and other text; remove one file, or that line from it", uidKey, first.name)
	}
	return nil
}

// markdownFiles passes over hidden files and folders, such as an editor's settings and its trash.
func (f Folder) markdownFiles() ([]string, error) {
	var names []string
	others := 0
	err := fs.WalkDir(os.DirFS(f.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isHidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case isHidden, entry.IsDir():
		case entry.Type().IsRegular() && IsMarkdown(name):
			names = append(names, name)
		default:
			others++
		}
		return nil
	})
	if others > 0 {
		f.Warn("Left out %d that are links or not Markdown.", others)
	}
	return names, err
}

// IsMarkdown reports whether a file's name ends as that of a Markdown note does.
func IsMarkdown(name string) bool {
	ending := strings.ToLower(filepath.Ext(name))
	return ending == ".md" || ending == ".markdown"
}

// readNote is parseMarkdown for a file of the folder.
func (f Folder) readNote(name string) (n markdownNote, understood bool, err error) {
	file, err := os.Open(filepath.Join(f.Path, name))
	if err != nil {
		return markdownNote{}, false, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return markdownNote{}, false, err
	}
	text, err := textio.ReadAll(file, maxItemBytes)
	if err != nil {
		return markdownNote{}, false, fmt.Errorf("it %w", err)
	}

	title := strings.TrimSuffix(info.Name(), filepath.Ext(name))
	n, understood = parseMarkdown(title, text, f.Location)
	if n.Created.IsZero() {
		n.Created = info.ModTime()
	}
	return n, understood, nil
}

// Exported counts the files of an export to a folder.
type Exported struct{ Written, Present int }

// Export writes the owner's notes, out of the JSON Lines that export gives, one to a file.
// It replaces no file: if some hold other text, it writes the rest and then fails.
func (f Folder) Export(export func(io.Writer) error) (Exported, error) {
	if err := os.MkdirAll(f.Path, 0o700); err != nil {
		return Exported{}, err
	}
	earlier, err := f.exportedFiles()
	if err != nil {
		return Exported{}, err
	}
	lines, writer := io.Pipe()
	defer lines.Close()
	go func() { writer.CloseWithError(export(writer)) }()

	var count Exported
	var taken []string
	decoder := json.NewDecoder(lines)
	for {
		n, err := nextOwnNote(decoder)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return count, err
		}

		path := filepath.Join(f.Path, cmp.Or(earlier[n.UID], n.fileName()))
		text := n.markdown()
		err = writeNew(path, text)
		switch {
		case err == nil:
			count.Written++
		case !errors.Is(err, fs.ErrExist):
			return count, err
		case holds(path, text):
			count.Present++
		default:
			taken = append(taken, path)
		}
	}
	if len(taken) > 0 {
		return count, fmt.Errorf("wrote %d, but not the %d whose files exist with other text; "+
			"move these, or export to an empty folder:\n%s", count.Written, len(taken), strings.Join(taken, "\n"))
	}
	return count, nil
}

// exportedFiles returns the names of the files that earlier exports wrote, by uid. A note keeps
// its file when its first words change, or the folder would hold its old text beside the new.
func (f Folder) exportedFiles() (map[string]string, error) {
	entries, err := os.ReadDir(f.Path)
	names := map[string]string{}
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == ".md" {
			text, _ := textio.ReadFile(filepath.Join(f.Path, entry.Name()), maxItemBytes) // if it fails, this is no export
			_, properties, _, _ := splitFrontMatter(text)
			if uid, ok := properties[uidKey].(string); ok {
				names[uid] = entry.Name()
			}
		}
	}
	return names, err
}

// nextOwnNote skips the lines of other types, and those of members.
func nextOwnNote(decoder *json.Decoder) (markdownNote, error) {
	for {
		var line json.RawMessage
		if err := decoder.Decode(&line); err != nil {
			return markdownNote{}, err
		}
		var n markdownNote
		if err := json.Unmarshal(line, &n.Line); err != nil {
			return markdownNote{}, err
		}
		if n.Type == noteType && n.Owner == "" {
			err := json.Unmarshal(line, &n)
			return n, err
		}
	}
}

// fileName is the id and the first words, with only characters that every system allows.
func (n markdownNote) fileName() string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(n.Content), "\n")
	words := strings.FieldsFunc(firstLine, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	name := fmt.Sprintf("%d %.*s", n.ID, maxNameLength, strings.Join(words, " "))
	return strings.TrimSpace(name) + ".md"
}

// writeNew fails with [fs.ErrExist] if anything has that path. It leaves no half-written file.
func writeNew(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func holds(path, text string) bool {
	current, err := textio.ReadFile(path, maxItemBytes)
	return err == nil && current == text
}
