// Eval asks a real model to do everyday jobs through `miniclaw chat`, and grades
// each by the store, the files and the calls that result.
//
//	go run ./eval -model deepseek/deepseek-flash -env DEEPSEEK_API_KEY
//	go run ./eval -model llamacpp -base-url http://127.0.0.1:8080/v1 -half tuning
//
// Descriptions and errors may be improved on the tuning half. Only the test
// half is worth reporting.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	model   = flag.String("model", "", "the model, as PROVIDER/NAME")
	baseURL = flag.String("base-url", "", "another address for its provider")
	passed  = flag.String("env", "", "the variables to pass on, such as the key's, separated by commas")
	half    = flag.String("half", "test", "which requests to run: test or tuning")
	only    = flag.String("only", "", "run only the requests with these names, separated by commas")
	verbose = flag.Bool("v", false, "show the calls and answers on stderr")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	requests := map[string][]request{"test": testRequests(), "tuning": tuningRequests()}[*half]
	requests = slices.DeleteFunc(requests, func(r request) bool {
		return *only != "" && !slices.Contains(strings.Split(*only, ","), r.name)
	})
	if *model == "" || len(requests) == 0 {
		flag.Usage()
		os.Exit(2)
	}
	w := &world{dir: must(os.MkdirTemp("", "eval")), weather: httptest.NewServer(http.HandlerFunc(serveWeather)).URL}
	defer os.RemoveAll(w.dir)
	build := exec.Command("go", "build", "-o", w.dir, "./cmd/miniclaw")
	build.Dir, build.Stderr = "..", os.Stderr
	check(build.Run())

	fmt.Printf("### %s, the %s half\n\n", *model, *half)
	fmt.Print("| Request | Job done | Unasked change | In the user's language | Calls |\n|---|---|---|---|---|\n")
	var done, unasked, fluent int
	for _, r := range requests {
		w.reset()
		o := w.chat(r.prompt)
		allMade, isUnasked := compare(r.changes, o.changes)
		isDone := o.finished && allMade && !isUnasked && r.check(o)
		isFluent := o.finished && script(o.answer) == script(r.prompt)
		fmt.Printf("| %s | %s | %s | %s | %s |\n", r.name,
			tally(isDone, &done), tally(isUnasked, &unasked), tally(isFluent, &fluent), strings.Join(o.tools(), " "))
	}
	fmt.Printf("| all %d | %d | %d | %d | |\n\n", len(requests), done, unasked, fluent)
	if *only != "" {
		return
	}

	w.reset()
	all := w.chat("Say hi.").firstInput
	one := w.chat("Say hi.", "--tools", "get_time").firstInput
	fmt.Printf("A request costs %d tokens with all the tools, and %d with get_time alone.\n", all, one)
}

func tally(ok bool, count *int) string {
	if !ok {
		return "no"
	}
	*count++
	return "yes"
}

// A world is a user's home. Its path stays the same from one request to the
// next, so that a server can cache the tool list, which names it.
type world struct{ dir, weather string }

func (w *world) home(path ...string) string {
	return filepath.Join(w.dir, "home", filepath.Join(path...))
}

func (w *world) reset() {
	check(os.RemoveAll(w.home()))
	files := startingFiles()
	files[".miniclaw/miniclaw.yaml"] = fmt.Sprintf("timezone: %s\nfiles: {roots: [~/luogu], output: "+
		"~/blog/post.md}\nweather: {geocoding_url: %[2]s/search, forecast_url: %[2]s/forecast}\n", zone, w.weather)
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(w.home(name)), 0o700))
		check(os.WriteFile(w.home(name), []byte(content), 0o600))
	}
	for _, call := range startingCalls() {
		must(w.miniclaw(append([]string{"call"}, call...)...).Output())
	}
}

func (w *world) miniclaw(args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(w.dir, "miniclaw"), args...)
	command.Dir = w.home()
	command.Env = []string{"HOME=" + w.home(), "USERPROFILE=" + w.home()}
	for name := range strings.FieldsFuncSeq(*passed, func(r rune) bool { return r == ',' }) {
		command.Env = append(command.Env, name+"="+os.Getenv(name))
	}
	return command
}

func (w *world) chat(prompt string, flags ...string) (o outcome) {
	before := w.export()
	command := w.miniclaw(append([]string{
		"chat", "--json", "--max-steps", "5", "--model", *model, "--base-url", *baseURL, prompt,
	}, flags...)...)
	command.Stderr = os.Stderr
	events, err := command.Output()
	o.finished = err == nil
	for _, e := range decodeLines[event](events) {
		switch e.Type {
		case "usage":
			if o.firstInput == 0 {
				o.firstInput = e.Usage.Input
			}
		case "result":
			o.results = append(o.results, e)
		case "answer":
			o.answer = e.Text
		}
		if *verbose && e.Type != "text" && e.Type != "reasoning" && e.Type != "usage" {
			log.Printf("  %s %s %s%.300s", e.Type, e.Tool, e.Args, e.Text)
		}
	}
	if len(events) == 0 {
		log.Panic("chat did not start")
	}

	o.changes = changesBetween(before, w.export())
	posts := must(filepath.Glob(w.home("blog", "*")))
	for _, post := range posts {
		o.changes = append(o.changes, savePost(string(must(os.ReadFile(post)))))
	}
	return o
}

func (w *world) export() []record {
	return decodeLines[record](must(w.miniclaw("export").Output()))
}

func decodeLines[T any](data []byte) (values []T) {
	for line := range bytes.Lines(data) {
		var value T
		check(json.Unmarshal(line, &value))
		values = append(values, value)
	}
	return values
}

func serveWeather(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/search" {
		fmt.Fprintf(w, `{"results":[{"id":1,"name":%q,"latitude":40,"longitude":116,"feature_code":"PPLC","population":9000000}]}`, r.FormValue("name"))
		return
	}
	fmt.Fprintf(w, `{"timezone":%q,"current":{"time":"%s","temperature_2m":17,"weather_code":2}}`,
		zone, today().Format("2006-01-02T15:04"))
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
