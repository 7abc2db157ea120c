package install

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/lib/secretfile"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

func newService(m Machine, vars map[string]string, argv ...string) Service {
	m.Getenv = func(name string) string { return vars[name] }
	return m.Service("miniclaw-worker", argv, filepath.Join(m.Home, ".miniclaw"))
}

func applyService(t *testing.T, plan func() ([]Change, error)) int {
	t.Helper()
	return apply(t, func(Setup) ([]Change, error) { return plan() }, setup)
}

// definition returns a unit as it is, and of an XML file the texts, each followed by |.
func definition(t *testing.T, s Service) string {
	text := read(t, s.definition.path)
	if filepath.Ext(s.definition.path) == ".service" {
		return text
	}

	decoder := xml.NewDecoder(textio.NewReader(strings.NewReader(text)))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	texts := ""
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		}
		if err != nil {
			t.Fatal(err)
		}
		if data, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(data)) > 0 {
			texts += string(data) + "|"
		}
	}
}

func TestServices(t *testing.T) {
	for system, want := range map[string]string{
		"linux":   `ExecStart="/a b/miniclaw" "worker" "--root" "D:\\50%% <$$x>\\"`,
		"darwin":  `|/a b/miniclaw|worker|--root|D:\50% <$x>\|`,
		"windows": `|--headless "/a b/miniclaw" "worker" "--root" "D:\50% <$x>\\"|`,
	} {
		service := newService(newMachine(t, system), nil, "/a b/miniclaw", "worker", "--root", `D:\50% <$x>\`)
		first := applyService(t, service.Install)
		second := applyService(t, service.Install)
		if first != 1 || second != 0 {
			t.Errorf("%s: %d changes, and then %d", system, first, second)
		}
		if got := definition(t, service); !strings.Contains(got, want) {
			t.Errorf("%s: no %s in %s", system, want, got)
		}
		applyService(t, service.Uninstall)
		if exists(service.definition.path) {
			t.Errorf("%s: the file is still there", system)
		}
	}
}

var shellVars = map[string]string{
	"HTTPS_PROXY":    "http://ada:p%40ss=$x@proxy.test:3128",
	"no_proxy":       "localhost, <fe80::1%eth0>",
	"SSL_CERT_FILE":  "company.pem",
	"TZ":             "Asia/Shanghai",
	"OPENAI_API_KEY": "not for the worker",
}

func TestWorkerKeepsProxyAndZone(t *testing.T) {
	certificate, err := filepath.Abs("company.pem")
	if err != nil {
		t.Fatal(err)
	}
	for system, wanted := range map[string][]string{
		"linux":   {`"no_proxy=localhost, <fe80::1%%eth0>"`, `"TZ=Asia/Shanghai"`},
		"darwin":  {"|no_proxy|localhost, <fe80::1%eth0>|", "|TZ|Asia/Shanghai|", "|" + certificate + "|"},
		"windows": {"no_proxy=localhost, <fe80::1%eth0>\n", "TZ=Asia/Shanghai\n", "=" + certificate + "\n"},
	} {
		service := newService(newMachine(t, system), shellVars, "/miniclaw", "worker")
		applyService(t, service.Install)
		open := definition(t, service)
		private := read(t, service.envFile.path)

		for _, want := range append(wanted, "--env-file", "HTTPS_PROXY="+shellVars["HTTPS_PROXY"]+"\n") {
			if !strings.Contains(open+private, want) {
				t.Errorf("%s: no %s in\n%s\n%s", system, want, open, private)
			}
		}
		if strings.Contains(open, "ada") || strings.Contains(open+private, "OPENAI") {
			t.Errorf("%s: a secret is in\n%s\n%s", system, open, private)
		}

		applyService(t, service.Uninstall)
		if exists(service.envFile.path) {
			t.Errorf("%s: the variables are still there", system)
		}
	}
}

func TestProxyPasswordStaysPrivate(t *testing.T) {
	machine := newMachine(t, "linux")
	service := newService(machine, shellVars, "/miniclaw", "worker")
	path := service.envFile.path
	write(t, path, "OLD=1\n")
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}

	applyService(t, service.Install)
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode is %v", info.Mode())
	}
	if !(secretfile.List{}).Secret(path) {
		t.Error("the tools may read the file")
	}

	applyService(t, newService(machine, nil, "/miniclaw", "worker").Install)
	if exists(path) {
		t.Error("the file outlasts the proxy")
	}
}

func TestLoadEnvFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "worker.env")
	t.Setenv("MINICLAW_TEST_A", "")
	t.Setenv("MINICLAW_TEST_B", "")
	write(t, path, textio.BOM+"MINICLAW_TEST_A=a=$b\r\n\r\nMINICLAW_TEST_B=C:\\李 \"x\"")
	err := LoadEnvFile(path)
	if got := os.Getenv("MINICLAW_TEST_A") + "|" + os.Getenv("MINICLAW_TEST_B"); got != `a=$b|C:\李 "x"` || err != nil {
		t.Errorf("got %s, %v", got, err)
	}

	for _, line := range []string{"hunter2", "export A=hunter2", "=hunter2"} {
		write(t, path, "\n"+line)
		err := LoadEnvFile(path)
		if err == nil || !strings.Contains(err.Error(), "line 2") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	service := newService(newMachine(t, "linux"), shellVars, "/bin/sh", "worker", "--root", `/50% $x "李"`)
	applyService(t, service.Install)

	// It also complains of the system's own units, so only what it says of ours counts.
	output, _ := exec.Command("systemd-analyze", "verify", service.definition.path).CombinedOutput()
	if bytes.Contains(output, []byte("miniclaw-worker")) {
		t.Errorf("%s", output)
	}
}

func TestWindowsTaskStartsAgainEveryMinute(t *testing.T) {
	service := newService(newMachine(t, "windows"), nil, "miniclaw.exe", "worker")
	decoder := xml.NewDecoder(textio.NewReader(bytes.NewReader(service.definition.content)))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var task struct {
		Interval string `xml:"Triggers>TimeTrigger>Repetition>Interval"`
		Duration string `xml:"Triggers>TimeTrigger>Repetition>Duration"` // none is for ever
		Overlap  string `xml:"Settings>MultipleInstancesPolicy"`
	}
	if err := decoder.Decode(&task); err != nil {
		t.Fatal(err)
	}
	if task.Interval != "PT1M" || task.Duration != "" || task.Overlap != "IgnoreNew" {
		t.Errorf("got %+v", task)
	}
}

func TestBootstrapWaitsForBootout(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a shell script stands in for launchctl")
	}
	// The stand-in fails twice with a status, and then succeeds.
	for status, wantTries := range map[string]int{"5": 3, "1": 1} {
		dir := t.TempDir()
		script := "#!/bin/sh\ncd \"${0%/*}\"\nprintf x >>tries\nread n <tries\n[ $n = xxx ] || exit " + status + "\n"
		if err := os.WriteFile(filepath.Join(dir, "launchctl"), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", dir)

		err := newService(newMachine(t, "darwin"), nil, "/miniclaw", "worker").Start(t.Context())
		tries := len(read(t, filepath.Join(dir, "tries")))
		if tries != wantTries || (err == nil) != (status == "5") {
			t.Errorf("after status %s: %d tries, %v", status, tries, err)
		}
	}
}
