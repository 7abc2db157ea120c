package cli_test

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// program returns the real program, with nothing of this machine's set-up.
func program(home string, args ...string) *exec.Cmd {
	command := exec.Command("miniclaw", args...)
	command.Env = []string{
		"HOME=" + home, "USERPROFILE=" + home, "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"), "GORACE=" + promptExit,
		"GOCOVERDIR=" + os.Getenv("GOCOVERDIR"),
	}
	command.Dir = home
	return command
}

func TestNoAcknowledgedNoteIsLostToKill(t *testing.T) {
	home := t.TempDir()
	acknowledged := make([][]string, 6)
	var writers sync.WaitGroup
	for writer := range acknowledged {
		writers.Go(func() {
			random := rand.New(rand.NewPCG(uint64(writer), 0))
			for life := range 5 {
				// The first life may end while the store is being created.
				notes := addNotesUntilKilled(t, home, fmt.Sprintf("note-%d-%d", writer, life), life*5,
					time.Duration(random.IntN(30_000))*time.Microsecond)
				acknowledged[writer] = append(acknowledged[writer], notes...)
			}
		})
	}
	writers.Wait()

	export, err := program(home, "export").Output()
	if err != nil {
		t.Fatal(err)
	}
	copies := map[string]int{}
	for _, content := range regexp.MustCompile(`note-[\d-]+`).FindAllString(string(export), -1) {
		copies[content]++
		if copies[content] > 1 {
			t.Errorf("%s is doubled", content)
		}
	}
	for _, notes := range acknowledged {
		for _, content := range notes {
			if copies[content] == 0 {
				t.Errorf("%s was acknowledged and is lost", content)
			}
		}
	}
	log, err := program(home, "log", "--json", "--limit", "1000000").Output()
	if logged := bytes.Count(log, []byte(`"change":`)); err != nil || logged != len(copies) || logged < 300 {
		t.Errorf("%d notes, but %d log entries with an undo record: %v", len(copies), logged, err)
	}
}

// addNotesUntilKilled kills a server a while after its first few notes.
func addNotesUntilKilled(t *testing.T, home, prefix string, first int, delay time.Duration) (acknowledged []string) {
	server := program(home, "serve")
	in, _ := server.StdinPipe()
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Error(err)
		return nil
	}
	defer func() { _ = server.Wait() }()
	replies := bufio.NewScanner(out)
	fmt.Fprintln(in, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`)
	replies.Scan()
	for n := 0; ; n++ {
		if n == first {
			time.AfterFunc(delay, func() { _ = server.Process.Kill() })
		}
		content := fmt.Sprintf("%s-%d", prefix, n)
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add_note","arguments":{"content":%q}}}`+"\n", content)
		if !replies.Scan() {
			return acknowledged
		}
		if !strings.Contains(replies.Text(), "structuredContent") {
			t.Errorf("%s: %s", content, replies.Text())
		}
		acknowledged = append(acknowledged, content)
	}
}
