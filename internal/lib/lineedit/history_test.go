package lineedit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestHistoryIsSharedAndBounded(t *testing.T) {
	file := HistoryFile(filepath.Join(t.TempDir(), "history"))
	old := "damaged\n" + strings.Repeat(`{"text":"old"}`+"\n", maxEntries)
	if err := os.WriteFile(string(file), []byte(old), 0o600); err != nil {
		t.Fatal(err)
	}
	add := func(entry string) {
		if err := file.Add(t.Context(), Entry{Text: entry}); err != nil {
			t.Error(err)
		}
	}

	var writers sync.WaitGroup
	for i := range 4 {
		writers.Go(func() { add(fmt.Sprint(i)) })
	}
	writers.Wait()
	add("两\n行")
	add("两\n行")
	add(strings.Repeat("x", maxEntryBytes+1))

	entries, err := file.Load()
	if err != nil || len(entries) != maxEntries {
		t.Fatalf("%d entries: %v", len(entries), err)
	}
	var newest []string
	for _, entry := range entries[maxEntries-6:] {
		newest = append(newest, entry.Text)
	}
	slices.Sort(newest)
	if !slices.Equal(newest, []string{"0", "1", "2", "3", "old", "两\n行"}) {
		t.Errorf("got %q", newest)
	}
}
