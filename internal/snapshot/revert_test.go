package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestRevertLeavesWhatChangedSince(t *testing.T) {
	d := newDesk(t, "a", "1", "b", "1", "c", "1", "mine", "1")
	d.script(func() {
		d.write("a", "2", "b", "2", "new/x", "2", "new/y", "2")
		d.remove("c")
	})
	d.write("b", "3", "c", "3", "mine", "3", "new/z", "3")

	d.revert(RevertOptions{}, "b", "c", "new")
	d.want("a", "1", "b", "3", "c", "3", "mine", "3", "new/x", "-", "new/z", "3")

	forced := d.revert(RevertOptions{ID: 1, Paths: []string{d.path("b")}, Force: true})
	d.want("b", "1", "c", "3")
	d.revert(RevertOptions{ID: forced.ID})
	d.want("b", "3")
}

func TestBareRevertGoesFurtherBack(t *testing.T) {
	d := newDesk(t, "a", "1", "b", "1")
	d.script(func() { d.write("a", "2", "b", "2") })
	d.script(func() { d.write("a", "3") })
	d.script(func() { d.write("c", "3") })
	d.write("c", "mine")

	d.revert(RevertOptions{}, "c")
	d.revert(RevertOptions{Paths: []string{d.path("b")}})
	d.want("a", "3", "b", "1")
	d.revert(RevertOptions{})
	d.want("a", "2")
	d.revert(RevertOptions{})
	d.want("a", "1", "b", "1", "c", "mine")
	if _, err := d.store.Revert(t.Context(), d.root, RevertOptions{}); !errors.Is(err, ErrNothingToRevert) {
		t.Errorf("got %v", err)
	}
}

func TestSinceKeepsEditsBetweenCalls(t *testing.T) {
	d := newDesk(t, "a", "1", "b", "1")
	d.script(func() { d.write("a", "2", "b", "2") })
	d.write("a", "mine", "c", "mine")
	d.script(func() { d.write("a", "3", "b", "3") })

	d.revert(RevertOptions{ID: 1, Since: true}, "a")
	d.want("a", "mine", "b", "1", "c", "mine")
}

func TestRevertWritesThroughNoLink(t *testing.T) {
	d := newDesk(t, "docs/a", "1", "docs/b", "1", "../elsewhere/b", "2", "../elsewhere/c", "2")
	d.script(func() {
		d.remove("docs/a")
		d.write("docs/b", "2", "docs/c", "2")
	})
	d.remove("docs")
	if err := os.Symlink(d.path("../elsewhere"), d.path("docs")); err != nil {
		t.Skip(err)
	}

	d.revert(RevertOptions{Force: true}, "docs/a", "docs/b")
	d.want("../elsewhere/a", "-", "../elsewhere/b", "2", "../elsewhere/c", "2")
}

func TestWholeProjectComesBack(t *testing.T) {
	d := newDesk(t, "src/a", "1")
	d.commitAll()
	d.write("draft", "1")
	before := d.tree()
	wantText(t, d.script(func() { d.remove(".") }), ".git, draft")

	d.revert(RevertOptions{})
	d.wantTree(before)
	d.git("fsck --strict")
}

func TestDamagedCopyIsNotRestored(t *testing.T) {
	d := newDesk(t, "a", "precious")
	d.script(func() { d.write("a", "2") })
	pack := join(d.store.folderOf(d.root), "1.pack")
	data, err := os.ReadFile(pack)
	d.check(err)
	d.check(os.WriteFile(pack, []byte(strings.Replace(string(data), "precious", "precioux", 1)), 0o600))

	before := d.tree()
	d.revert(RevertOptions{}, "a")
	d.wantTree(before)
}

