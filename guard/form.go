package guard

import (
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// A form describes the uses of a tool that do one thing.
type form struct {
	programs string
	// words follow one another among the operands. Each is a glob, or several joined by "|".
	words string
	flags string // one of these must be given, if any are listed
}

// runs reports whether the command at hand has that form, and is no dry run.
func (j *judge) runs(f form) bool {
	args, ok := j.argsOf(f.programs)
	if !ok {
		return false
	}

	o := shell.ParseOptions(args, shell.DockerFlags+" --region -var -var-file -target -out --query --name")
	// Terraform's long flags have one dash, so they are looked for whole.
	flagged := f.flags == "" || o.Has(f.flags) || shell.AnyIn(args, f.flags)
	harmless := shell.AnyIn(args, "-h help --dryrun --dry-run --preview-only --pretend --sql --generate-cli-skeleton") ||
		shell.In(o.Operand(0), "plan show output workspace state logs") || shell.In(o.Operand(1), "cp ls")
	return flagged && !harmless && hasRun(o.Operands, strings.Fields(f.words))
}

// argsOf returns the arguments of the command at hand if it is one of programs,
// or starts one by name, as "python -m alembic" and "pnpm prisma" do.
func (j *judge) argsOf(programs string) (args []string, ok bool) {
	const launchers = "python py php ruby node sail npm pnpm yarn bun deno"
	isOne := func(word string) bool {
		name, _, _ := strings.Cut(shell.ProgramName(word), "@") // prisma@latest
		return shell.In(name, programs)
	}
	if isOne(j.Name) {
		return j.Args, true
	}
	if !shell.In(strings.TrimRight(j.Name, "0123456789."), launchers) || shell.AnyIn(j.Args, "add install i uninstall") {
		return nil, false
	}
	for i, arg := range j.Args {
		namesPackage := i > 0 && shell.In(j.Args[i-1], "--filter -F --workspace -w workspace")
		if isOne(arg) && !namesPackage {
			return j.Args[i+1:], true
		}
	}
	return nil, false
}

// hasRun reports whether some operands in a row match the words of a form.
func hasRun(operands, words []string) bool {
	matches := func(operand, word string) bool {
		return slices.ContainsFunc(strings.Split(word, "|"), func(glob string) bool { return match(glob, operand) })
	}
	for start := 0; start+len(words) <= len(operands); start++ {
		if slices.EqualFunc(operands[start:start+len(words)], words, matches) {
			return true
		}
	}
	return false
}
