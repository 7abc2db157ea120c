package guard

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

const (
	// maxListed is how many names one judgement looks through for secret files in subfolders.
	maxListed = 20_000

	// sampleFolders hold other people's code or made-up keys, and no secrets of the user's.
	sampleFolders = ".git vendor third_party testdata fixtures __fixtures__"
)

// searchFolder tries a search on the secret files in top and below it, the nearest first.
func (j *judge) searchFolder(s search, top string) {
	if info, err := os.Stat(top); err != nil || !info.IsDir() || j.read > maxRead {
		return
	}

	for _, file := range j.secretsBelow(s, top) {
		if j.opens(s, top, file) {
			j.trySearch(s, file)
		}
	}
}

// searchMatchingFolders tries a search on the folders that a glob takes in, as in "grep -r KEY *".
func (j *judge) searchMatchingFolders(s search, glob string) {
	for _, folder := range j.visibleMatches(glob) {
		if mayHoldSecrets(path.Base(folder)) {
			j.searchFolder(s, folder)
		}
	}
}

// secretsBelow returns the secret files in top and, as far as maxListed allows, in the subfolders that the search enters.
func (j *judge) secretsBelow(s search, top string) (secrets []string) {
	folders := []string{top}
	for i := 0; i < len(folders) && (i == 0 || j.listed < maxListed); i++ {
		entries, _ := os.ReadDir(folders[i]) // what cannot be listed cannot be searched
		j.listed += len(entries)
		j.read += 32 * len(entries)

		for _, entry := range entries {
			file := path.Join(folders[i], entry.Name())
			switch {
			case entry.IsDir() && s.enters(entry.Name()):
				folders = append(folders, file)
			case !entry.IsDir() && j.secrets.Secret(file):
				secrets = append(secrets, file)
			}
		}
	}
	return secrets
}

// enters reports whether the search goes into a folder of that name, and may find the user's secrets there.
func (s search) enters(name string) bool {
	isLeftOut := s.skipsHidden && name[0] == '.' || matchesName(s.excludeFolders, name)
	return !isLeftOut && mayHoldSecrets(name)
}

// mayHoldSecrets reports whether a folder of that name may hold the user's own secrets.
func mayHoldSecrets(name string) bool {
	return !isDisposableName(strings.ToLower(name)) && !shell.In(name, sampleFolders)
}

// opens reports whether a recursive search of top reads file.
func (j *judge) opens(s search, top, file string) bool {
	for folder := path.Dir(file); s.skipsIgnored && len(folder) > len(top); folder = path.Dir(folder) {
		if j.ignored(folder) {
			return false
		}
	}

	name := path.Base(file)
	switch {
	case matchesName(s.exclude, name):
		return false
	case len(s.include) > 0: // a glob that names a file overrides what would be skipped
		return matchesName(s.include, name)
	case s.skipsHidden && name[0] == '.':
		return false
	}
	return !s.skipsIgnored || !j.ignored(file)
}

// trySearch reports a search that would print a line of a secret file.
func (j *judge) trySearch(s search, file string) {
	text, _ := j.readFile(file)
	_, known := s.expression()
	switch {
	case !known || len(s.linesOf(text)) == 0:
	case j.findsOnlyHarmlessLines(s, file):
		j.reportFile(secretSearch.with(passes), file)
	default:
		j.reportFile(secretSearch, file)
	}
}

func matchesName(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimPrefix(shell.Plain(glob), "**/")
		return match(strings.TrimSuffix(glob, "/"), name)
	})
}
