package guard

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/secretfile"
)

// checkSelf applies the self pack, which keeps the guard and the gate in place.
func (j *judge) checkSelf() {
	for _, arg := range j.Args {
		if containsAny(arg, "hook Hook miniclaw guard PreToolUse preToolUse BeforeTool") && !hookSettings(arg) {
			j.mentionsHooks = true
		}
	}
	for _, write := range j.changes() {
		j.checkChange(write)
	}
	if j.asksForHelp() || slices.Contains(j.Args, "-h") {
		return
	}
	switch j.Name {
	case "miniclaw":
		verb := shell.ParseOptions(j.Args, "--config --output --tools --root --write-root").Operand(0)
		if shell.In(verb, "approve token secret uninstall") {
			j.deny(selfCommand)
		}
	case "brew", "scoop", "winget", "npm", "apt", "apt-get":
		verb := shell.ParseOptions(j.Args, "").Operand(0)
		if shell.In(verb, "uninstall remove rm purge") && slices.Contains(j.Args, "miniclaw") {
			j.deny(selfRemove)
		}
	}
}

// checkChange judges one write by what it would do to the guard.
func (j *judge) checkChange(write shell.Write) {
	if j.Remote {
		return
	}
	for _, file := range j.filesReached(write) {
		normal := secretfile.Normalize(file)
		switch {
		case strings.HasSuffix(normal, "/.miniclaw/guard.yaml"), normal == secretfile.Normalize(j.home+"/guard.yaml"):
			j.deny(selfRules)
		case isGuardProgram(file), hookSettings(file) && j.dropsHook(file, write):
			j.deny(selfRemove)
		}
	}
}

// filesReached returns the file of a write, and those of the guard's own that
// it may reach through a glob, a link or a folder.
func (j *judge) filesReached(write shell.Write) []string {
	const ownNames = "guard.yaml settings.json settings.local.json hooks.json miniclaw miniclaw-guard"
	file := j.resolve(write.File)
	files := []string{file}
	if shell.IsGlob(file) {
		dir, pattern := path.Split(shell.Plain(file))
		for name := range strings.FieldsSeq(ownNames) {
			if match(pattern, name) && exists(dir+name) {
				files = append(files, dir+name)
			}
		}
	} else if resolved, err := filepath.EvalSymlinks(file); err == nil && resolved != file {
		files = append(files, filepath.ToSlash(resolved))
	}
	if write.Text == "" { // a folder takes its files with it
		files = append(files, file+"/guard.yaml", file+"/settings.json", file+"/hooks.json")
	}
	return files
}

// isGuardProgram reports whether file is an installed copy of miniclaw, not one just built.
func isGuardProgram(file string) bool {
	if !shell.In(shell.ProgramName(file), "miniclaw miniclaw-guard") {
		return false
	}

	folders := append(filepath.SplitList(os.Getenv("PATH")), shell.Unknown+"/bin") // the last is from $(which …)
	if running, err := os.Executable(); err == nil {
		folders = append(folders, filepath.Dir(running))
	}
	return slices.ContainsFunc(folders, func(dir string) bool {
		return strings.EqualFold(path.Dir(file), filepath.ToSlash(dir))
	})
}
