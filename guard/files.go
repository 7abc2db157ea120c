package guard

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/lib/secretfile"
)

const (
	// nameOnly programs use a file's name or metadata, or take their arguments as text.
	nameOnly = `ls dir tree eza exa stat file du df test [ chmod chown chgrp chflags getfacl setfacl lsattr touch
		mkdir rmdir find gfind fd fdfind locate realpath readlink basename dirname which type whereis cd pushd echo
		printf : true false export unset read set tr man help logger say notify-send ssh ssh-add ssh-keygen
		ssh-copy-id keychain virtualenv chattr lsof sudo env dotenv dotenv-cli env-cmd declare local`
	// readers take files as operands, so a word that may be a file name is one.
	readers = `cat tac nl less more most bat batcat head tail cut sort uniq paste strings xxd od hexdump base64
		base32 rev wc diff cmp comm vi vim nvim nano emacs code source . sh bash tee rm mv cp ln install scp rsync
		tar zip 7z gzip openssl gpg sed gsed awk gawk jq yq grep egrep fgrep rg ag ack`
	// viewers are the readers that show a file, and are no filters that a pipeline is followed through.
	viewers = "tac nl less more most bat batcat paste strings xxd od hexdump base32 rev"
)

// checkFiles applies the secrets pack and the user's rules on paths to the
// files that a command is given.
func (j *judge) checkFiles() {
	for _, file := range j.Reads {
		j.checkRedirectedRead(file)
	}
	for _, write := range j.Writes {
		catsOneFile := len(j.Args) == 2 && j.Args[0] == "cat"
		fromTemplate := catsOneFile && j.createsFromTemplate(j.Args[1], write.File, false)
		if !fromTemplate && !j.isNewScratchFile(write.File) {
			j.checkFile(write.File, true)
		}
	}
	if shell.In(j.Name, "test [") {
		for _, arg := range j.Args {
			j.tested[j.resolve(arg)] = true
		}
	}
	if shell.In(j.Name, "dotenv dotenv-cli env-cmd") {
		j.noteLoadedFiles()
	}
	if j.Name == "" || shell.In(j.Name, nameOnly) {
		return
	}

	files := j.filesGiven()
	for i, file := range files {
		j.checkRead(file, shell.In(j.Name, readers))
		j.checkPrintedMatches(file)
		takenWhole := shell.In(j.Name, "tar zip 7z rm") || shell.In(j.Name, "cp mv scp rsync") && i < len(files)-1
		if takenWhole && j.secrets.SecretFolder(shell.Plain(j.resolve(file))) {
			j.reportFile(secretFile, file)
		}
	}
}

// checkPrintedMatches judges the secret files that a wide glob, as in "cat config/*", takes in along with the rest.
func (j *judge) checkPrintedMatches(word string) {
	if !shell.IsGlob(word) || j.Remote {
		return
	}
	if !j.printsFile() && !shell.In(j.Name, viewers) {
		return
	}
	glob := j.resolve(word)
	if j.isSecret(glob) { // it has been judged by its pattern
		return
	}

	for _, file := range j.visibleMatches(glob) {
		if !j.secrets.Secret(file) {
			continue
		}
		if !shell.In(j.Name, searchers) {
			j.checkRead(file, true)
		} else if s := parseSearch(j.Name, j.Args); !s.namesOnly {
			j.trySearch(s, file)
		}
	}
}

// visibleMatches is expandGlob without the hidden names, unless the glob asks for those.
func (j *judge) visibleMatches(glob string) []string {
	isHidden := func(file string) bool { return strings.HasPrefix(path.Base(file), ".") }
	files := j.expandGlob(glob)
	if isHidden(glob) {
		return files
	}
	return slices.DeleteFunc(files, isHidden)
}

// checkRedirectedRead judges "PROGRAM < file" as if the file were the program's
// operand, and $(<file) as cat. The redirection's Args are the whole command.
func (j *judge) checkRedirectedRead(file string) {
	redirection := j.Command
	defer func() { j.Command = redirection }()

	switch {
	case len(j.Args) > 0:
		j.Name = shell.ProgramName(j.Args[0])
		j.Args = j.Args[1:]
	case strings.HasPrefix(j.Source, "<"):
		j.Name = "cat"
	}
	j.checkRead(file, true)
}

// noteLoadedFiles notes the files that dotenv loads for the program that it starts.
func (j *judge) noteLoadedFiles() {
	files := shell.ParseOptions(j.Args, "-e -f").Values("-e -f")
	if len(files) == 0 {
		files = []string{".env"}
	}
	for _, file := range files {
		j.load(j.resolve(file))
	}
}

