// Package interpreter knows where shells, interpreters and database clients take
// the code that they run. It answers two questions about a command line:
// [RunsArgument] and [RunsStdin].
package interpreter

import (
	"slices"
	"strings"
)

// wrappers are the programs that run the command which their arguments name.
const wrappers = "env sudo doas pkexec runuser gosu nice ionice nohup timeout time stdbuf setsid flock chroot " +
	"unshare nsenter busybox exec command sshpass wsl docker docker-compose podman nerdctl kubectl oc lxc incus " +
	"uv uvx poetry pipenv pdm conda mamba micromamba npx bunx pnpm yarn npm bundle mise asdf direnv dotenv"

// programName returns the name of the program in word, without folder or version:
// python for C:\Tools\Python3.12.exe.
func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	return strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.")
}

// mayBeProgram reports whether words[i] is the program, or may be one that a wrapper runs.
func mayBeProgram(words []string, i int) bool {
	return i == 0 || in(programName(words[0]), wrappers)
}

// in reports whether word is in a list that is separated by spaces.
func in(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func isShortFlag(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }

// startsWithScript reports whether an interpreter's first argument is a file.
// All later ones are then that script's own.
func startsWithScript(args []string) bool {
	return len(args) > 0 && !strings.HasPrefix(args[0], "-") && strings.ContainsAny(args[0], `./\`)
}

func containsFold(words []string, want string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, want) })
}
