package home

import (
	"path/filepath"
	"strings"
	"testing"
)

func setUserHome(t *testing.T, dir string) {
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
}

func TestDir(t *testing.T) {
	user, work := t.TempDir(), t.TempDir()
	setUserHome(t, user)
	t.Chdir(work)
	for variable, want := range map[string]string{
		"":        filepath.Join(user, ".miniclaw"),
		"~":       user,
		"~/claw":  filepath.Join(user, "claw"),
		"~backup": filepath.Join(work, "~backup"),
		"data":    filepath.Join(work, "data"),
	} {
		t.Setenv("MINICLAW_HOME", variable)
		if got, err := Dir(); got != want || err != nil {
			t.Errorf("MINICLAW_HOME=%q: got %q, %v; want %q", variable, got, err, want)
		}
	}
}

func TestDirWithoutUserHome(t *testing.T) {
	setUserHome(t, "")
	t.Setenv("MINICLAW_HOME", "")
	if _, err := Dir(); err == nil || !strings.Contains(err.Error(), "MINICLAW_HOME") {
		t.Errorf("got %v, want an error that names MINICLAW_HOME", err)
	}
}
