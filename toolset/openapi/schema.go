package openapi

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/toolset/internal/results"
)

// One of Kubernetes' bodies is 400 KB when all its references are followed. They are followed as
// deep as leaves maxParts schemas, and what lies deeper is passed on unchecked.
const (
	maxParts    = 150
	maxRefDepth = 6
	// maxFirstParts stops a body whose first level alone is huge.
	maxFirstParts = 3000

	// These bound a schema that is written out without references.
	maxNesting      = 100
	maxWrittenParts = 10_000

	maxParamDescription = 300 // characters
)

// An inlined is a schema of the description as a JSON Schema without references.
type inlined struct {
	*jsonschema.Schema
	name string                       // of its component, if it is one
	xml  map[*jsonschema.Schema]value // the xml keyword of each part
}

// inline keeps the keywords that help to write a value. The server judges the rest.
func (d *description) inline(written value) (*inlined, error) {
	var best *inlined
	for depth := 1; depth <= maxRefDepth; depth++ {
		in := &inliner{description: d, maxDepth: depth, xml: map[*jsonschema.Schema]value{}}
		schema := in.convert(written)
		if best != nil && in.parts > maxParts {
			break
		}
		if in.err != nil {
			return nil, in.err
		}

		best = &inlined{Schema: schema, xml: in.xml}
		if !in.wasCut {
			break
		}
	}
	if ref := written.ref(); ref != "" {
		best.name = path.Base(ref)
	}
	return best, nil
}

// An inliner converts one schema.
type inliner struct {
	*description
	maxDepth int
	xml      map[*jsonschema.Schema]value

	open    []string // the references that are being followed
	depth   int      // how many of them lie inside a property
	inside  bool     // a property is being converted
	parts   int
	nesting int
	wasCut  bool // by maxDepth
	err     error
}

func (in *inliner) convert(v value) *jsonschema.Schema {
	s := &jsonschema.Schema{}
	in.parts++
	if in.parts > maxWrittenParts {
		in.err = fmt.Errorf("one of its schemas has more than the limit of %d parts", maxWrittenParts)
		return s
	}
	if in.nesting == maxNesting {
		setType(s, v)
		return s
	}
	in.nesting++
	defer func() { in.nesting-- }()

	if v.ref() != "" {
		s = in.follow(v.ref())
	}
	if hints := v.get("xml"); hints.exists() {
		in.xml[s] = hints
	}

	setType(s, v)
	setLimits(s, v)
	if items := v.get("items"); items.members() != nil {
		s.Items = in.convert(items)
	}
	in.setProperties(s, v)
	for _, part := range v.get("allOf").list() {
		in.merge(s, in.convert(part))
	}
	in.setVariants(s, slices.Concat(v.get("oneOf").list(), v.get("anyOf").list()))

	// A field that only the server writes may be required in its replies.
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return s.Properties[name] == nil })
	s.Description = cmp.Or(withDefault(v.get("description").text(), v), s.Description)
	return s
}

// follow converts what a reference names, or gives only its type if it is too deep or contains itself.
func (in *inliner) follow(ref string) *jsonschema.Schema {
	node, err := in.lookUp(ref)
	if err != nil {
		in.err = err
		return &jsonschema.Schema{}
	}
	target := node.value()

	isCycle := slices.Contains(in.open, ref)
	hasParts := slices.ContainsFunc([]string{"properties", "allOf", "anyOf", "oneOf"}, func(keyword string) bool {
		return target.get(keyword).exists()
	})
	isTooDeep := hasParts && in.inside && in.depth+1 >= in.maxDepth
	if isCycle || isTooDeep || in.parts > maxFirstParts {
		in.wasCut = in.wasCut || !isCycle
		s := &jsonschema.Schema{Description: shorten(target.get("description").text())}
		setType(s, target)
		return s
	}

	defer func(depth int) {
		in.open = in.open[:len(in.open)-1]
		in.depth = depth
	}(in.depth)
	in.open = append(in.open, ref)
	if in.inside {
		in.depth++
	}
	return in.convert(target)
}

// setType reads the type, the format and the choices, with each version's way to allow null.
func setType(s *jsonschema.Schema, v value) {
	types := v.get("type").texts()
	if name, ok := v.get("type").data.(string); ok {
		types = []string{name}
	}
	if slices.Contains(types, "null") && len(types) > 1 || v.get("nullable").isTrue() || v.get("x-nullable").isTrue() {
		types = slices.DeleteFunc(types, func(name string) bool { return name == "null" })
		setNullable(s)
	}

	switch {
	case len(types) == 1:
		s.Type, s.Types = types[0], nil
	case len(types) > 1:
		s.Type, s.Types = "", types
	case s.Type == "" && s.Types == nil && v.get("properties").exists():
		s.Type = "object"
	}

	s.Format = cmp.Or(v.get("format").text(), s.Format)
	isContent := v.get("contentMediaType").exists() && !v.get("contentEncoding").exists()
	switch {
	case s.Type == "file", isContent && !strings.Contains(v.get("contentMediaType").text(), "json"):
		s.Type, s.Format = "string", "binary"
	case s.Format == "int-or-string": // Kubernetes' own
		s.Type, s.Types, s.Format = "", []string{"integer", "string"}, ""
	case s.Format == "path": // which is ours for a file to send
		s.Format = ""
	}
	setChoices(s, v)
}

