package snapshot

import (
	"os"
	"slices"
	"strings"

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
	var values []string
	for content, size := range contents {
		if size > maxDiffFile {
			continue
		}
		text, _ := p.contents.read(content) // a damaged copy gives nothing to look for
		for line := range strings.Lines(string(text)) {
			if value := secretIn(line); len(value) >= minSecretLength {
				values = append(values, value)
			}
		}
	}

	// The longest come first, since one secret may begin with another.
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, masked)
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

// secretIn returns the secret in a line of a secret file, or "" if the line is a plain setting.
func secretIn(line string) string {
	line = strings.TrimSpace(line)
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
