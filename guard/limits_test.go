package guard

import (
	"strings"
	"testing"
)

func TestGlobsAreExpandedWithinLimits(t *testing.T) {
	dir := onDisk(t, map[string]string{"shop/a.log": ""})
	found := Load(dir).judge(func(j *judge) error {
		return j.walker(j.dir).POSIX("rm" + strings.Repeat(" *.log", 10*maxGlobs))
	})
	if found.denial != nil || len(found.paths) > maxGlobs {
		t.Errorf("got %v after finding %d paths", found.denial, len(found.paths))
	}
}

func TestLimits(t *testing.T) {
	g := imaginary(t)
	for name, command := range map[string]string{
		"long":          "echo " + strings.Repeat("a", 1<<20),
		"subshells":     strings.Repeat("( ", 100_000),
		"substitutions": strings.Repeat("$(", 200) + "a" + strings.Repeat(")", 200),
		"prefixes":      strings.Repeat("sudo ", 1000) + "ls",
		"braces":        "echo " + strings.Repeat("{a,b}", 40),
		"doubling":      "a=a;" + strings.Repeat("a=$a$a;", 60),
		"loops":         strings.Repeat("for a in 1 2 3 4 5 6 7 8 9; do ", 9) + ":" + strings.Repeat("; done", 9),
		"eval":          `a='eval "$a"'; eval "$a"`,
		"python":        "python -c '" + strings.Repeat("(", 100_000) + "'",
		"find":          "find . " + strings.Repeat(`\( `, 1000),
		"powershell":    "pwsh -c '" + strings.Repeat("(", 1000) + "'",
	} {
		if got := ruleOf(g.Command(command)); got != "too-large" {
			t.Errorf("%s: got %s", name, got)
		}
	}
	for name, command := range map[string]string{
		"list":    strings.Repeat("mkdir -p a && ", 5000) + "ls",
		"script":  strings.Repeat("a=1; echo \"$a\" | cat\n", 5000),
		"heredoc": "cat > a <<EOF\n" + strings.Repeat("{ ( [ a line $a\n", 10_000) + "EOF",
		"json":    "echo '" + strings.Repeat(`{"a":[1]},`, 20_000) + "'",
	} {
		if got := g.Command(command); got != nil {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
