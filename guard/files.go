package guard

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/secretfile"
)

const (
	// nameOnly programs use a file's name or metadata, or take their arguments as text.
	nameOnly = `ls dir tree eza exa stat file du df test [ chmod chown chgrp chflags getfacl setfacl lsattr touch mkdir rmdir
		find gfind fd fdfind locate realpath readlink basename dirname which type whereis cd pushd echo printf : true false
		export unset read set tr man help logger say notify-send ssh ssh-add ssh-keygen ssh-copy-id keychain
		virtualenv chattr lsof sudo env dotenv env-cmd`
	// readers take files as operands, so a word that may be a file name is one.
	readers = `cat tac nl less more most bat batcat head tail cut sort uniq paste strings xxd od hexdump base64 base32 rev wc
		diff cmp comm vi vim nvim nano emacs code source . sh bash tee rm mv cp ln install scp rsync tar zip 7z gzip
		openssl gpg sed gsed awk gawk jq yq grep egrep fgrep rg ag ack`
)

// checkFiles applies the secrets pack and the user's rules on paths to the
// files that a command is given.
func (j *judge) checkFiles() {
	for _, file := range j.Reads {
		j.checkFile(file, true)
	}
	for _, write := range j.Writes {
		if len(j.Args) != 2 || j.Args[0] != "cat" || !j.createsFromTemplate(j.Args[1], write.File, false) {
			j.checkFile(write.File, true)
		}
	}
	if shell.In(j.Name, "test [") {
		for _, arg := range j.Args {
			j.tested[j.resolve(arg)] = true
		}
	}
	if j.Name == "" || shell.In(j.Name, nameOnly) {
		return
	}
	files := j.filesGiven()
	for i, file := range files {
		j.checkFile(file, shell.In(j.Name, readers))
		takenWhole := shell.In(j.Name, "tar zip 7z") || shell.In(j.Name, "cp mv scp rsync") && i < len(files)-1
		if takenWhole && j.secrets.SecretFolder(shell.Plain(j.resolve(file))) {
			j.denyFile(secretFile, file)
		}
	}
}

// filesGiven returns the arguments that may name files whose contents are used.
func (j *judge) filesGiven() []string {
	switch j.Name {
	case "git":
		return gitFiles(j.Args)
	case "grep", "egrep", "fgrep", "ggrep", "zgrep", "rg", "ag", "ack":
		s := parseSearch(j.Name, j.Args)
		j.checkSearch(s)
		return s.files()
	case "sed", "gsed":
		return afterProgram(shell.ParseOptions(j.Args, "-e -f --expression --file"), "-e --expression")
	case "awk", "gawk", "mawk":
		return afterProgram(shell.ParseOptions(j.Args, "-F -v -f -e"), "-e")
	case "jq", "yq", "gojq":
		return jqFiles(j.Args)
	case "gh", "glab":
		o := shell.ParseOptions(j.Args, "-t --title -b --body -m --message -n --notes -d --description -q --jq -S --search")
		if o.Operand(0) == "search" {
			return nil
		}
		return append(o.Operands, o.Values("--body-file --input")...)
	case "cp", "install", "rsync", "scp":
		o := shell.ParseOptions(j.Args, "")
		if len(o.Operands) == 2 && j.createsFromTemplate(o.Operands[0], o.Operands[1], o.Has("-n --no-clobber --ignore-existing")) {
			return nil
		}
	}
	if !shell.In(j.Name, readers) && (slices.Contains(j.Args, "venv") || slices.Contains(j.Args, "virtualenv")) { // python -m venv .env
		return nil
	}
	var files []string
	for i := 0; i < len(j.Args); i++ {
		arg := j.Args[i]
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case j.Name == "zip" && arg == "-x": // all that follows is left out
			return files
		case j.takesWithoutShowing(name):
			if !joined {
				i++
			}
		case strings.HasPrefix(arg, "@") || strings.HasPrefix(arg, "-d@"): // curl -d @file
			files = append(files, arg[strings.Index(arg, "@")+1:])
		case joined && (strings.HasPrefix(name, "-") || j.Name == "dd" || strings.HasPrefix(value, "@")):
			files = append(files, strings.TrimPrefix(value[strings.LastIndex(value, "=")+1:], "@"))
		case !joined && !strings.HasPrefix(arg, "-"):
			files = append(files, arg)
		}
	}
	return files
}

