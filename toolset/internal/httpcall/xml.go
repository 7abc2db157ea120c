package httpcall

import (
	"encoding/xml"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/internal/argument"
)

// The keys of an object that are not elements.
const (
	XMLAttributeMark = "@"
	xmlTextKey       = "#text"
)

// EscapeXML escapes a value for an element's text, or for an attribute in either kind of quotes.
func EscapeXML(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a builder takes any write
	return escaped.String()
}

// xmlBody writes an object as XML. Each key is an element, which a list repeats.
func xmlBody(root yamlfile.Object) (*body, error) {
	if len(root) != 1 || len(argument.Items(root[0].Value)) != 1 {
		return nil, errors.New(`an XML body has one key, its root element, as in {order: {id: "{{id}}"}}`)
	}

	var text strings.Builder
	text.WriteString(xml.Header)
	if err := writeElements(&text, root[0].Key, root[0].Value); err != nil {
		return nil, err
	}
	return bytesBody([]byte(text.String())), nil
}

func writeElements(text *strings.Builder, name string, value any) error {
	if list, isList := value.([]any); isList {
		for _, item := range list {
			if err := writeElements(text, name, item); err != nil {
				return err
			}
		}
		return nil
	}

	fields, isObject := Fields(value)
	if !isObject {
		fields = yamlfile.Object{{Key: xmlTextKey, Value: value}}
	}
	if err := writeStartTag(text, name, fields); err != nil {
		return err
	}
	for _, field := range fields {
		switch {
		case field.Key == xmlTextKey:
			text.WriteString(EscapeXML(argument.Text(field.Value)))
		case !strings.HasPrefix(field.Key, XMLAttributeMark):
			if err := writeElements(text, field.Key, field.Value); err != nil {
				return err
			}
		}
	}
	text.WriteString("</" + name + ">")
	return nil
}

func writeStartTag(text *strings.Builder, name string, fields yamlfile.Object) error {
	if err := checkXMLName(name); err != nil {
		return err
	}

	text.WriteString("<" + name)
	for _, field := range fields {
		attribute, isAttribute := strings.CutPrefix(field.Key, XMLAttributeMark)
		if !isAttribute {
			continue
		}
		if err := checkXMLName(attribute); err != nil {
			return err
		}
		fmt.Fprintf(text, ` %s="%s"`, attribute, EscapeXML(argument.Text(field.Value)))
	}
	text.WriteString(">")
	return nil
}

// checkXMLName keeps a key from a call from being markup.
func checkXMLName(name string) error {
	isValid := name != ""
	for i, r := range name {
		mayFollow := unicode.IsDigit(r) || strings.ContainsRune("-.:", r)
		isValid = isValid && (unicode.IsLetter(r) || r == '_' || i > 0 && mayFollow)
	}
	if !isValid {
		return fmt.Errorf("%q cannot be a name in XML", name)
	}
	return nil
}
