package openapi

import (
	"cmp"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/internal/httpcall"
)

// An xmlShape says how a value is written as XML.
type xmlShape struct {
	Key       string          `json:",omitempty"` // in its parent's object
	Name      string          // of the element, or with a leading mark of the attribute
	Namespace yamlfile.Member `json:",omitzero"`
	Fields    []*xmlShape     `json:",omitempty"`
	Items     *xmlShape       `json:",omitempty"`
	Wrapped   bool            `json:",omitempty"` // a list has an element of its own around its items
}

func (in *inlined) xmlShape(s *jsonschema.Schema, key string) *xmlShape {
	hints := in.xml[s]
	shape := &xmlShape{Key: key, Name: cmp.Or(hints.get("name").text(), key), Wrapped: hints.get("wrapped").isTrue()}
	declaration := httpcall.XMLAttributeMark + "xmlns"
	if prefix := hints.get("prefix").text(); prefix != "" {
		shape.Name = prefix + ":" + shape.Name
		declaration += ":" + prefix
	}
	if namespace := hints.get("namespace").text(); namespace != "" {
		shape.Namespace = yamlfile.Member{Key: declaration, Value: namespace}
	}
	if hints.get("attribute").isTrue() {
		shape.Name = httpcall.XMLAttributeMark + shape.Name
	}

	if s.Items != nil {
		shape.Items = in.xmlShape(s.Items, shape.Name)
	}
	for _, name := range s.PropertyOrder {
		shape.Fields = append(shape.Fields, in.xmlShape(s.Properties[name], name))
	}
	return shape
}

// member returns data under its name in XML, with its fields in the description's order.
func (x *xmlShape) member(data any) yamlfile.Member {
	if list, isList := data.([]any); isList && x.Items != nil {
		items := make([]any, len(list))
		for i, item := range list {
			items[i] = x.Items.member(item).Value
		}
		if x.Wrapped {
			return yamlfile.Member{Key: x.Name, Value: yamlfile.Object{{Key: x.Items.Name, Value: items}}}
		}
		return yamlfile.Member{Key: x.Items.Name, Value: items}
	}

	others, isObject := httpcall.Fields(data)
	if !isObject {
		return yamlfile.Member{Key: x.Name, Value: data}
	}
	var fields yamlfile.Object
	if x.Namespace.Key != "" {
		fields = append(fields, x.Namespace)
	}
	for _, shape := range x.Fields {
		if i := slices.IndexFunc(others, func(m yamlfile.Member) bool { return m.Key == shape.Key }); i >= 0 {
			fields = append(fields, shape.member(others[i].Value))
			others = slices.Delete(others, i, i+1)
		}
	}
	return yamlfile.Member{Key: x.Name, Value: append(fields, others...)}
}