// takesWithoutShowing reports whether a flag's value is left out, or is a key
// or a list of variables that the program needs for itself.
func (j *judge) takesWithoutShowing(flag string) bool {
	switch flag {
	case "-i", "-o":
		return shell.In(j.Name, "scp sftp mosh autossh age") || flag == "-i" && j.Name == "cosign"
	case "-e":
		return j.Name == "rsync"
	case "-x":
		return j.Name == "diff"
	case "-out", "-keyout", "-key", "-signkey", "-CAkey", "-inkey", "-keystore":
		return true
	}
	return strings.HasPrefix(flag, "--") && slices.ContainsFunc(
		strings.Fields(`env-file env-file-if-exists envfile dotenv exclude ignore ignore-pattern key key-file keyfile key-path
			cert cert-file certfile identity identity-file kubeconfig netrc-file defaults-file defaults-extra-file message`),
		func(ending string) bool { return strings.HasSuffix(flag, ending) })
}

// afterProgram returns the files of sed or awk, whose first operand is a program unless a flag gave one.
func afterProgram(o shell.Options, programFlags string) []string {
	if o.Has(programFlags + " -f --file") {
		return append(o.Operands, o.Values("-f --file")...)
	}
	return o.From(1)
}

func jqFiles(args []string) (files []string) {
	filter := true
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case shell.In(arg, "--arg --argjson"):
			i += 2
		case shell.In(arg, "--rawfile --slurpfile") && i+2 < len(args):
			files, i = append(files, args[i+2]), i+2
		case shell.In(arg, "-o -I --indent"):
			i++
		case strings.HasPrefix(arg, "-"), filter && shell.In(arg, "e eval ea eval-all"):
		case filter:
			filter = false
		default:
			files = append(files, arg)
		}
	}
	return files
}

// createsFromTemplate reports whether a copy only makes a missing .env out of its template.
func (j *judge) createsFromTemplate(from, to string, keepsExisting bool) bool {
	from, to = j.resolve(from), j.resolve(to)
	if !secretfile.Template(from) || j.isSecret(from) || !strings.Contains(path.Base(to), ".env") {
		return false
	}
	return keepsExisting || j.tested[to] || !j.local(to) || !exists(to)
}

// checkFile judges a word that a program may open. Unless sure is set, the
// word may as well be a sentence, a URL or a setting such as user.key.
func (j *judge) checkFile(word string, sure bool) {
	if scheme, rest, ok := strings.Cut(word, "://"); ok {
		if strings.HasPrefix(scheme, "http") {
			return
		}
		word = rest
	} else if i := strings.Index(word, ":"); i > 1 && !strings.HasPrefix(word[i:], "::") || i == 0 {
		j.checkFile(word[:i], sure)
		word = word[strings.LastIndex(word, ":")+1:] // host:file, HEAD:file
	}
	file := j.resolve(word)
	if word == "" || len(file) > longestPath {
		return
	}
	for _, r := range j.config.Rules {
		if r.Path != "" && j.covers(r.Path, file) && (sure || !strings.Contains(word, " ")) {
			j.denyFile(r.rule(), file)
		}
	}
	if !j.isSecret(file) {
		return
	}
	name := shell.Plain(path.Base(file))
	sentence := strings.ContainsAny(word, " \n") && !strings.ContainsAny(word[:1], "/~") && !shell.IsAbs(word)
	setting := !strings.ContainsAny(word, `/\`) && !strings.HasPrefix(name, ".") && shell.In(path.Ext(name), ".env .key")
	if sure || !sentence && !setting && !strings.ContainsAny(name, " \n[{") || j.local(file) && exists(file) {
		j.denyFile(secretFile, file)
	}
}

const (
	longestPath = 4096
	maxRead     = 32 << 20 // bytes from the disk in one judgement
)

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
	samples := ".env .env.local .env.development .env.production .env.staging .env.test .netrc .pgpass .git-credentials"
	if j.secrets.SecretFolder(dir) || strings.HasPrefix(name, "id_") {
		samples += " id_rsa id_ecdsa id_ed25519 credentials secrets.json"
	}
	seesHidden := strings.HasPrefix(name, ".") || strings.HasPrefix(name, "{") && (strings.HasPrefix(name, "{.") || strings.Contains(name, ",."))
	for sample := range strings.FieldsSeq(samples) {
		if (sample[0] != '.' || seesHidden) && match(name, sample) && j.secrets.Secret(dir+sample) {
			return true
		}
	}
	// What is left: *.pem, and a plain name below a pattern, as in apps/*/.env.
	if rest, ok := strings.CutPrefix(name, "*"); ok {
		name = "x" + rest
	}
	return !strings.ContainsAny(name, "*?[") && j.secrets.Secret(dir+name)
}

// readFile returns the text of a regular file, and counts it towards maxRead.
func (j *judge) readFile(file string) (string, bool) {
	if j.read > maxRead || !j.local(file) {
		return "", false
	}
	data, err := readRegular(file, maxRead+1)
	j.read += len(data) + 4096
	return string(data), err == nil
}

// readRegular reads up to limit bytes. It never opens a pipe or a device, which could block.
func readRegular(file string, limit int64) ([]byte, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &os.PathError{Op: "read", Path: file, Err: os.ErrInvalid}
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}
