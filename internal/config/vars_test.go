package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
)

func TestVariablesAreEscapedForTheirPlaceInAURL(t *testing.T) {
	t.Setenv("RAW", "p#s/s+ &%")
	t.Setenv("ESCAPED", "p%40ss")
	t.Setenv("BASE", "https://a.example/v1")
	vars, _ := LoadVars(t.TempDir(), &miniclaw.Secrets{})
	for text, want := range map[string]string{
		"mysql://u:${RAW}@h/db":       "mysql://u:p%23s%2Fs%2B%20%26%25@h/db",
		"mysql://u:${ESCAPED}@h/db":   "mysql://u:p%40ss@h/db",
		"${BASE}/a?b=1&key=${RAW}":    "https://a.example/v1/a?b=1&key=p%23s%2Fs%2B%20%26%25",
		"--password=${RAW}":           "--password=p#s/s+ &%",
		"cd a &&KEY=${RAW}":           "cd a &&KEY=p#s/s+ &%",
		"Bearer ${RAW} ${1} ${BASE}@": "Bearer p#s/s+ &% ${1} https://a.example/v1@",
	} {
		if got, err := vars.Expand(text); got != want {
			t.Errorf("%s gave %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestCredentialsInHeadersAreSecret(t *testing.T) {
	secrets := &miniclaw.Secrets{}
	vars, _ := LoadVars(t.TempDir(), secrets)
	vars.ProtectHeader("Authorization", "Bearer first-value")
	vars.ProtectHeader("X-Api-Key", "second-value")
	vars.ProtectHeader("Accept", "third-value")
	got := secrets.Mask("Bearer first-value second-value third-value")
	want := "Bearer " + miniclaw.Masked + " " + miniclaw.Masked + " third-value"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestCookiesAndLoginsAreSecret(t *testing.T) {
	secrets := &miniclaw.Secrets{}
	vars, _ := LoadVars(t.TempDir(), secrets)
	vars.ProtectHeader("Cookie", "lang=en; sid=0123456789abcdef")
	for _, address := range []string{"http://me:s3cr3t@a.example/x", "https://token-0123456789@b.example/1"} {
		if _, err := vars.Expand(address); err != nil {
			t.Fatal(err)
		}
	}
	got := secrets.MaskResult("lang=en 0123456789abcdef Basic bWU6czNjcjN0 token-0123456789")
	got = strings.ReplaceAll(got, miniclaw.Masked, "M")
	if got != "lang=en M Basic M M" {
		t.Errorf("got %s", got)
	}
}

func TestStoredValuesLoadAsNotepadSavesThem(t *testing.T) {
	dir := t.TempDir()
	err := os.WriteFile(filepath.Join(dir, secretsFileName), []byte("\uFEFF{\r\n\"A_TOKEN\": \"a\"\r\n}"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	if vars, err := LoadVars(dir, &miniclaw.Secrets{}); err != nil || !vars.Stored("A_TOKEN") {
		t.Error("A_TOKEN was not loaded:", err)
	}
}

func TestCredentialsInTheEnvironmentAreSecret(t *testing.T) {
	want := map[string]bool{
		"DB_PASS": true, "DB": true, "UNUSED_API_KEY": true,
		"REGION": false, "MAX_TOKENS": false, "SSH_KEY_PATH": false, "BYPASS": false,
	}
	for name := range want {
		t.Setenv(name, "value-of-"+name+"-0123")
	}
	secrets := &miniclaw.Secrets{}
	EnvVars(secrets).ProtectAll("a: ${DB_PASS}\nenv: {PGPASSWORD: \"${DB}\", AWS_REGION: ${REGION}}")
	for name, masked := range want {
		if got := secrets.MaskResult(os.Getenv(name)) == miniclaw.Masked; got != masked {
			t.Errorf("%s: masked is %v", name, got)
		}
	}
}

func TestASecretStoredLaterIsMasked(t *testing.T) {
	dir, secrets := t.TempDir(), &miniclaw.Secrets{}
	vars, _ := LoadVars(dir, secrets)
	for _, value := range []string{"the-first-value", "the-other-value"} {
		if err := errors.Join(StoreVar(t.Context(), dir, "A", value), vars.RefreshSecrets()); err != nil {
			t.Fatal(err)
		}
		if got := secrets.MaskResult(value); got != miniclaw.Masked {
			t.Errorf("got %s", got)
		}
	}
}
