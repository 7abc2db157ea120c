package miniclaw

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/internal/lib/clip"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

const (
	// maxWholeResult takes the place of MaxResult for a caller that sets [Request.Whole].
	maxWholeResult = 16_000_000
	// keptOfCut leaves room for the notice in a result that is cut.
	keptOfCut = MaxResult - 200
	// maxImageBytes is for all images of a result. In base64 it is the 5 MB that model providers take.
	maxImageBytes = 3_750_000
	// maxLinkBytes is for all links of a result.
	maxLinkBytes = 20_000
)

// sealed returns r as it may leave the gate: masked first, so that no cut
// leaves half a secret, and then capped.
func (r Result) sealed(secrets *Secrets, whole bool) Result {
	if r.Outcome != OK {
		r.Text = secrets.Mask(r.Text)
		return r.capText().capImages()
	}
	r.Text = secrets.MaskResult(r.Text)
	r = r.sealLinks(secrets)
	var err error
	r.Structured, err = secrets.maskJSON(r.Structured)
	if err == nil && !whole && utf8.RuneCount(r.Structured) > MaxResult {
		r.Structured, err = shrink(r.Structured)
		r.Partial = true
	}
	if err != nil {
		return *failure(Failed, "the tool's structured result is not JSON: %w", err)
	}
	if r.Text == "" {
		r.Text = string(r.Structured)
	}
	if !whole {
		return r.capText().capImages()
	}
	if size := max(utf8.RuneCountInString(r.Text), utf8.RuneCount(r.Structured)); size > maxWholeResult {
		return *failure(Failed, "the tool ran, but its result has %d characters and the limit is %d", size, maxWholeResult)
	}
	return r.capImages()
}

// sealLinks masks the links, and leaves out those that do not fit.
func (r Result) sealLinks(secrets *Secrets) Result {
	var kept []Link
	room := maxLinkBytes
	for _, link := range r.Links {
		for _, field := range []*string{&link.URI, &link.Name, &link.Description, &link.MIMEType} {
			*field = secrets.MaskResult(*field)
			room -= len(*field)
		}
		if room < 0 { // the text still names them, or says that it is cut
			break
		}
		kept = append(kept, link)
	}
	r.Links = kept
	return r
}

func (r Result) capText() Result {
	if total := utf8.RuneCountInString(r.Text); total > MaxResult {
		r.Text = clip.Text(r.Text, keptOfCut) + "\n[" + cutNotice(total) + "]"
		r.Partial = true
	}
	return r
}

// capImages leaves out the images that do not fit, since half an image is none.
func (r Result) capImages() Result {
	var kept []Image
	room := maxImageBytes
	for _, image := range r.Images {
		if len(image.Data) <= room {
			kept = append(kept, image)
			room -= len(image.Data)
		}
	}
	if dropped := len(r.Images) - len(kept); dropped > 0 {
		notice := fmt.Sprintf("[cut: %d of %d images are left out, since a result holds at most %.2f MB of them; "+
			"ask for fewer or smaller ones]", dropped, len(r.Images), maxImageBytes/1e6)
		r.Text = strings.TrimPrefix(r.Text+"\n"+notice, "\n")
		r.Images, r.Partial = kept, true
	}
	return r
}

func cutNotice(total int) string {
	return fmt.Sprintf("cut: the whole result has %d characters, and only about the first %d fit; "+
		"ask for less, or for the next part", total, keptOfCut)
}

// shrink cuts an object to the cap but keeps its shape, since clients check it
// against the tool's schema. It decodes only what it keeps.
func shrink(data json.RawMessage) (json.RawMessage, error) {
	fitted, err := exactjson.Fit(data, keptOfCut)
	if err != nil {
		return nil, err
	}
	var object map[string]json.RawMessage
	if exactjson.Size(fitted) > keptOfCut || json.Unmarshal(fitted, &object) != nil || object == nil {
		object = map[string]json.RawMessage{}
	}
	object["truncated"], _ = exactjson.Marshal(cutNotice(exactjson.Size(data))) // a string always encodes
	return exactjson.Marshal(object)
}
