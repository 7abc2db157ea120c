package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/cli"
)

func TestShop(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("MINICLAW_HOME", t.TempDir())
	if err := os.CopyFS(dir, os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	_ = os.Remove(filepath.Join(dir, "orders.db")) // left by whoever tried the example
	if err := createDatabase(filepath.Join(dir, "orders.db")); err != nil {
		t.Fatal(err)
	}
	expect := func(t *testing.T, command, pattern string) []string {
		t.Helper()
		var out strings.Builder
		args := append(strings.Fields(command), "--config", filepath.Join(dir, "miniclaw.yaml"))
		cli.App{}.Run(t.Context(), args, strings.NewReader(""), &out, &out)
		match := regexp.MustCompile(pattern).FindStringSubmatch(out.String())
		if match == nil {
			t.Fatalf("%s: no match for %s in:\n%s", command, pattern, &out)
		}
		return match
	}
	expect(t, "call get_order_status order_id=1042", `1042  shipped  19.90  2026-03-09`)
	expect(t, "call get_order_status order_id=7", `Order 7 was not found.`)
	id := expect(t, "call cancel_order order_id=1043", `approve ([\w-]+)`)[1]
	expect(t, "approve "+id, `Approved`)
	expect(t, "call cancel_order order_id=1043", `rows_affected\W+1`)
	expect(t, "call list_orders statuses=paid statuses=cancelled", `1044 +李雷 +paid\n1043 +Анна Петрова +cancelled\n$`)
	t.Run("script", func(t *testing.T) {
		if exec.Command("python3", "--version").Run() != nil {
			t.Skip("needs python3")
		}
		expect(t, "call quote_shipping grams=1200 --json", `"price": "9.00"`)
	})
}
