package office

import (
	"cmp"
	"context"
	"io"
	"strings"
)

// A Presentation is a PPTX file.
type Presentation struct {
	*archive
	slides []string // parts, in the order of the show
}

// OpenPresentation opens a file whose kind is [PowerPoint].
func OpenPresentation(ctx context.Context, src io.ReaderAt, size int64) (*Presentation, error) {
	a, err := openArchive(ctx, src, size)
	if err != nil {
		return nil, err
	}
	p := &Presentation{archive: a}
	links := a.relations(ctx, a.main)
	for _, slide := range a.tree(ctx, a.main).child("sldIdLst").all("sldId") {
		p.slides = append(p.slides, links.byID[slide.relationID()].part)
	}
	return p, a.err
}

// Len returns the number of slides.
func (p *Presentation) Len() int { return len(p.slides) }

// Name returns "": a slide's title is part of its text.
func (p *Presentation) Name(int) string { return "" }

// Text returns slide i, counted from 0, with its speaker notes and comments.
func (p *Presentation) Text(ctx context.Context, i, _ int) (string, error) {
	p.startPage()
	p.require(p.slides[i])
	c := p.canvas(ctx, p.slides[i])
	slide := p.tree(ctx, p.slides[i])

	var blocks []string
	if slide.attr("show") != "" && !slide.flag("show") {
		blocks = append(blocks, "[This slide is hidden.]")
	}
	blocks = append(blocks, c.shapes(ctx, slide)...)
	blocks = append(blocks, p.notes(ctx, c.links.ofType("notesSlide")))
	for comment := range p.elements(ctx, c.links.ofType("comments"), "cm") {
		text := cmp.Or(comment.child("text").content(), c.paragraphs(comment, false))
		blocks = append(blocks, labelled("Comment", text))
	}
	return join(blocks, "\n\n"), p.err
}

func (p *Presentation) notes(ctx context.Context, part string) string {
	if part == "" {
		return ""
	}
	c := p.canvas(ctx, part)
	var texts []string
	for shape := range p.elements(ctx, part, "sp") {
		if kind := shape.first("ph").attr("type"); kind == "body" || kind == "" {
			texts = append(texts, c.paragraphs(shape, false))
		}
	}
	text := strings.TrimSpace(join(texts, "\n"))
	if text == "" {
		return ""
	}
	return "Speaker notes: " + text
}
