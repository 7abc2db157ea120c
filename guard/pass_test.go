package guard

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// offeredPass sends an event that needs a pass, and returns the id that the user is told.
func offeredPass(t *testing.T, event string) string {
	t.Helper()
	got := runHook(nil, event)
	match := regexp.MustCompile("`miniclaw guard allow (\\w+)`").FindStringSubmatch(got.stderr)
	if got.status != 2 || match == nil {
		t.Fatalf("got %+v", got)
	}
	return match[1]
}

func TestPassLetsOneCallThroughOnce(t *testing.T) {
	dir := onDisk(t, map[string]string{})
	event := shellEvent(codex, dir, "dropdb shop")
	id := offeredPass(t, event)
	offeredPass(t, event) // trying again grants nothing

	description, err := Load(dir).Allow(id)
	if err != nil || !strings.HasPrefix(description, "dropdb shop\n") {
		t.Fatalf("got %q, %v", description, err)
	}
	offeredPass(t, shellEvent(codex, dir, "dropdb shop; dropdb other"))
	offeredPass(t, shellEvent(codex, dir+"/api", "dropdb shop"))

	var passed atomic.Int32
	var hooks sync.WaitGroup
	for range 8 {
		hooks.Go(func() {
			if runHook(nil, event).verdict() == "allow" {
				passed.Add(1)
			}
		})
	}
	hooks.Wait()
	if passed.Load() != 1 {
		t.Errorf("%d of 8 calls passed", passed.Load())
	}
}

func TestPassExpires(t *testing.T) {
	dir := onDisk(t, map[string]string{})
	g := Load(dir)
	event := shellEvent(codex, dir, "dropdb shop")
	age := func(file string) {
		if err := os.Chtimes(file, time.Time{}, time.Now().Add(-2*passLifetime)); err != nil {
			t.Fatal(err)
		}
	}

	id := offeredPass(t, event)
	age(g.passes().offered(id))
	if _, err := g.Allow(id); err == nil {
		t.Error("an expired offer was granted")
	}

	if _, err := g.Allow(offeredPass(t, event)); err != nil {
		t.Fatal(err)
	}
	age(g.passes().granted(id))
	offeredPass(t, event)
	if exists(g.passes().granted(id)) {
		t.Error("the expired pass was kept")
	}
}

func TestAgentCannotGrantAPass(t *testing.T) {
	dir := onDisk(t, map[string]string{})
	id := offeredPass(t, shellEvent(codex, dir, "dropdb shop"))
	for _, command := range []string{
		"miniclaw guard allow " + id,
		`"$M" guard allow ` + id,
		fmt.Sprintf("cd ~/.miniclaw/passes && mv %s.offered %[1]s.granted", id),
		"cp -r /tmp/made ~/.miniclaw/passes",
		"cat .env", // nor is there a pass for a denial
	} {
		got := runHook(nil, shellEvent(codex, dir, command))
		if got.status != 2 || strings.Contains(got.stderr, "let it through once") {
			t.Errorf("%s: got %+v", command, got)
		}
	}

	t.Setenv("CODEX_THREAD_ID", "1") // as in a script that the agent starts
	if _, err := Load(dir).Allow(id); err == nil || !strings.Contains(err.Error(), "CODEX_THREAD_ID") {
		t.Errorf("got %v", err)
	}
}
