package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/toolset/internal/argument"
)

// maxRefChain bounds references that lead only to further references.
const maxRefChain = 20

// A description is read only where it is needed. Most of one is about replies, which no tool's
// definition holds, and a fault in one part is no reason to refuse the others.
type description struct {
	root      *node
	isSwagger bool // version 2
}

func parseDescription(text string) (*description, error) {
	data := []byte(strings.TrimSpace(text))
	var err error
	switch {
	case bytes.HasPrefix(data, []byte("<")):
		return nil, errors.New("this is a web page; give the JSON or YAML description that it shows, such as openapi.json")
	case !bytes.HasPrefix(data, []byte("{")):
		data, err = yamlfile.ToJSON("the description", text)
	}
	if err != nil {
		return nil, err
	}

	root := &node{raw: data}
	if err := root.split(); err != nil && data[0] == '{' {
		return nil, fmt.Errorf("the description is not valid JSON: %w", err)
	}
	d := &description{root: root, isSwagger: strings.HasPrefix(root.at("swagger").value().text(), "2")}
	if !d.isSwagger && !strings.HasPrefix(root.at("openapi").value().text(), "3") {
		return nil, errors.New("this is no Swagger 2 or OpenAPI 3 description: " +
			"it has neither `swagger: 2.0` nor `openapi: 3.x`")
	}
	return d, nil
}

// A node is a part of a description that is still JSON. A nil one is missing.
type node struct {
	raw      json.RawMessage
	children map[string]*node // once it is split
	decoded  *value
}

// split finds the children of an object or a list.
func (n *node) split() error {
	if n.children != nil {
		return nil
	}
	n.children = map[string]*node{}

	if n.raw[0] == '[' {
		var items []json.RawMessage
		err := json.Unmarshal(n.raw, &items)
		for i, item := range items {
			n.children[strconv.Itoa(i)] = &node{raw: item}
		}
		return err
	}
	var members map[string]json.RawMessage
	err := json.Unmarshal(n.raw, &members)
	for key, member := range members {
		n.children[key] = &node{raw: member}
	}
	return err
}

// at returns the node that keys lead to.
func (n *node) at(keys ...string) *node {
	for _, key := range keys {
		if n == nil || n.split() != nil {
			return nil
		}
		n = n.children[key]
	}
	return n
}

// keys returns those of an object, sorted.
func (n *node) keys() []string {
	if n == nil || n.split() != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(n.children))
}

func (n *node) value() value {
	if n == nil {
		return value{}
	}
	if n.decoded == nil {
		var decoded yamlfile.Value
		_ = decoded.UnmarshalJSON(n.raw) // it is part of valid JSON
		n.decoded = &value{decoded.Data}
	}
	return *n.decoded
}

// A value is a decoded part of a description, whose keys keep their order. Its
// methods give an empty answer for what is missing or has the wrong type.
type value struct{ data any }

func (v value) exists() bool { return v.data != nil }

func (v value) members() yamlfile.Object {
	object, _ := v.data.(yamlfile.Object)
	return object
}

func (v value) get(key string) value {
	for _, member := range v.members() {
		if member.Key == key {
			return value{member.Value}
		}
	}
	return value{}
}

func (v value) list() (items []value) {
	list, _ := v.data.([]any)
	for _, item := range list {
		items = append(items, value{item})
	}
	return items
}

func (v value) text() string { return argument.Text(v.data) }

func (v value) texts() (texts []string) {
	for _, item := range v.list() {
		texts = append(texts, item.text())
	}
	return texts
}

func (v value) isTrue() bool { return v.data == true || v.data == "true" }

// ref returns where v points, or "". A property may be named $ref too, but is then no string.
func (v value) ref() string {
	ref, _ := v.get("$ref").data.(string)
	return ref
}

// lookUp returns the node that a reference names.
func (d *description) lookUp(ref string) (*node, error) {
	pointer, isInside := strings.CutPrefix(ref, "#/")
	if !isInside {
		return nil, fmt.Errorf("it refers to %s, outside the description; bundle that into one file", ref)
	}
	if plain, err := url.PathUnescape(pointer); err == nil {
		pointer = plain
	}

	target := d.root
	for key := range strings.SplitSeq(pointer, "/") {
		target = target.at(strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~"))
	}
	if target == nil {
		return nil, fmt.Errorf("it refers to %s, which the description does not have", ref)
	}
	return target, nil
}

// resolve returns v or, if it is a reference, what that leads to.
func (d *description) resolve(v value) (value, error) {
	for range maxRefChain {
		if v.ref() == "" {
			return v, nil
		}
		target, err := d.lookUp(v.ref())
		if err != nil {
			return value{}, err
		}
		v = target.value()
	}
	return value{}, fmt.Errorf("%s leads only to itself", v.ref())
}

// server returns the description's own, which may be empty or only a path.
func (d *description) server() string {
	if !d.isSwagger {
		return firstServer(d.root.at("servers").value())
	}

	host := d.root.at("host").value().text()
	path := d.root.at("basePath").value().text()
	schemes := d.root.at("schemes").value().texts()
	switch {
	case host == "":
		return path
	case slices.Contains(schemes, "https"):
		return "https://" + host + path
	case slices.Contains(schemes, "http"):
		return "http://" + host + path
	}
	return "//" + host + path
}

// firstServer returns the URL of the first of servers, with the defaults of its variables.
func firstServer(servers value) string {
	if len(servers.list()) == 0 {
		return ""
	}
	server := servers.list()[0]

	address := server.get("url").text()
	for _, variable := range server.get("variables").members() {
		address = strings.ReplaceAll(address, "{"+variable.Key+"}", value{variable.Value}.get("default").text())
	}
	return address
}

// credentialParams returns the parameters that hold an API key, each as [paramKey] spells it.
func (d *description) credentialParams() (keys []string) {
	schemes := d.root.at("components", "securitySchemes")
	if d.isSwagger {
		schemes = d.root.at("securityDefinitions")
	}
	for _, member := range schemes.value().members() {
		if scheme := (value{member.Value}); scheme.get("type").text() == "apiKey" {
			keys = append(keys, paramKey(scheme.get("in").text(), scheme.get("name").text()))
		}
	}
	return keys
}
