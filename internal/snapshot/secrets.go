package snapshot

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/miniclaw/miniclaw/internal/lib/secretfile"
	"github.com/miniclaw/miniclaw/internal/lib/secretname"
)

// knownSecrets are what a diff must not show, under whatever name a call has copied them to.
type knownSecrets struct {
	contents map[digest]int64  // of secret files, with their sizes
	values   *strings.Replacer // masks the secrets in those files
}

// knownSecrets looks through the secret files that the project has, and those in its changes.
func (p *project) knownSecrets() knownSecrets {
	contents := p.secretContents()
	masks := map[string]string{}
	for content, size := range contents {
		if size > maxDiffFile {
			continue
		}
		text, _ := p.contents.read(content) // a damaged copy gives nothing to look for
		for line := range strings.Lines(string(text)) {
			addMasks(masks, strings.TrimSpace(line))
		}
	}

	// The longest come first, since one secret may begin with another.
	texts := slices.SortedFunc(maps.Keys(masks), func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, text := range texts {
		pairs = append(pairs, text, masks[text])
	}
	return knownSecrets{contents, strings.NewReplacer(pairs...)}
}

// holds reports whether a version has the content of a secret file.
func (s knownSecrets) holds(v version) bool {
	_, ok := s.contents[v.content]
	return ok
}

// secretContents returns the size of each saved version of a secret file.
func (p *project) secretContents() map[digest]int64 {
	list := secretfile.New()
	contents := map[digest]int64{}
	add := func(path string, v version) {
		if v.content != (digest{}) && list.Secret(path) {
			contents[v.content] = v.size
		}
	}

	for key := range p.state.values {
		if dir, isFolder := strings.CutPrefix(key, folderKey); isFolder {
			for _, e := range p.listing(dir).entries {
				add(join(dir, e.name), e.version)
			}
		}
	}
	for r := range p.history() {
		for _, d := range r.files {
			add(d.path, d.before)
			add(d.path, d.after)
		}
	}
	return contents
}

// passwordInLine matches a password, as a group, with what shows it to be one.
var passwordInLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`\b(?:password|account)\s+(?:"((?:\\.|[^"\\])+)"|([^\s=:]\S*))`, // .netrc
		`^[^\s:]+:(?:\d+|\*):[^:]+:[^:]+:(.+)`,                          // .pgpass
		`://[^\s:/]*:([^\s/]+)@`,                                        // a URL
	}, "|"))
})

// addMasks adds each secret in a line of a secret file, with the text to show in its place. A secret
// that is too short to be told from ordinary words is masked only together with what stands before it.
func addMasks(masks map[string]string, line string) {
	add := func(secret, labelled string) {
		at := strings.LastIndex(labelled, secret)
		switch {
		case len(secret) >= minSecretLength:
			masks[secret] = masked
		case secret != "" && at > 0:
			masks[labelled] = labelled[:at] + masked + labelled[at+len(secret):]
		}
	}

	add(secretIn(line), line)
	for _, match := range passwordInLine().FindAllStringSubmatch(line, -1) {
		add(strings.Join(match[1:], ""), match[0]) // only one group has matched
	}
}

// secretIn returns the line of a key, or the value of a secret setting, or else "".
func secretIn(line string) string {
	if !strings.ContainsAny(strings.TrimRight(line, "="), " =:") && line != strings.ToUpper(line) {
		return line // part of a key, or a token on its own
	}

	const padding = " \t\"',"
	i := strings.IndexAny(line, "=:")
	if i < 0 {
		return ""
	}
	name := strings.Trim(line[:i], padding)
	if secretname.Suggests(name) || mask(line, nil) != line {
		return strings.Trim(line[i+1:], padding)
	}
	return ""
}

// maskIn returns text without these secrets, and without the values of secret variables.
func (s knownSecrets) maskIn(text string) string {
	return maskVariables(s.values.Replace(text), os.Environ())
}
