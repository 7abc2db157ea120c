package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWriteKeepsAttributesAndTheAccessList(t *testing.T) {
	// The owner and user 1234 may read and write, and the group nothing, though the mode's bits for it say rw.
	const list = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x02\x00\x06\x00\xd2\x04\x00\x00" +
		"\x04\x00\x00\x00\xff\xff\xff\xff" + "\x10\x00\x06\x00\xff\xff\xff\xff" + "\x20\x00\x00\x00\xff\xff\xff\xff"
	attributes := map[string]string{"user.tags": "draft", "user.empty": "", accessList: list}

	file := filepath.Join(t.TempDir(), "post.md")
	if err := os.WriteFile(file, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range attributes {
		err := unix.Setxattr(file, name, []byte(value), 0)
		if errors.Is(err, errors.ErrUnsupported) {
			t.Skip("the temporary folder's disk has no", name)
		}
		if err != nil {
			t.Fatal(err)
		}
	}

	if err := Write(file, []byte("new"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range attributes {
		buffer := make([]byte, 100)
		size, err := unix.Getxattr(file, name, buffer)
		if err != nil || string(buffer[:size]) != want {
			t.Errorf("%s is %q: %v", name, buffer, err)
		}
	}
}
