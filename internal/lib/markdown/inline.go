package markdown

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	extension "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"
)

// inlineParser takes any text for one paragraph.
var inlineParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3),
			util.Prioritized[parser.InlineParser](emphasisParser{}, 4),
		),
	)
})

// maxInlineBytes is the most that is parsed at once, which bounds what unmatched brackets can cost.
const maxInlineBytes = 8 << 10

// parseInline returns the characters of a paragraph, a heading or a cell.
func (l *layout) parseInline(text string, look style) run {
	w := inlineWriter{Options: l.Options}
	for text != "" {
		part := firstPart(text)
		text = text[len(part):]

		words := strings.TrimRight(part, " \n")
		w.source = []byte(words)
		w.writeChildren(inlineParser().Parse(w.source), look)
		w.write(part[len(words):], look)
	}
	return w.text
}

// firstPart returns as much of text as is parsed at once. It ends after a line or a word if it can.
func firstPart(text string) string {
	if len(text) <= maxInlineBytes {
		return text
	}
	for _, separator := range []string{"\n", " "} {
		if i := strings.LastIndex(text[:maxInlineBytes], separator); i > maxInlineBytes/2 {
			return text[:i+1]
		}
	}
	end := maxInlineBytes
	for end > maxInlineBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// An inlineWriter turns goldmark's nodes into styled characters.
type inlineWriter struct {
	Options
	source []byte
	text   run
}

// write masks again, because an entity or an escape can spell what the source did not.
func (w *inlineWriter) write(text string, look style) {
	w.text = append(w.text, styled(strings.ReplaceAll(w.Mask(text), "\t", " "), look)...)
}

// mark keeps a marker whose meaning only a style could show.
func (w *inlineWriter) mark(marker string) {
	if w.Plain {
		w.write(marker, 0)
	}
}

func (w *inlineWriter) writeChildren(parent ast.Node, look style) {
	for child := range parent.Children() {
		w.writeNode(child, look)
	}
}

func (w *inlineWriter) writeNode(node ast.Node, look style) {
	switch node := node.(type) {
	case *ast.Text:
		w.write(node.Value.Value(w.source), look)
		if node.SoftLineBreak() || node.HardLineBreak() {
			w.write("\n", look)
		}
	case *ast.CodeSpan:
		w.mark("`")
		w.write(node.Value.Value(w.source), look|code)
		w.mark("`")
	case *ast.Emphasis:
		w.writeChildren(node, look|italic)
	case *ast.Strong:
		w.writeChildren(node, look|bold)
	case *extension.Strikethrough:
		w.mark("~~")
		w.writeChildren(node, look|struck)
		w.mark("~~")
	case *ast.AutoLink:
		w.write(node.Label.Value(w.source), look|underlined)
	case *ast.Link:
		w.writeLink(node, node.Destination.Value(w.source), node.Title.Value(w.source), look)
	case *ast.Image:
		w.writeLink(node, node.Destination.Value(w.source), node.Title.Value(w.source), look)
	default:
		w.writeChildren(node, look)
	}
}

// writeLink always shows the address, so that a label cannot hide where it leads.
func (w *inlineWriter) writeLink(link ast.Node, address, title string, look style) {
	start := len(w.text)
	w.writeChildren(link, look|underlined)

	target := strings.TrimSpace(address + " " + title)
	if target != "" && target != w.text[start:].String() {
		w.write(" ("+target+")", faint)
	}
}