func setNullable(s *jsonschema.Schema) { s.Extra = map[string]any{"nullable": true} }

func setChoices(s *jsonschema.Schema, v value) {
	choices := v.get("enum").list()
	if constant := v.get("const"); constant.exists() {
		choices = []value{constant}
	}
	if choices == nil || s.Type == "array" || s.Type == "object" { // some put the choices of the items on the list
		return
	}

	s.Enum = nil
	for _, choice := range choices {
		switch {
		case !choice.exists():
			setNullable(s)
		case s.Type == "string": // YAML has read 1 and true as other types
			s.Enum = append(s.Enum, choice.text())
		default:
			s.Enum = append(s.Enum, choice.data)
		}
	}
}

func setLimits(s *jsonschema.Schema, v value) {
	for keyword, limit := range map[string]**float64{
		"minimum": &s.Minimum, "maximum": &s.Maximum,
		"exclusiveMinimum": &s.ExclusiveMinimum, "exclusiveMaximum": &s.ExclusiveMaximum,
	} {
		n, err := strconv.ParseFloat(v.get(keyword).text(), 64)
		if err == nil && math.Abs(n) < 1<<53 { // else it is not exact
			*limit = &n
		}
	}
	for keyword, limit := range map[string]**int{
		"minLength": &s.MinLength, "maxLength": &s.MaxLength, "minItems": &s.MinItems, "maxItems": &s.MaxItems,
	} {
		if n, err := strconv.ParseInt(v.get(keyword).text(), 10, 32); err == nil {
			*limit = new(int(n))
		}
	}
}

func (in *inliner) setProperties(s *jsonschema.Schema, v value) {
	defer func(inside bool) { in.inside = inside }(in.inside)
	in.inside = true

	for _, member := range v.get("properties").members() {
		written := value{member.Value}
		target, _ := in.resolve(written) // convert reports any error
		if !written.get("readOnly").isTrue() && !target.get("readOnly").isTrue() {
			setProperty(s, member.Key, in.convert(written))
		}
	}
	s.Required = append(s.Required, v.get("required").texts()...)

	if others := v.get("additionalProperties"); others.isTrue() || others.members() != nil {
		s.AdditionalProperties = in.convert(others)
	}
}

func setProperty(s *jsonschema.Schema, name string, property *jsonschema.Schema) {
	if s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{}
	}
	if s.Properties[name] == nil {
		s.PropertyOrder = append(s.PropertyOrder, name)
	}
	s.Properties[name] = property
}

// merge adds one part of an allOf to s. Where both say something, s holds.
func (in *inliner) merge(s, part *jsonschema.Schema) {
	for _, name := range part.PropertyOrder {
		if s.Properties[name] == nil {
			setProperty(s, name, part.Properties[name])
		}
	}
	for _, name := range part.Required {
		if !slices.Contains(s.Required, name) {
			s.Required = append(s.Required, name)
		}
	}

	if s.Type == "" && s.Types == nil && s.AnyOf == nil {
		s.Type, s.Types, s.Enum = part.Type, part.Types, part.Enum
	}
	if part.Extra != nil {
		setNullable(s)
	}
	s.Format = cmp.Or(s.Format, part.Format)
	s.Description = cmp.Or(s.Description, part.Description)
	s.Items = cmp.Or(s.Items, part.Items)
	s.AdditionalProperties = cmp.Or(s.AdditionalProperties, part.AdditionalProperties)
	if hints, ok := in.xml[part]; ok && !in.xml[s].exists() {
		in.xml[s] = hints
	}
	in.addVariants(s, part.AnyOf)
}

func (in *inliner) setVariants(s *jsonschema.Schema, written []value) {
	var variants []*jsonschema.Schema
	for _, v := range written {
		if variant := in.convert(v); variant.Type == "null" {
			setNullable(s)
		} else {
			variants = append(variants, variant)
		}
	}

	if len(variants) == 1 {
		in.merge(s, variants[0])
		return
	}
	in.addVariants(s, variants)
}

// addVariants keeps the variants of a bare union. Beside properties of its own, s takes theirs as optional ones.
func (in *inliner) addVariants(s *jsonschema.Schema, variants []*jsonschema.Schema) {
	if len(s.Properties) == 0 {
		s.AnyOf = append(s.AnyOf, variants...)
		return
	}

	own := slices.Clone(s.PropertyOrder)
	for _, variant := range slices.Concat(s.AnyOf, variants) {
		for _, name := range variant.PropertyOrder {
			property := variant.Properties[name]
			if earlier := s.Properties[name]; earlier != nil {
				property = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{earlier, property}}
			}
			if !slices.Contains(own, name) {
				setProperty(s, name, property)
			}
		}
	}
	s.AnyOf = nil
}

// withDefault puts a schema's default in its description. As a keyword, the gate would
// fill it in, and an update would then reset each field that the call leaves out.
func withDefault(description string, schema value) string {
	description = shorten(description)
	if fallback := schema.get("default"); fallback.exists() {
		text, _ := exactjson.Marshal(fallback.data) // it was JSON
		description += " Default: " + results.Clip(string(text), 60)
	}
	return strings.TrimSpace(description)
}

func shorten(description string) string {
	return results.Clip(strings.Join(strings.Fields(description), " "), maxParamDescription)
}