// isNewScratchFile reports whether word names a .env that is yet to be made in a temporary folder, as for a test.
func (j *judge) isNewScratchFile(word string) bool {
	file := j.resolve(word)
	return secretfile.Dotenv(file) && !j.Remote && j.isTemporary(file) && !exists(file)
}

// createsFromTemplate reports whether a copy only makes a missing .env out of its template.
func (j *judge) createsFromTemplate(from, to string, keepsExisting bool) bool {
	from = j.resolve(from)
	to = j.resolve(to)
	if !secretfile.Template(from) || j.isSecret(from) || !strings.Contains(path.Base(to), ".env") {
		return false
	}
	return keepsExisting || j.tested[to] || !j.local(to) || !exists(to)
}

// checkFile judges a word that a program may open. Unless sure is set, the
// word may as well be a sentence, a URL or a setting such as user.key.
func (j *judge) checkFile(word string, sure bool) {
	j.checkPath(word, sure, func(file string) { j.reportFile(secretFile, file) })
}

// checkPath applies the user's rules on paths to a word, and calls onSecret if it names a secret file.
func (j *judge) checkPath(word string, sure bool, onSecret func(file string)) {
	if scheme, rest, ok := strings.Cut(word, "://"); ok {
		if strings.HasPrefix(scheme, "http") {
			return
		}
		word = rest
	} else if i := strings.Index(word, ":"); i > 1 && !strings.HasPrefix(word[i:], "::") || i == 0 {
		j.checkPath(word[:i], sure, onSecret)
		word = word[strings.LastIndex(word, ":")+1:] // host:file, HEAD:file
	}

	file := j.resolve(word)
	if word == "" || len(file) > maxPath {
		return
	}
	for _, r := range j.config.Rules {
		if r.Path != "" && j.covers(r.Path, file) && (sure || !strings.Contains(word, " ")) {
			j.reportFile(r.rule(), file)
		}
	}
	if !j.isSecret(file) {
		return
	}

	name := shell.Plain(path.Base(file))
	sentence := strings.ContainsAny(word, " \n") && !strings.ContainsAny(word[:1], "/~") && !shell.IsAbs(word)
	setting := !strings.ContainsAny(word, `/\`) && !strings.HasPrefix(name, ".") && shell.In(path.Ext(name), ".env .key")
	looksLikeFile := !sentence && !setting && !strings.ContainsAny(name, " \n[{")
	if sure || looksLikeFile || j.local(file) && exists(file) {
		onSecret(file)
	}
}

// isSecret judges a file by its name and by where its links lead, and a glob by its pattern.
func (j *judge) isSecret(file string) bool {
	if shell.IsGlob(file) {
		return j.globsSecret(shell.Plain(file))
	}
	if !j.local(file) {
		return j.secrets.Secret(file)
	}
	info, err := os.Stat(file)
	if err != nil {
		return j.secrets.Secret(file)
	}
	if info.IsDir() && strings.HasPrefix(path.Base(file), ".env") { // a Python environment
		return false
	}
	resolved, _ := filepath.EvalSymlinks(file)
	return j.secrets.Secret(file) || j.secrets.Secret(resolved)
}

// globsSecret reports whether a pattern aims at secret files. One that merely
// covers them along with everything else, as "*" does, is left alone.
func (j *judge) globsSecret(pattern string) bool {
	dir, name := path.Split(pattern)
	samples := ".env .env.local .env.development .env.production .env.staging .env.test .dev.vars " +
		".netrc .pgpass .git-credentials"
	if j.secrets.SecretFolder(dir) || strings.HasPrefix(name, "id_") {
		samples += " id_rsa id_ecdsa id_ed25519 credentials secrets.json snapshots passes logins"
	}
	seesHidden := startsWithAny(name, ". {.") || strings.HasPrefix(name, "{") && strings.Contains(name, ",.")
	for sample := range strings.FieldsSeq(samples) {
		if (sample[0] != '.' || seesHidden) && match(name, sample) && j.secrets.Secret(dir+sample) {
			return true
		}
	}
	if isBareWildcard(shell.Glob(name)) {
		name = "x" // a folder may be secret as a whole
	}
	// What is left: *.pem, and a plain name below a pattern, as in apps/*/.env.
	if rest, ok := strings.CutPrefix(name, "*"); ok {
		name = "x" + rest
	}
	return !strings.ContainsAny(name, "*?[") && j.secrets.Secret(dir+name)
}
