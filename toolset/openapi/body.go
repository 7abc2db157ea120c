package openapi

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
)

const (
	jsonType   = "application/json"
	binaryType = "application/octet-stream"
	fileHint   = "The path of a file to send."
)

// A requestBody is the one form of an operation's body that its tool sends.
type requestBody struct {
	mediaType   string
	schema      *inlined
	encoding    value // the styles of a form's fields
	description string
	required    bool
}

func (d *description) addBody(op *operation, e *endpoint, declared []value) error {
	var b *requestBody
	var err error
	if d.isSwagger {
		b, err = d.swaggerBody(op, e, declared)
	} else {
		b, err = d.requestBody(e)
	}
	if err != nil || b == nil {
		return err
	}

	op.MediaType = b.mediaType
	op.NeedsBody = b.required
	mediaType := httpcall.MediaType(b.mediaType)
	root := b.schema.Schema
	isStructured := httpcall.IsJSON(mediaType) || mediaType == httpcall.Form || mediaType == httpcall.Multipart

	switch {
	case httpcall.IsXML(mediaType) && len(root.Properties) > 0:
		op.XML = b.schema.xmlShape(root, cmp.Or(b.schema.name, "request"))
		b.addFields(op)
	case isStructured && len(root.Properties) > 0:
		b.addFields(op)
	case isStructured:
		b.addWhole(op, root)
	case strings.HasPrefix(mediaType, "multipart/"):
		return errors.New("its body is " + mediaType + ", which cannot be sent")
	case root.Format != "binary" && (root.Type != "" || isText(mediaType)):
		b.addWhole(op, &jsonschema.Schema{Type: "string", Description: "The text to send, as " + mediaType + "."})
	default:
		b.addWhole(op, fileSchema("")).IsFile = true
	}
	return nil
}

func isText(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || httpcall.IsXML(mediaType) || strings.HasSuffix(mediaType, "yaml")
}

func fileSchema(description string) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "string", Format: "path", Description: strings.TrimSpace(fileHint + " " + description)}
}

// requestBody returns nil if the operation has none.
func (d *description) requestBody(e *endpoint) (*requestBody, error) {
	written, err := d.resolve(e.node.at("requestBody").value())
	if err != nil {
		return nil, err
	}

	var best *requestBody
	for _, member := range written.get("content").members() {
		content := value{member.Value}
		schema, err := d.inline(content.get("schema"))
		if err != nil {
			return nil, err
		}
		b := &requestBody{
			mediaType: member.Key, schema: schema, encoding: content.get("encoding"),
			description: written.get("description").text(), required: written.get("required").isTrue(),
		}
		if best == nil || b.preference() < best.preference() {
			best = b
		}
	}
	if best != nil {
		best.settleWildcard()
	}
	return best, nil
}

// preference is lower for the forms that lose least, and that a model writes best.
func (b *requestBody) preference() int {
	mediaType := httpcall.MediaType(b.mediaType)
	return slices.Index([]bool{
		mediaType == httpcall.Multipart && b.hasFiles(),
		mediaType == jsonType,
		mediaType == "application/merge-patch+json",
		httpcall.IsJSON(mediaType),
		mediaType == "*/*",
		mediaType == httpcall.Form,
		mediaType == httpcall.Multipart,
		isText(mediaType),
		true,
	}, true)
}

// settleWildcard chooses a type for one such as */*, which no request may have.
func (b *requestBody) settleWildcard() {
	switch {
	case !strings.Contains(b.mediaType, "*"):
	case strings.HasPrefix(b.mediaType, "text/"):
		b.mediaType = "text/plain"
	case b.schema.Format == "binary", b.mediaType != "*/*" && !strings.HasPrefix(b.mediaType, "application/"):
		b.mediaType = binaryType
	default:
		b.mediaType = jsonType
	}
}

func (b *requestBody) hasFiles() bool {
	for _, property := range b.schema.Properties {
		if asFile(property) != nil {
			return true
		}
	}
	return false
}

// asFile returns the schema of a path, or of a list of them, in place of one of content. For any other it returns nil.
func asFile(s *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case s.Format == "binary":
		return fileSchema(s.Description)
	case s.Items != nil && s.Items.Format == "binary":
		return &jsonschema.Schema{Type: "array", Items: fileSchema(""), Description: s.Description}
	}
	for _, variant := range s.AnyOf {
		if file := asFile(variant); file != nil {
			return file
		}
	}
	return nil
}

// swaggerBody returns the parameter that is the body. If a form's fields are declared instead, it adds those to op.
func (d *description) swaggerBody(op *operation, e *endpoint, declared []value) (*requestBody, error) {
	consumes := e.node.at("consumes").value().texts()
	if consumes == nil {
		consumes = d.root.at("consumes").value().texts()
	}

	for _, v := range declared {
		switch v.get("in").text() {
		case "formData":
			if err := d.addSwaggerField(op, v, consumes); err != nil {
				return nil, err
			}
		case "body":
			return d.swaggerBodyParam(v, consumes)
		}
	}
	return nil, nil
}

func (d *description) swaggerBodyParam(v value, consumes []string) (*requestBody, error) {
	schema, err := d.inline(v.get("schema"))
	if err != nil {
		return nil, err
	}

	// Generators seldom mark a body as required, even where its fields are.
	required := v.get("required").isTrue() || len(schema.Properties) > 0
	best := requestBody{mediaType: jsonType, schema: schema, description: v.get("description").text(), required: required}
	for i, mediaType := range consumes {
		b := best
		b.mediaType = mediaType
		if i == 0 || b.preference() < best.preference() {
			best = b
		}
	}
	best.settleWildcard()
	return &best, nil
}

func (d *description) addSwaggerField(op *operation, v value, consumes []string) error {
	p, err := d.newParam(v)
	if err != nil {
		return err
	}
	p.In = inField
	if file := asFile(p.Schema); file != nil {
		p.Schema = file
		p.IsFile = true
	}
	op.add(p)

	wantsMultipart := slices.Contains(consumes, httpcall.Multipart) && !slices.Contains(consumes, httpcall.Form)
	if p.IsFile || wantsMultipart {
		op.MediaType = httpcall.Multipart
	}
	op.MediaType = cmp.Or(op.MediaType, httpcall.Form)
	return nil
}

// addFields makes an argument of each field of the body.
func (b *requestBody) addFields(op *operation) {
	root := b.schema.Schema
	op.TakesOthers = root.AdditionalProperties != nil
	mediaType := httpcall.MediaType(b.mediaType)

	for _, name := range root.PropertyOrder {
		p := &param{Name: name, In: inField, Schema: root.Properties[name]}
		p.Required = b.required && slices.Contains(root.Required, name)
		if file := asFile(p.Schema); file != nil && mediaType == httpcall.Multipart {
			p.Schema = file
			p.IsFile = true
		}
		if mediaType == httpcall.Form {
			p.setStyle(b.encoding.get(name))
		}
		op.add(p)
	}
}

// addWhole makes one argument of a body that has no fields of its own, such as a list.
func (b *requestBody) addWhole(op *operation, schema *jsonschema.Schema) *param {
	schema.Description = strings.TrimSpace(schema.Description + " " + shorten(b.description))
	p := &param{Name: "body", In: inWhole, Schema: schema, Required: b.required}
	op.add(p)
	return p
}
