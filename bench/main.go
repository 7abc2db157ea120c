// Bench measures miniclaw beside its peers, in one run, and prints Markdown
// tables. It needs Linux, Node 24 and Python 3.11.
//
//	go run . [SUITE…]
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
)

// A suite is one table or a few.
type suite struct {
	name    string
	install func() // fetches pinned peers; the only part with a network
	measure func()
}

func suites() []suite {
	return []suite{
		{"stdio", installServers, measureStdio},
		{"store", func() {}, measureStore},
		{"rules", func() {}, measureRules},
		{"guard", installGuards, measureGuard},
		{"snapshots", func() {}, measureSnapshots},
		{"files", installFilesystem, measureFiles},
		{"documents", func() {}, measureDocuments},
		{"declared", installDatabases, measureDeclared},
		{"explore", installExplorers, measureExplore},
		{"apis", installDescriptions, measureAPIs},
		{"servers", func() {}, measureServers},
		{"search", func() {}, measureSearch},
		{"chat", installAgents, measureChat},
		{"http", installServers, measureHTTP},
		{"service", func() {}, measureService},
		{"postgres", func() {}, measurePostgres},
		{"workflow", installWorkflows, measureWorkflows},
		{"everything", func() {}, measureEverything},
		{"soak", func() {}, measureSoak},
	}
}

// isolated is set in the second run of this program, which has only loopback.
const isolated = "BENCH_ISOLATED"

func main() {
	log.SetFlags(0)
	chosen := suites()
	if len(os.Args) > 1 {
		chosen = slices.DeleteFunc(chosen, func(s suite) bool { return !slices.Contains(os.Args[1:], s.name) })
	}
	if len(chosen) < len(os.Args[1:]) {
		for _, s := range suites() {
			fmt.Println(s.name)
		}
		log.Fatal("unknown suite; those are the known ones")
	}
	if os.Getenv(isolated) == "" {
		buildOurs()
		for _, s := range chosen {
			s.install()
		}
		if again := isolation(); again != nil {
			check(again.Run())
			return
		}
		log.Print("no network namespace can be made here, so the peers run without one")
	}
	defer removeScratch()
	defer stopPostgres()
	for _, s := range chosen {
		s.measure()
	}
}

// isolation returns this program again, in a network namespace of its own.
func isolation() *exec.Cmd {
	args := []string{"--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	if os.Geteuid() != 0 {
		args = slices.Insert(args, 0, "--map-root-user")
	}
	if exec.Command("unshare", append(args, "true")...).Run() != nil {
		return nil
	}
	again := exec.Command("unshare", slices.Concat(args, []string{must(os.Executable())}, os.Args[1:])...)
	again.Env = append(os.Environ(), isolated+"=1")
	again.Stdout = os.Stdout
	again.Stderr = os.Stderr
	return again
}

// check ends the run: a figure from a step that failed would mean nothing.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
