package snapshot

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// growingIndex returns an index of version 4 in which each path is the last one and 4 KB more.
func growingIndex(entries uint32) []byte {
	entry := strings.Repeat("\x00", 60) + "\x0f\xff\x00" + strings.Repeat("a", 4096) + "\x00"
	index := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x04"), entries)
	return append(index, strings.Repeat(entry, int(entries))...)
}

func TestAnIndexWhosePathsAreTooLongIsNotDecoded(t *testing.T) {
	if files, ok := stagedFiles(growingIndex(10)); !ok || len(files) != 10 {
		t.Fatalf("got %d files, %v", len(files), ok)
	}

	large := growingIndex(250) // 1 MB, for 128 MB of paths
	if _, ok := stagedFiles(large); ok {
		t.Error("it was decoded")
	}

	top := t.TempDir()
	if err := os.Mkdir(filepath.Join(top, ".git"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(top, ".git", "index"), large, 0o600); err != nil {
		t.Fatal(err)
	}
	if !readIndex(top).tracksFilesIn("build") {
		t.Error("a folder that may hold tracked files would not be saved")
	}
}