func TestFileThatCannotBeSavedIsNotRemoved(t *testing.T) {
	d := newDesk(t, "old.bin", "", "new.bin", "")
	d.check(os.Truncate(d.path("old.bin"), maxFileSize+1))
	notice := d.script(func() {
		d.remove("old.bin")
		d.check(os.Truncate(d.path("new.bin"), maxFileSize+1))
	})
	wantText(t, notice, "old.bin (larger than 100 MB)")

	d.revert(RevertOptions{Force: true}, "new.bin", "old.bin")
	if info, err := os.Stat(d.path("new.bin")); err != nil || info.Size() != maxFileSize+1 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestModeComesBackWithoutACopy(t *testing.T) {
	d := newDesk(t, "big.bin", "")
	d.check(os.Truncate(d.path("big.bin"), maxFileSize+1))
	d.script(func() { d.check(os.Chmod(d.path("big.bin"), 0)) })

	d.revert(RevertOptions{})
	if info, err := os.Stat(d.path("big.bin")); err != nil || info.Mode()&0o200 == 0 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestDiffShowsNoSecret(t *testing.T) {
	d := newDesk(t, ".env", "TOKEN=4242\n", "id_rsa", "4242\n", "a.txt", "one\ntwo\n", "a.bin", "\x00")
	d.script(func() {
		d.write(".env", "TOKEN=42424\n", "a.txt", "one\n2\n", "a.bin", "\x00\x00")
		d.check(os.Rename(d.path("id_rsa"), d.path("plain.txt")))
	})

	_, diffs, err := d.store.Diff(t.Context(), d.root, 1)
	d.check(err)
	var got []string
	for _, f := range diffs {
		got = append(got, f.Path+": "+f.Patch+f.Note)
	}
	const hidden = "a secret file, which is not shown"
	wantText(t, strings.Join(got, "|"), ".env: "+hidden+"|a.bin: not UTF-8 text, from 1 to 2 bytes|"+
		"a.txt: --- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n|id_rsa: "+hidden+"|plain.txt: "+hidden)
}

func TestDiffShowsNoPasswordFromPartOfAFile(t *testing.T) {
	for _, test := range []struct{ file, line, copied, shown string }{
		{".netrc", "machine h login me password open-sesame", "", "machine h login me password ***"},
		{".netrc", "machine h login me password open-sesame", "with open-sesame", "with ***"},
		{".netrc", "machine h login me password a:b=c account x1", "", "machine h login me password *** account ***"},
		{".netrc", `password "open sesame"`, "", `password "***"`},
		{".pgpass", "db:5432:shop:me:sesame", "", "db:5432:shop:me:***"},
		{".git-credentials", "https://me:open-sesame@h", "with open-sesame", "with ***"},
		{".env", "DB_PASSWORD=sesame", "DB_PASSWORD=sesame, sesame seeds", "DB_PASSWORD=***, sesame seeds"},
	} {
		d := newDesk(t, test.file, "# mine\n"+test.line+"\n")
		d.script(func() { d.write("copy", cmp.Or(test.copied, test.line)+"\n") })

		_, diffs, err := d.store.Diff(t.Context(), d.root, 1)
		d.check(err)
		wantText(t, diffs[0].Patch, "+"+test.shown+"\n")
	}
}

func TestDiffShowsNoSecretThatWasCopied(t *testing.T) {
	const dotenv = "MODE=development\nDB_PASSWORD='correct horse'\nDB=postgres://app:hunter2@db/shop\n"
	const key = "-----BEGIN KEY-----\nb3BlbnNzaC1rZXk/djEAAAAABG5vbmU=\n"
	d := newDesk(t, ".env", dotenv, "deploy/id_rsa", key, "old/.env", "API_KEY=from-an-old-file\n")
	t.Setenv("GH_TOKEN", "from-the-environment")
	d.script(func() { d.remove("old") })
	d.script(func() {
		d.write("copy", dotenv, "log", "login with correct horse\n"+dotenv+key+"from-an-old-file from-the-environment\n")
	})

	_, diffs, err := d.store.Diff(t.Context(), d.root, 2)
	d.check(err)
	shown := fmt.Sprint(diffs)
	for _, secret := range []string{"horse", "hunter2", "b3Blbn", "from-an-old", "from-the-env"} {
		if strings.Contains(shown, secret) {
			t.Errorf("%s is shown in %s", secret, shown)
		}
	}
	wantText(t, shown, "+login with ***\n+MODE=development\n")
	wantText(t, diffs[0].Note, "a secret file")
}
