package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

// maxDescription is in characters.
const maxDescription = 1000

// The places of a parameter, beside a header and a cookie.
const (
	inPath   = "path"
	inQuery  = "query"
	inField  = "body"  // one field of the body
	inWhole  = "whole" // all of the body
	inHeader = "header"
	inCookie = "cookie"
)

// An operation is all that a tool needs of the description. The index keeps it as JSON.
type operation struct {
	Method, Path string
	Server       string `json:",omitempty"` // its own, if it has one
	Description  string
	Params       []*param `json:",omitempty"`

	MediaType   string    `json:",omitempty"` // of its body, if it has one
	NeedsBody   bool      `json:",omitempty"` // even if no field is given
	TakesOthers bool      `json:",omitempty"` // its body may have fields that it does not name
	XML         *xmlShape `json:",omitempty"`
}

// A param is one argument of a tool, and its place in the request.
type param struct {
	Arg      string // the argument's name
	Name     string // in the request
	In       string
	Schema   *jsonschema.Schema
	Required bool `json:",omitempty"`

	Style        string `json:",omitempty"` // as OpenAPI 3 names it, or styleJSON
	Explode      bool   `json:",omitempty"`
	MultiSegment bool   `json:",omitempty"` // in a path, it may hold slashes
	IsFile       bool   `json:",omitempty"` // it names a file to send, or several
}

func effectOf(method string) miniclaw.Effect {
	if method == http.MethodGet || method == http.MethodHead {
		return miniclaw.Read
	}
	return miniclaw.Irreversible
}

func (op *operation) effect() miniclaw.Effect { return effectOf(op.Method) }

func (op *operation) inputSchema() *jsonschema.Schema {
	input := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	if op.TakesOthers {
		input.AdditionalProperties = &jsonschema.Schema{}
	}
	for _, p := range op.Params {
		input.Properties[p.Arg] = p.Schema
		input.PropertyOrder = append(input.PropertyOrder, p.Arg)
		if p.Required {
			input.Required = append(input.Required, p.Arg)
		}
	}
	return input
}

// add gives p an argument of its own name or, if that is taken, of its place and name.
func (op *operation) add(p *param) {
	isTaken := func(name string) bool {
		return slices.ContainsFunc(op.Params, func(other *param) bool { return other.Arg == name })
	}
	p.Arg = p.Name
	for isTaken(p.Arg) {
		place := p.In
		if place == inWhole {
			place = "request"
		}
		p.Arg = place + "_" + p.Arg
	}
	op.Params = append(op.Params, p)
}

// reservedHeaders are set by the config or by the request itself, whatever a description says.
var reservedHeaders = []string{"authorization", "accept", "content-type", "content-length", "cookie", "host"}

// compileOperation leaves out the fixed parameters, which are the config's to give.
func (d *description) compileOperation(e *endpoint, fixed []string) (*operation, error) {
	if !strings.HasPrefix(e.path, "/") {
		return nil, errors.New("its path does not begin with /")
	}
	route, _, _ := strings.Cut(e.path, "#") // some add a fragment, to have one path twice
	op := &operation{
		Method:      e.method,
		Path:        route,
		Server:      cmp.Or(firstServer(e.node.at("servers").value()), firstServer(e.item.at("servers").value())),
		Description: describe(e),
	}

	declared, err := d.parameters(e)
	if err != nil {
		return nil, err
	}
	if err := d.addPathParams(op, declared); err != nil {
		return nil, err
	}
	for _, v := range declared {
		in, name := v.get("in").text(), v.get("name").text()
		isReserved := in == inHeader && slices.Contains(reservedHeaders, strings.ToLower(name))
		if in != inQuery && in != inHeader && in != inCookie || isReserved || slices.Contains(fixed, paramKey(in, name)) {
			continue
		}
		p, err := d.newParam(v)
		if err != nil {
			return nil, err
		}
		op.add(p)
	}

	if op.effect() == miniclaw.Read { // Stripe declares a body for every GET
		return op, nil
	}
	return op, d.addBody(op, e, declared)
}

