package cli_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func text(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func withoutLayout(code string) string { return strings.Join(strings.Fields(code), " ") }

// goSources returns all of the module's Go code, which go test compiles.
func goSources(t *testing.T) string {
	var all strings.Builder
	if err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Base(path)
		if err == nil && entry.IsDir() && (name == "node_modules" || name[0] == '.' && name != "..") {
			return filepath.SkipDir
		}
		if err == nil && !entry.IsDir() && strings.HasSuffix(path, ".go") {
			all.WriteString(withoutLayout(text(t, path)))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return all.String()
}

// Sessions are run, configs are loaded, command lines are parsed, Go is taken
// from code that compiles, and links lead somewhere.
func TestTheManual(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples are for a POSIX shell")
	}
	sources := goSources(t)
	pages, _ := filepath.Glob("../docs/*.md")
	top, _ := filepath.Glob("../*.md")
	for _, page := range append(pages, top...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			checkLinks(t, page)
			home := t.TempDir()
			for _, block := range regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```").FindAllStringSubmatch(text(t, page),
				-1) {
				switch language, code := block[1], block[2]; language {
				case "console":
					checkSession(t, home, code)
				case "sh":
					checkCommandLines(t, code)
				case "yaml":
					checkConfig(t, code, filepath.Base(page) == "guard.md")
				case "go":
					if !strings.Contains(sources, withoutLayout(code)) {
						t.Errorf("no Go file has this:\n%s", code)
					}
				}
			}
		})
	}
}

func shell(home, script string) (string, error) {
	command := exec.Command("sh", "-c", script)
	command.Dir = home
	command.Env = append(program(home).Env, "PATH="+os.Getenv("PATH"), "TZ=UTC")
	output, err := command.CombinedOutput()
	return string(output), err
}

// In what a command prints, … stands for anything.
func checkSession(t *testing.T, home, session string) {
	for _, exchange := range strings.Split("\n"+session, "\n$ ")[1:] {
		line, want, _ := strings.Cut(exchange, "\n")
		got, _ := shell(home, line)
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), "…", ".*")
		if !regexp.MustCompile("(?s)^" + pattern + "$").MatchString(strings.TrimSpace(got)) {
			t.Errorf("$ %s\n%s\nThe page says:\n%s", line, got, want)
		}
	}
}

func checkCommandLines(t *testing.T, script string) {
	for _, line := range regexp.MustCompile(`(?m)(?:^|\| )miniclaw ((?:"[^"]*"|'[^']*'|[^#<>|&\\\n])*)`).FindAllStringSubmatch(script, -1) {
		if output, err := shell(t.TempDir(), "miniclaw "+line[1]+" --help"); err != nil {
			t.Errorf("miniclaw %s: %s", line[1], output)
		}
	}
}

func checkConfig(t *testing.T, config string, ofTheGuard bool) {
	o := &office{t: t, home: t.TempDir()}
	name, args := "miniclaw.yaml", []string{"tools", "get_time"}
	o.env = []string{"MINICLAW_HOME=" + o.home}
	if ofTheGuard {
		name, args = "guard.yaml", []string{"guard", "explain", "ls"}
	}
	o.write(name, config)
	if output, err := o.command(args...).CombinedOutput(); err != nil {
		t.Errorf("%s\n%s", config, output)
	}
}

func checkLinks(t *testing.T, page string) {
	for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text(t, page), -1) {
		target := page
		if link[1] != "" {
			target = filepath.Join(filepath.Dir(page), link[1])
		}
		heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(regexp.QuoteMeta(link[2]), "-", `\W+`) + "$")
		if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(text(t, target)) {
			t.Errorf("%s leads nowhere", link[0])
		}
	}
}
