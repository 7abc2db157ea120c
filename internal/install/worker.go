package install

import (
	"bytes"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// A Service is a program that the system starts at login and after a crash.
type Service struct {
	// Stop and Start are commands to run in order: Stop before the file is
	// changed, and Start after. Stop fails if the service is not there.
	Stop, Start [][]string

	path    string
	content []byte
}

// Service describes argv as a systemd user unit, a launchd agent or a Windows task.
func (m Machine) Service(name string, argv []string) Service {
	switch m.OS {
	case "darwin":
		return m.launchdAgent(name, argv)
	case "windows":
		return m.windowsTask(name, argv)
	}
	return m.systemdUnit(name, argv)
}

// Install returns the change that writes the service's file, unless it is current.
func (s Service) Install() ([]Change, error) { return replacing(s.path, s.content) }

// Uninstall returns the change that removes the service's file, if there is one.
func (s Service) Uninstall() ([]Change, error) { return replacing(s.path, nil) }

func replacing(path string, content []byte) ([]Change, error) {
	before, err := readFile(path)
	if err != nil || bytes.Equal(before, content) {
		return nil, err
	}
	return []Change{{Path: path, Before: before, After: content}}, nil
}

// The unit and the agent carry the PATH, by which the config names programs.
func (m Machine) systemdUnit(name string, argv []string) Service {
	quote := func(word string) string { return strings.ReplaceAll(strconv.Quote(word), "%", "%%") }
	words := []string{quote(argv[0])}
	for _, arg := range argv[1:] {
		words = append(words, strings.ReplaceAll(quote(arg), "$", "$$"))
	}
	unit := name + ".service"
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return Service{
		Stop:  [][]string{systemctl("disable", "--now", unit)},
		Start: [][]string{systemctl("daemon-reload"), systemctl("enable", "--now", unit)},
		path:  filepath.Join(m.dir("XDG_CONFIG_HOME", ".config"), "systemd", "user", unit),
		content: fmt.Appendf(nil, `[Unit]
Description=%s: schedules and reminders

[Service]
ExecStart=%s
Environment=%s
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target
`, name, strings.Join(words, " "), quote("PATH="+m.Getenv("PATH"))),
	}
}

func (m Machine) launchdAgent(name string, argv []string) Service {
	var words strings.Builder
	for _, word := range argv {
		fmt.Fprintf(&words, "\n    <string>%s</string>", html.EscapeString(word))
	}
	path, session := filepath.Join(m.Home, "Library", "LaunchAgents", name+".plist"), fmt.Sprint("gui/", os.Getuid())
	return Service{
		Stop:  [][]string{{"launchctl", "bootout", session + "/" + name}},
		Start: [][]string{{"launchctl", "bootstrap", session, path}},
		path:  path,
		content: fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>%s
  </array>
  <key>EnvironmentVariables</key><dict><key>PATH</key><string>%s</string></dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`, name, &words, html.EscapeString(m.Getenv("PATH")), html.EscapeString(filepath.Join(m.Home, "Library", "Logs", name+".log"))),
	}
}

// A task for one user's logon needs no administrator. Conhost hides its window.
func (m Machine) windowsTask(name string, argv []string) Service {
	words := make([]string, len(argv))
	for i, word := range argv { // backslashes are doubled only before a quote
		words[i] = `"` + strings.ReplaceAll(regexp.MustCompile(`(\\+)("|$)`).ReplaceAllString(word, "$1$1$2"), `"`, `\"`) + `"`
	}
	user := html.EscapeString(m.Getenv("USERDOMAIN") + `\` + m.Getenv("USERNAME"))
	content, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>%s</UserId></LogonTrigger></Triggers>
  <Principals><Principal><UserId>%[1]s</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>99</Count></RestartOnFailure>
  </Settings>
  <Actions><Exec><Command>conhost.exe</Command><Arguments>--headless %s</Arguments></Exec></Actions>
</Task>
`, user, html.EscapeString(strings.Join(words, " ")))) // UTF-16 holds every character
	path := filepath.Join(m.dir("LOCALAPPDATA", "AppData", "Local"), "miniclaw", name+".xml")
	return Service{
		Stop:  [][]string{{"schtasks", "/End", "/TN", name}, {"schtasks", "/Delete", "/F", "/TN", name}},
		Start: [][]string{{"schtasks", "/Create", "/F", "/TN", name, "/XML", path}, {"schtasks", "/Run", "/TN", name}},
		path:  path, content: content,
	}
}
