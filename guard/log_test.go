package guard

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestLogIsBoundedAndHoldsNoArguments(t *testing.T) {
	g := Load(onDisk(t, map[string]string{}))
	denial := g.Command("TOKEN=hunter2 git push -f https://me:hunter2@git.example/a")
	for range 10_000 {
		if err := g.Log(denial); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{logName, oldLogName} {
		text, err := os.ReadFile(filepath.Join(g.home, name))
		if err != nil || len(text) > maxLog+1024 || bytes.Contains(text, []byte("hunter2")) {
			t.Errorf("%s: %d bytes, %v: %.200s", name, len(text), err, text)
		}
	}
	entries, err := ReadLog()
	if err != nil || len(entries) < 1000 {
		t.Fatalf("got %d entries, %v", len(entries), err)
	}
	first := entries[0]
	last := entries[len(entries)-1]
	if last.Rule != "git-push-force" || last.Program != "git" || last.Folder != g.dir || !first.Time.Before(last.Time) {
		t.Errorf("got %+v to %+v", first, last)
	}
}
