package office

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDepth        = 256
	maxElementBytes = 64 << 20  // of XML that is held at once: a table, a slide, a row
	maxElementNodes = 2_000_000 // likewise
)

var (
	errTooDeep  = fmt.Errorf("it is nested deeper than the limit of %d", maxDepth)
	errTooLarge = fmt.Errorf("one table, slide or row is larger than the limit of %d MB or %d elements",
		maxElementBytes>>20, maxElementNodes)
)

// A node is an XML element, named without its prefix. The methods of a nil node find nothing.
type node struct {
	name     string
	attrs    []xml.Attr
	children []*node
	text     string
}

// tree returns the root of a part, or nil.
func (a *archive) tree(ctx context.Context, part string) *node {
	for root := range a.elements(ctx, part) {
		return root
	}
	return nil
}

// elements yields the outermost elements of a part that have one of the names, or with no names its root.
// Only one is in memory at a time.
func (a *archive) elements(ctx context.Context, part string, names ...string) iter.Seq[*node] {
	return func(yield func(*node) bool) {
		content := a.open(part)
		if content == nil {
			return
		}
		defer content.Close()

		p := newParser(ctx, content)
		for a.err == nil {
			n, err := p.next(names)
			if err != nil {
				a.fail(err)
			}
			if n == nil || !yield(n) {
				return
			}
		}
	}
}

// A parser builds nodes from one part.
type parser struct {
	ctx     context.Context
	content io.Reader
	decoder *xml.Decoder
	depth   int
	bytes   int // read since the last element was handed out
}

func newParser(ctx context.Context, content io.Reader) *parser {
	p := &parser{ctx: ctx, content: transform.NewReader(content, unicode.BOMOverride(transform.Nop))}
	p.decoder = xml.NewDecoder(p)
	p.decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // the BOM has told
	return p
}

// Read feeds the decoder, and stops it at the deadline or within an element that is too large.
func (p *parser) Read(buffer []byte) (int, error) {
	if p.bytes > maxElementBytes {
		return 0, errTooLarge
	}
	if err := p.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := p.content.Read(buffer)
	p.bytes += n
	return n, err
}

// next returns the next element that has one of the names, or nil at the end.
func (p *parser) next(names []string) (*node, error) {
	p.bytes = 0
	var open []*node
	for count := 0; count <= maxElementNodes; {
		token, err := p.decoder.RawToken()
		switch {
		case errors.Is(err, io.EOF) && p.depth == 0:
			return nil, nil
		case errors.Is(err, errTooLarge):
			return nil, err
		case err != nil:
			return nil, fmt.Errorf("it is damaged (%w)", err)
		}

		switch token := token.(type) {
		case xml.StartElement:
			p.depth++
			if p.depth > maxDepth {
				return nil, errTooDeep
			}
			if len(open) > 0 || len(names) == 0 || slices.Contains(names, token.Name.Local) {
				open = append(open, &node{name: token.Name.Local, attrs: token.Attr})
				count++
			}
		case xml.CharData:
			if len(open) > 0 && len(open[len(open)-1].children) == 0 {
				open[len(open)-1].text += string(token)
			}
		case xml.EndElement:
			p.depth--
			if len(open) == 1 {
				return open[0], nil
			}
			if len(open) > 1 {
				parent := open[len(open)-2]
				parent.children = append(parent.children, open[len(open)-1])
				open = open[:len(open)-1]
			}
		}
	}
	return nil, errTooLarge
}

func (n *node) attr(name string) string {
	if n == nil {
		return ""
	}
	for _, a := range n.attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// relationID returns r:id, which some elements have beside a plain id.
func (n *node) relationID() string {
	if n == nil {
		return ""
	}
	for _, a := range n.attrs {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

// number returns an attribute that is a whole number, or 0.
func (n *node) number(name string) int {
	value, _ := strconv.Atoi(n.attr(name))
	return value
}

// flag returns an attribute that is a boolean.
func (n *node) flag(name string) bool { return n.attr(name) == "1" || n.attr(name) == "true" }

// child follows a path of names, taking the first child that has each.
func (n *node) child(path ...string) *node {
	if n == nil || len(path) == 0 {
		return n
	}
	for _, c := range n.children {
		if c.name == path[0] {
			return c.child(path[1:]...)
		}
	}
	return nil
}

// value returns the val attribute at the end of a path.
func (n *node) value(path ...string) string { return n.child(path...).attr("val") }

func (n *node) content() string {
	if n == nil {
		return ""
	}
	return n.text
}

// all returns the outermost descendants that have one of the names.
func (n *node) all(names ...string) []*node {
	var found []*node
	for _, c := range n.shown() {
		if slices.Contains(names, c.name) {
			found = append(found, c)
		} else {
			found = append(found, c.all(names...)...)
		}
	}
	return found
}

// first returns the first descendant that has a name.
func (n *node) first(name string) *node {
	for _, c := range n.shown() {
		if c.name == name {
			return c
		}
		if found := c.first(name); found != nil {
			return found
		}
	}
	return nil
}

// shown returns the children. Of several versions of the same content, it returns only the first.
func (n *node) shown() []*node {
	switch {
	case n == nil:
		return nil
	case n.name == "AlternateContent" && len(n.children) > 1:
		return n.children[:1]
	}
	return n.children
}

// plain returns the text of all the runs under n.
func (n *node) plain() string {
	var text strings.Builder
	for _, t := range n.all("t", "rPh") {
		if t.name == "t" { // rPh holds how Japanese text is pronounced
			text.WriteString(t.text)
		}
	}
	return text.String()
}
