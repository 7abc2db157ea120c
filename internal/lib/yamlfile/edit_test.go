package yamlfile

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

type testEntry struct {
	Command string            `yaml:"command"`
	Args    []string          `yaml:"args"`
	Env     map[string]string `yaml:"env"`
}

func TestEditsKeepTheRestOfTheFile(t *testing.T) {
	const block = "  new:\n    command: x\n"
	for before, after := range map[string]string{
		"":                             "servers:\n" + block,
		"# mine\n":                     "# mine\n\nservers:\n" + block,
		"ask: [a] # 注释\n":              "ask: [a] # 注释\n\nservers:\n" + block,
		"ask: [a]\r\n":                 "ask: [a]\r\n\r\nservers:\r\n  new:\r\n    command: x\r\n",
		"a: b\rservers:\r  c: {}\r":    "a: b\rservers:\r  c: {}\r  new:\r    command: x\r",
		`{"a": 1}`:                     `{"servers": {"new": {"command": "x"}}, "a": 1}`,
		"text: |+\n  a\n":              "servers:\n" + block + "text: |+\n  a\n",
		"---\nask: [a]\n...\n":         "---\nservers:\n" + block + "ask: [a]\n...\n",
		"servers: # none\nask: [a]\n":  "servers: # none\n" + block + "ask: [a]\n",
		"servers: {}\n":                "servers: {new: {command: x}}\n",
		"servers: {旧: {url: 'a,}'}}\n": "servers: {new: {command: x}, 旧: {url: 'a,}'}}\n",

		"servers:\n  old: {url: u}\n  # spare\n\n# Next\nask: [a]\n": "" +
			"servers:\n  old: {url: u}\n  # spare\n" + block + "\n# Next\nask: [a]\n",
		"servers:\n    old:\n        url: u\n": "" +
			"servers:\n    old:\n        url: u\n    new:\n        command: x\n",
		"{\n\t\"servers\": {\n\t\t\"old\": {}\n\t}\n}": "" +
			"{\n\t\"servers\": {\n\t\t\"new\": {\"command\": \"x\"},\n\t\t\"old\": {}\n\t}\n}",
		"// Mine.\n{\n  \"servers\": { // 注释: {\n    \"old\": {\"url\": \"http://h\"}, /* a, b */\n  }\n} // end": "" +
			"// Mine.\n{\n  \"servers\": { // 注释: {\n    \"new\": {\"command\": \"x\"},\n" +
			"    \"old\": {\"url\": \"http://h\"}, /* a, b */\n  }\n} // end",
	} {
		added, err := AddEntry("c.yaml", before, "servers", "new", testEntry{Command: "x"})
		if err != nil || added != after {
			t.Errorf("adding to %q: %v\n got %q\nwant %q", before, err, added, after)
		}
		if removed, err := RemoveEntry("c.yaml", after, "servers", "new"); err != nil || removed != before {
			t.Errorf("removing from %q: %v\n got %q\nwant %q", after, err, removed, before)
		}
	}
}

func TestRemovingFromJSONWithComments(t *testing.T) {
	const (
		start = "{\"servers\": {\n  // First.\n"
		a     = "  \"a\": { // it's {old}, and }\n    \"url\": \"http://h\" /* ] */\n  },\n"
		rest  = "  // Second.\n  \"b\": {}\n}}\n"
	)
	if got, err := RemoveEntry("c.json", start+a+rest, "servers", "a"); err != nil || got != start+rest {
		t.Errorf("got %q: %v", got, err)
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	const anchored = "servers:\n  a: &base {command: x}\n  b: *base\n"
	if _, err := RemoveEntry("c.yaml", anchored, "servers", "a"); err == nil || !strings.Contains(err.Error(), "by hand") {
		t.Errorf("an anchor that is in use: %v", err)
	}
	if _, err := RemoveEntry("c.yaml", anchored, "servers", "c"); !errors.Is(err, ErrNoEntry) {
		t.Errorf("a missing entry: %v", err)
	}
	if _, err := AddEntry("c.yaml", anchored, "servers", "b", testEntry{}); err == nil {
		t.Error("an entry was added twice")
	}
}

func TestAnyTextIsWrittenAsItIsRead(t *testing.T) {
	pieces := strings.Fields(`a 中 - -- : # ' " \ \\ C:\temp [ ] { } , * & ! | > % @ ~ ? = ${X} 1 1.5 null true . / <<`)
	pieces = append(pieces, " ", "\n", "\t", ": ", " #", "", "\u00a0", "`")
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range 1 + random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}

	for i := range 1500 {
		entry := testEntry{"x" + text(), []string{text(), text()}, map[string]string{"K": text()}}
		added, err := AddEntry("c.yaml", []string{"", "servers: {}"}[i%2], "servers", "new", entry)
		if err != nil && strings.ContainsAny(fmt.Sprint(entry), "\n\t\u00a0") {
			continue // its escapes can pass for a Windows path, which is noticed
		}
		var read struct {
			Servers map[string]testEntry `yaml:"servers"`
		}
		if err == nil {
			_, err = Parse("c.yaml", added, &read)
		}
		if err != nil || !reflect.DeepEqual(read.Servers["new"], entry) {
			t.Errorf("%q: %v\n%s", entry, err, added)
		}
	}
}