func describe(e *endpoint) string {
	summary := strings.TrimSpace(e.node.at("summary").value().text())
	details := strings.TrimSpace(e.node.at("description").value().text())
	if strings.HasPrefix(details, summary) {
		summary = ""
	}

	text := cmp.Or(strings.TrimSpace(summary+"\n"+details), e.method+" "+e.path)
	if e.node.at("deprecated").value().isTrue() {
		text = "Deprecated. " + text
	}
	return results.Clip(text, maxDescription)
}

// parameters returns those of the path and of the operation, whose own replace the path's.
func (d *description) parameters(e *endpoint) (all []value, err error) {
	const maxParameters = 1000
	both := slices.Concat(e.item.at("parameters").value().list(), e.node.at("parameters").value().list())
	if len(both) > maxParameters {
		return nil, fmt.Errorf("it has more than the limit of %d parameters", maxParameters)
	}
	for _, written := range both {
		v, err := d.resolve(written)
		if err != nil {
			return nil, err
		}
		if v.get("in").text() == "" || v.get("name").text() == "" {
			return nil, errors.New("one of its parameters lacks `name` or `in`")
		}

		if i := indexOfParam(all, v.get("in").text(), v.get("name").text()); i >= 0 {
			all[i] = v
		} else {
			all = append(all, v)
		}
	}
	return all, nil
}

func indexOfParam(params []value, in, name string) int {
	return slices.IndexFunc(params, func(v value) bool { return v.get("in").text() == in && v.get("name").text() == name })
}

// addPathParams adds a parameter for each {name} in the path, declared or not.
func (d *description) addPathParams(op *operation, declared []value) error {
	for _, part := range strings.Split(op.Path, "{")[1:] {
		name, _, isClosed := strings.Cut(part, "}")
		if !isClosed || name == "" {
			return fmt.Errorf("its path, %s, has a { without a name", op.Path)
		}
		if op.find(inPath, name) != nil {
			continue
		}

		p := &param{Name: name, In: inPath, Schema: &jsonschema.Schema{Type: "string"}}
		if i := indexOfParam(declared, inPath, name); i >= 0 {
			var err error
			p, err = d.newParam(declared[i])
			if err != nil {
				return err
			}
		}
		p.Required = true
		op.add(p)
	}
	return nil
}

func (op *operation) find(in, name string) *param {
	for _, p := range op.Params {
		if p.In == in && p.Name == name {
			return p
		}
	}
	return nil
}

// swaggerStyles are the styles that Swagger's collectionFormat stands for.
var swaggerStyles = map[string]string{"ssv": styleSpaces, "pipes": stylePipes, "tsv": styleTabs}

func (d *description) newParam(v value) (*param, error) {
	p := &param{
		Name:         v.get("name").text(),
		In:           v.get("in").text(),
		Required:     v.get("required").isTrue(),
		MultiSegment: v.get("x-multi-segment").isTrue(),
	}

	written := v.get("schema")
	switch content := v.get("content").members(); {
	case d.isSwagger:
		written = v // which holds the keywords itself
		format := v.get("collectionFormat").text()
		p.Style = swaggerStyles[format]
		p.Explode = format == "multi"
	case len(content) > 0:
		written = value{content[0].Value}.get("schema")
		p.Style = styleJSON
	default:
		p.setStyle(v)
	}

	schema, err := d.inline(written)
	if err != nil {
		return nil, err
	}
	p.Schema = schema.Schema
	if !d.isSwagger && v.get("description").exists() {
		p.Schema.Description = withDefault(v.get("description").text(), written)
	}
	return p, nil
}

// setStyle reads the style and explode of a parameter, or of a form's field.
func (p *param) setStyle(v value) {
	p.Style = v.get("style").text()
	isForm := p.Style == "form" || p.Style == "" && p.In != inPath && p.In != inHeader
	p.Explode = v.get("explode").isTrue() || isForm && !v.get("explode").exists()
}
