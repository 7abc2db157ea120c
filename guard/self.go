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
	if j.asksForHelp() || shell.ParseOptions(j.Args, "").Has("-h") {
		return
	}
	mayBeMiniclaw := !shell.Known(j.Name) || j.Name == "go"
	if mayBeMiniclaw && hasRun(j.Args, []string{"guard", "allow"}) {
		j.report(selfCommand)
	}
	switch j.Name {
	case "miniclaw":
		j.checkMiniclaw(j.Args)
	case "brew", "scoop", "winget", "npm", "apt", "apt-get":
		verb := shell.ParseOptions(j.Args, "").Operand(0)
		if shell.In(verb, "uninstall remove rm purge") && slices.Contains(j.Args, "miniclaw") {
			j.report(selfRemove)
		}
	}
}

// checkMiniclaw judges a command of miniclaw's own.
func (j *judge) checkMiniclaw(args []string) {
	o := shell.ParseOptions(args, "--config --output --tools --root --write-root --dir -n --limit")
	switch o.Operand(0) {
	case "approve", "token", "secret", "uninstall", "console", "add", "remove", "grants", "login", "backup", "restore":
		j.report(selfCommand)
	case "import": // it can add members
		j.report(selfCommand)
	case "serve":
		if o.Has("--http") {
			j.report(selfCommand)
		}
	case "guard":
		if o.Operand(1) == "allow" {
			j.report(selfCommand)
		}
	case "changes":
		if o.Has("--forget") {
			j.report(selfCommand.because("This erases the saved copies, so that nothing can be taken back."))
		}
	case "revert":
		if !slices.Contains(args, "--dry-run") {
			j.report(selfRevert)
		}
	case "install": // it can give a client more tools and folders
		if !slices.Contains(args, "--dry-run") {
			j.report(selfConfig)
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
			j.report(selfRules)
		case isGuardProgram(file), hookSettings(file) && j.dropsHook(file, write):
			j.report(selfRemove)
		case j.isConfig(file):
			j.report(selfConfig)
		}
	}
}

// isConfig reports whether file is one that miniclaw reads its tools and rules from.
func (j *judge) isConfig(file string) bool {
	named := os.Getenv("MINICLAW_CONFIG")
	return path.Base(secretfile.Normalize(file)) == "miniclaw.yaml" || named != "" && sameFile(file, named)
}

// filesReached returns the file of a write, and those of the guard's own that
// it may reach through a glob, a link or a folder.
func (j *judge) filesReached(write shell.Write) []string {
	file := j.resolve(write.File)
	files := []string{file}
	if shell.IsGlob(file) && shell.Known(file) {
		files = append(files, j.expandGlob(file)...)
	} else if resolved, err := filepath.EvalSymlinks(file); err == nil && resolved != file {
		files = append(files, filepath.ToSlash(resolved))
	}
	if write.Text == "" { // a folder takes its files with it
		files = append(files, file+"/guard.yaml", file+"/settings.json", file+"/hooks.json")
		for _, folder := range [...]string{file, file + "/hooks"} {
			if j.local(folder) && hookSettings(folder+"/any.json") {
				files = append(files, j.expandGlob(folder+shell.Glob("/*.json"))...)
			}
		}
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
