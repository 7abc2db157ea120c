package secretfile

import (
	"iter"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Normalize returns the one spelling under which a path is judged: lower case,
// with forward slashes, cleaned, and without Windows aliases. It is for
// comparing paths, never for opening them.
func Normalize(file string) string {
	if isPlain(file) {
		return path.Clean(strings.ToLower(file))
	}
	// Through upper case, because file systems fold "ſ" to "s" too.
	file = strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, file)
	file = strings.TrimPrefix(strings.ReplaceAll(file, `\`, "/"), "//?/")
	parts := strings.Split(file, "/")
	if first := parts[0]; len(first) > 2 && first[1] == ':' { // c:.env
		parts = append([]string{first[:2], first[2:]}, parts[1:]...)
	}
	for i, part := range parts {
		if part == "." || part == ".." || i == 0 && len(part) == 2 && part[1] == ':' {
			continue
		}
		part, _, _ = strings.Cut(part, ":") // name::$DATA
		parts[i] = longName(strings.TrimRight(part, ". "))
	}
	return path.Clean(strings.Join(parts, "/"))
}

// isPlain reports whether file is ASCII and can hold no alias.
func isPlain(file string) bool {
	for i := range len(file) {
		switch c := file[i]; {
		case c >= utf8.RuneSelf, c == '\\', c == ':', c == '~':
			return false
		case (c == '.' || c == ' ') && (i+1 == len(file) || file[i+1] == '/'):
			return false
		}
	}
	return true
}

// longName undoes the 8.3 short name, such as ENV~1.LOC, of a listed file.
func longName(part string) string {
	stem, rest, _ := strings.Cut(part, "~")
	if rest == "" || rest[0] < '1' || rest[0] > '9' {
		return part
	}
	ext := path.Ext(rest)
	switch stem + ext {
	case "ssh", "aws", "git", "netrc", "pgpass", "npmrc", "pypirc", "kube", "docker",
		"claude", "codex", "gemini", "cursor":
		return "." + stem
	case "git-cr":
		return ".git-credentials"
	case "creden":
		return "credentials"
	case "snapsh":
		return "snapshots"
	case "dev.var":
		return ".dev.vars"
	case "minicl":
		return ".miniclaw"
	case "id_ed2", "id_ecd":
		return "id_ed25519"
	case "secret.jso":
		return "secrets.json"
	case "settin.jso":
		return "settings.json"
	case "guard.yam":
		return "guard.yaml"
	case "minicl.yam":
		return "miniclaw.yaml"
	case "minicl.db-":
		return "miniclaw.db-wal"
	case "env.exa", "env.sam", "env.tem", "env.dis":
		return ".env.example"
	}
	if stem == "env" {
		return ".env" + ext
	}
	return part
}

// split is like path.Split, but leaves no slash on the folder.
func split(file string) (dir, name string) {
	i := strings.LastIndexByte(file, '/')
	return file[:max(i, 0)], file[i+1:]
}

// hasFolder reports whether folder is a whole part, or run of parts, of file.
func hasFolder(file, folder string) bool {
	return strings.Contains("/"+file+"/", "/"+folder+"/")
}

// words returns the parts of a file name between dots, dashes and underscores.
func words(name string) iter.Seq[string] {
	return strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' })
}
