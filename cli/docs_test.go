package cli_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/modeltest"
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

var codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```")

// Sessions are run, configs are loaded, command lines are parsed, Go is taken
// from code that compiles, and links lead somewhere.
func TestTheManual(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples are for a POSIX shell")
	}
	sources := goSources(t)
	goEnv := goEnvironment(t)
	top, _ := filepath.Glob("../*.md")
	manual, _ := filepath.Glob("../docs/*.md")
	examples, _ := filepath.Glob("../examples/*/README.md")
	for _, page := range slices.Concat(top, manual, examples) {
		t.Run(strings.TrimPrefix(page, "../"), func(t *testing.T) {
			t.Parallel()
			checkLinks(t, page)

			session := sessionOf(t, page)
			if session != "" && slices.Contains(manual, page) && filepath.Base(page) != "README.md" {
				session = sessionOf(t, "../docs/README.md") + session // the index sets up the example shop
			}
			checkSession(t, slices.Concat(goEnv, imitationsFor(t, page)), session)
			if slices.Contains(examples, page) { // their other blocks need the example's own config
				return
			}

			for _, block := range codeBlock.FindAllStringSubmatch(text(t, page), -1) {
				switch language, code := block[1], block[2]; language {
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

// imitationsFor returns the variables that put an imitation on loopback in place of a page's outside service.
func imitationsFor(t *testing.T, page string) []string {
	var config string
	switch filepath.Base(page) {
	case "weather.md":
		config = localWeatherConfig(t)
	case "chat.md":
		model := modeltest.New(t,
			modeltest.Use("add_todo", `{"content":"send the report","priority":"high"}`),
			modeltest.Turn{Text: "It is on your list, with high priority."})
		config = "model: deepseek\nbase_url: " + model.URL
	default:
		return nil
	}

	path := filepath.Join(t.TempDir(), "miniclaw.yaml")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"MINICLAW_CONFIG=" + path}
}

func localWeatherConfig(t *testing.T) string {
	const reply = `{"results": [{"name": "杭州", "admin1": "浙江", "country": "中国"}], "timezone": "Asia/Shanghai",
		"current": {"time": "2030-03-04T10:15", "weather_code": 2, "temperature_2m": 11.4, "apparent_temperature": 9.8,
			"relative_humidity_2m": 62, "wind_speed_10m": 8.3},
		"daily": {"time": ["2030-03-04"], "weather_code": [61], "temperature_2m_min": [7.1], "temperature_2m_max": [15.2],
			"precipitation_sum": [1.2], "precipitation_probability_max": [40]}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply) }))
	t.Cleanup(server.Close)
	return fmt.Sprintf("weather: {geocoding_url: %q, forecast_url: %[1]q}", server.URL)
}

// goEnvironment returns the variables with which a session's `go run` finds the caches, and downloads nothing.
func goEnvironment(t *testing.T) []string {
	env := []string{"GOPROXY=off"}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "GOTOOLCHAIN", "CGO_ENABLED"} {
		value, err := exec.Command("go", "env", name).Output()
		if err != nil {
			t.Fatal(err)
		}
		env = append(env, name+"="+strings.TrimSpace(string(value)))
	}
	return env
}

func shellCommand(home, script string) *exec.Cmd {
	command := exec.Command("sh", "-c", script)
	command.Dir = home
	command.Env = append(program(home).Env, "PATH="+os.Getenv("PATH"), "TZ=UTC")
	return command
}

func shell(home, script string) (string, error) {
	output, err := shellCommand(home, script).CombinedOutput()
	return string(output), err
}

// sessionOf returns a page's console blocks, end to end.
func sessionOf(t *testing.T, page string) (session string) {
	for _, block := range codeBlock.FindAllStringSubmatch(text(t, page), -1) {
		if block[1] == "console" {
			session += block[2]
		}
	}
	return session
}

// checkSession types a session's commands into one shell, which starts in the clone, and compares what each prints.
func checkSession(t *testing.T, env []string, session string) {
	const separator = "-- the command has ended --"
	exchanges := strings.Split("\n"+session, "\n$ ")[1:]
	var script strings.Builder
	for _, exchange := range exchanges {
		line, _, _ := strings.Cut(exchange, "\n")
		fmt.Fprintf(&script, "%s\n", line)
		if strings.HasPrefix(line, "cd ") { // or else the commands that follow would change the clone
			fmt.Fprintln(&script, "test -f go.mod && exit")
		}
		fmt.Fprintf(&script, "echo '%s'\n", separator)
	}

	command := shellCommand(t.TempDir(), script.String())
	command.Dir = ".."
	command.Env = slices.Concat(command.Env, env, []string{"TMPDIR=" + t.TempDir()})
	output, _ := command.CombinedOutput()
	printed := strings.Split(string(output), separator)
	if len(printed) != len(exchanges)+1 {
		t.Fatalf("the session ended early:\n%s", output)
	}
	for i, exchange := range exchanges {
		line, want, _ := strings.Cut(exchange, "\n")
		if got := strings.TrimSpace(printed[i]); !outputPattern(want).MatchString(got) {
			t.Errorf("$ %s\n%s\nThe page says:\n%s", line, got, want)
		}
	}
}

// outputPattern matches what a page shows as a command's output. There, … stands for
// anything, a time for any time, and an approval's id for any other.
func outputPattern(shown string) *regexp.Regexp {
	pattern := regexp.QuoteMeta(strings.TrimSpace(shown))
	for _, varying := range []string{`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`, `id \w{12}`, `approve \w{12}`} {
		pattern = regexp.MustCompile(varying).ReplaceAllLiteralString(pattern, varying)
	}
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(pattern, "…", ".*") + "$")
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

// withoutApostrophes drops them as GitHub does when it makes a heading's anchor.
func withoutApostrophes(page string) string { return strings.ReplaceAll(page, "'", "") }

func checkLinks(t *testing.T, page string) {
	for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text(t, page), -1) {
		target := page
		if link[1] != "" {
			target = filepath.Join(filepath.Dir(page), link[1])
		}
		heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(regexp.QuoteMeta(link[2]), "-", `\W+`) + "$")
		if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(withoutApostrophes(text(t, target))) {
			t.Errorf("%s leads nowhere", link[0])
		}
	}
}
