package records

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
)

// The limits of a note's tags.
const (
	MaxTags      = 50
	MaxTagLength = 100 // characters
)

const (
	noteType = "note"
	// uidKey is the property that marks a file as an export, whose text is a note's as it stands.
	uidKey = "miniclaw_uid"
)

var (
	frontMatterPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)\A---[ \t]*\r?\n(.*?\n)??---[ \t]*(?:\r?\n|\z)`)
	})
	// A tag follows a space, and is not a number, such as that of an issue.
	hashtagPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[\s\p{Zs}])#(\p{N}*[\p{L}_][\p{L}\p{M}\p{N}_/-]*)`)
	})
)

// A markdownNote is a note's line in an export, on its way from or to a Markdown file.
type markdownNote struct {
	Line
	ID      int64     `json:"id,omitempty"`
	UID     string    `json:"uid"`
	Content string    `json:"content"`
	Tags    []string  `json:"tags,omitempty"`
	Created time.Time `json:"created,omitzero"`
	Updated time.Time `json:"updated,omitzero"`
}

// markdown returns the note as a file that parseMarkdown reads back unchanged.
func (n markdownNote) markdown() string {
	asYAML := func(value any) []byte {
		encoded, _ := exactjson.Marshal(value) // strings always encode, and JSON is YAML
		return encoded
	}
	text := fmt.Sprintf("---\n%s: %s\ncreated: %s\n", uidKey, asYAML(n.UID), n.Created.Format(time.RFC3339Nano))
	if !n.Updated.IsZero() {
		text += fmt.Sprintf("updated: %s\n", n.Updated.Format(time.RFC3339Nano))
	}
	if len(n.Tags) > 0 {
		text += fmt.Sprintf("tags: %s\n", asYAML(n.Tags))
	}
	return text + "---\n" + n.Content
}

// parseMarkdown makes a note of a file's text. Title is the file's name, without its ending.
// Front matter that is not a YAML mapping stays part of the text, and understood is then false.
func parseMarkdown(title, text string, location *time.Location) (n markdownNote, understood bool) {
	if !strings.Contains(text, "\n") { // its lines, if it has several, end as on the classic Mac OS
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	frontMatter, properties, body, understood := splitFrontMatter(text)
	n = markdownNote{Line: Line{Type: noteType}, Tags: tagsOf(properties["tags"])}
	n.Created = timeOf(properties["created"], location)
	n.Updated = timeOf(properties["updated"], location)

	if uid, ok := properties[uidKey].(string); ok {
		n.UID = uid
		n.Content = body
	} else {
		body = strings.Trim(strings.ReplaceAll(body, "\r\n", "\n"), "\n")
		n.Tags = withHashtags(n.Tags, body)
		n.Content = body
		if !strings.HasPrefix(body, "# ") {
			n.Content = strings.TrimSpace("# " + title + "\n\n" + body)
		}
	}

	// A note has no field for other properties, so they are kept in its text.
	maps.DeleteFunc(properties, func(key string, _ any) bool {
		return key == uidKey || key == "tags" || key == "created" && !n.Created.IsZero() ||
			key == "updated" && !n.Updated.IsZero()
	})
	if len(properties) > 0 {
		n.Content += "\n\n```yaml\n" + frontMatter + "```"
	}

	if n.UID == "" {
		sum := n.textSum()
		n.UID = fmt.Sprintf("md%x", sum[:12])
	}
	return n, understood
}

// textSum is the same however accents are encoded, which a copy to macOS may change in a file's name.
func (n markdownNote) textSum() [sha256.Size]byte {
	return sha256.Sum256([]byte(norm.NFC.String(n.Content)))
}

func splitFrontMatter(text string) (frontMatter string, properties map[string]any, body string, ok bool) {
	match := frontMatterPattern().FindStringSubmatch(text)
	if match == nil {
		return "", nil, text, true
	}
	frontMatter = strings.ReplaceAll(match[1], "\r\n", "\n")
	body = text[len(match[0]):]
	if strings.TrimSpace(frontMatter) == "" {
		return "", nil, body, true
	}

	encoded, err := yamlfile.ToJSON("front matter", frontMatter)
	if err != nil {
		return "", nil, text, false
	}
	decoder := json.NewDecoder(strings.NewReader(string(encoded)))
	decoder.UseNumber()
	if decoder.Decode(&properties) != nil {
		return "", nil, text, false
	}
	return frontMatter, properties, body, true
}

// tagsOf reads a list of tags, or one text with commas or, lacking those, spaces between them.
func tagsOf(property any) []string {
	var given []string
	switch value := property.(type) {
	case nil:
	case []any:
		for _, tag := range value {
			if tag != nil {
				given = append(given, fmt.Sprint(tag))
			}
		}
	default:
		text := fmt.Sprint(value)
		given = []string{text} // the note's import splits it at commas
		if !strings.ContainsFunc(text, isComma) {
			given = strings.Fields(text)
		}
	}
	return given
}

// withHashtags adds the #tags of a text that are outside code. Those that a note
// has no room for, as in a clipped post, are only part of its text.
func withHashtags(tags []string, text string) []string {
	room := MaxTags
	for _, tag := range tags { // the note's import splits each at commas
		room -= len(strings.FieldsFunc(tag, isComma))
	}
	for _, match := range hashtagPattern().FindAllStringSubmatch(withoutCode(text), -1) {
		tag := match[1]
		if room > 0 && utf8.RuneCountInString(tag) <= MaxTagLength && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
			room--
		}
	}
	return tags
}

func isComma(r rune) bool { return strings.ContainsRune(",，、", r) }

// timeOf returns the zero time for a property that is no ISO 8601 date or time.
func timeOf(property any, location *time.Location) time.Time {
	text, _ := property.(string)
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, text, location); err == nil {
			return t
		}
	}
	return time.Time{}
}
