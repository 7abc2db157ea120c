package shell

import (
	"path"
	"slices"
	"strings"
)

// Known reports whether all of a word's text is known.
func Known(word string) bool {
	return !strings.Contains(word, Unknown) && !strings.Contains(word, Download)
}

// IsGlob reports whether the shell would match word against file names.
func IsGlob(word string) bool { return strings.Contains(word, Wild) }

// Glob marks the wildcards in a pattern, as if it had not been quoted.
func Glob(pattern string) string {
	if !strings.ContainsAny(pattern, "*?]") {
		return pattern
	}
	pattern = Plain(pattern)
	for _, c := range [...]string{"*", "?", "["} {
		pattern = strings.ReplaceAll(pattern, c, Wild+c)
	}
	return pattern
}

// Plain undoes [Glob].
func Plain(word string) string { return strings.ReplaceAll(word, Wild, "") }

// Wildcards returns a plain glob that matches whatever word may turn out to be.
func Wildcards(word string) string {
	const firstMarker, lastMarker = '\ufdd0', '\ufdef'
	return strings.Map(func(r rune) rune {
		if firstMarker <= r && r <= lastMarker {
			return '*'
		}
		return r
	}, Plain(word))
}

// Resolve returns the clean path, with forward slashes, that word names in dir.
func Resolve(dir, word string) string {
	word = strings.ReplaceAll(word, `\`, "/")
	if len(dir) > 1 && dir[1] == ':' && len(word) > 2 && word[0] == '/' && word[2] == '/' {
		word = word[1:2] + ":" + word[2:] // Git Bash writes C:/ as /c/
	}
	if len(dir) > 1 && dir[1] == ':' && len(word) > 2 && word[0] == '/' && word[2] == ':' {
		word = word[1:] // and Cursor as /c:/
	}
	if IsAbs(word) || strings.HasPrefix(word, Unknown) {
		return path.Clean(word)
	}
	return path.Join(dir, word)
}

// IsAbs reports whether a path is absolute on Unix or on Windows.
func IsAbs(file string) bool {
	return strings.HasPrefix(file, "/") || len(file) > 2 && file[1] == ':' && (file[2] == '/' || file[2] == '\\')
}

// ProgramName returns the name by which a [Command] knows a program.
func ProgramName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	for _, ext := range [...]string{".exe", ".cmd", ".bat", ".com"} {
		name = strings.TrimSuffix(name, ext)
	}
	return name
}

// In reports whether word is in a list of words separated by spaces.
func In(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// IndexIn returns the index of the first of words that is [In] list, or -1.
func IndexIn(words []string, list string) int {
	return slices.IndexFunc(words, func(word string) bool { return In(word, list) })
}

// AnyIn reports whether any of words is [In] list.
func AnyIn(words []string, list string) bool { return IndexIn(words, list) >= 0 }

// ExpandHome replaces the ~ of ~, ~/x and ~\x with home.
func ExpandHome(file, home string) string {
	if file == "~" || strings.HasPrefix(file, "~/") || strings.HasPrefix(file, `~\`) {
		return home + file[1:]
	}
	return file
}

// HoldsSecret reports whether any of words holds [SecretValue] or [SecretFile].
func HoldsSecret(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return strings.Contains(word, SecretValue) || strings.Contains(word, SecretFile)
	})
}
