package install

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

const unitFormat = `[Unit]
Description=%s: schedules and reminders

[Service]
ExecStart=%s
Environment=%s
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target
`

func (m Machine) systemdUnit(name string, argv, env []string) Service {
	quote := func(word string) string { return strings.ReplaceAll(strconv.Quote(word), "%", "%%") }
	words := []string{quote(argv[0])}
	for _, arg := range argv[1:] {
		words = append(words, strings.ReplaceAll(quote(arg), "$", "$$")) // variables expand only in arguments
	}
	var settings []string
	for _, setting := range env {
		settings = append(settings, quote(setting))
	}

	unit := name + ".service"
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return Service{
		definition: file{
			path:    filepath.Join(m.dir("XDG_CONFIG_HOME", ".config"), "systemd", "user", unit),
			content: fmt.Appendf(nil, unitFormat, name, strings.Join(words, " "), strings.Join(settings, " ")),
		},
		stop:  [][]string{systemctl("disable", "--now", unit)},
		start: [][]string{systemctl("daemon-reload"), systemctl("enable", "--now", unit)},
	}
}

const agentFormat = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>%s
  </array>
  <key>EnvironmentVariables</key>
  <dict>%s
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`

func (m Machine) launchdAgent(name string, argv, env []string) Service {
	var words, settings strings.Builder
	for _, word := range argv {
		fmt.Fprintf(&words, "\n    <string>%s</string>", html.EscapeString(word))
	}
	for _, setting := range env {
		variable, value, _ := strings.Cut(setting, "=")
		fmt.Fprintf(&settings, "\n    <key>%s</key><string>%s</string>", variable, html.EscapeString(value))
	}
	log := html.EscapeString(filepath.Join(m.Home, "Library", "Logs", name+".log"))

	path := filepath.Join(m.Home, "Library", "LaunchAgents", name+".plist")
	session := fmt.Sprint("gui/", os.Getuid())
	return Service{
		definition: file{path: path, content: fmt.Appendf(nil, agentFormat, name, &words, &settings, log)},
		stop:       [][]string{{"launchctl", "bootout", session + "/" + name}},
		start:      [][]string{{"launchctl", "bootstrap", session, path}},

		// Bootout returns before the agent is gone, and until then bootstrap says "Input/output error".
		busyStatus: 5,
	}
}

// A task for one user's logon needs no administrator. Conhost hides its window,
// and also its exit status, so Windows cannot see a crash. The task is therefore
// started every minute, which does nothing while it is still running.
const taskFormat = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <LogonTrigger><UserId>%s</UserId></LogonTrigger>
    <TimeTrigger>
      <StartBoundary>2000-01-01T00:00:00</StartBoundary>
      <Repetition><Interval>PT1M</Interval></Repetition>
    </TimeTrigger>
  </Triggers>
  <Principals><Principal><UserId>%[1]s</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions><Exec><Command>conhost.exe</Command><Arguments>--headless %s</Arguments></Exec></Actions>
</Task>
`

func (m Machine) windowsTask(name string, argv []string) Service {
	user := m.Getenv("USERDOMAIN") + `\` + m.Getenv("USERNAME")
	text := fmt.Appendf(nil, taskFormat, html.EscapeString(user), html.EscapeString(windowsLine(argv)))
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	content, _ := encoder.Bytes(text) // UTF-16 holds every character

	path := filepath.Join(m.dir("LOCALAPPDATA", "AppData", "Local"), "miniclaw", name+".xml")
	return Service{
		definition: file{path: path, content: content},
		stop: [][]string{
			{"schtasks", "/Change", "/TN", name, "/DISABLE"}, // or it could start again before it is deleted
			{"schtasks", "/End", "/TN", name},
			{"schtasks", "/Delete", "/F", "/TN", name},
		},
		start: [][]string{
			{"schtasks", "/Create", "/F", "/TN", name, "/XML", path},
			{"schtasks", "/Run", "/TN", name},
		},
	}
}

// windowsLine quotes argv as a Windows command line, in which backslashes are doubled only before a quote.
func windowsLine(argv []string) string {
	beforeQuote := regexp.MustCompile(`(\\+)("|$)`)
	words := make([]string, len(argv))
	for i, word := range argv {
		word = beforeQuote.ReplaceAllString(word, "$1$1$2")
		words[i] = `"` + strings.ReplaceAll(word, `"`, `\"`) + `"`
	}
	return strings.Join(words, " ")
}
