// Package desktop shows things on this machine's screen. Begin with [Notify] or [Browse].
package desktop

import (
	"context"
	"fmt"
	"html"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// The scripts are fixed, and take the text as data. Windows shows a toast only
// for a registered program, so it goes under PowerShell's name.
const (
	appleScript = `on run argv
display notification (item 2 of argv) with title (item 1 of argv)
end run`
	powerShell = `$ErrorActionPreference = 'Stop'
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$toast = $manager::GetTemplateContent('ToastText02')
$lines = $toast.GetElementsByTagName('text')
$lines.Item(0).InnerText = $env:NOTICE_TITLE
$lines.Item(1).InnerText = $env:NOTICE_TEXT
$program = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$manager::CreateToastNotifier($program).Show([Windows.UI.Notifications.ToastNotification]::new($toast))`
)

// Notify shows text under title.
func Notify(ctx context.Context, title, text string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()

	command := notifier(ctx, title, text)
	command.WaitDelay = time.Second
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w %.200s", err, output)
	}
	return nil
}

// Available reports whether the program that Notify runs is installed.
func Available() bool { return notifier(context.Background(), "", "").Err == nil }

func notifier(ctx context.Context, title, text string) *exec.Cmd {
	switch runtime.GOOS {
	case "darwin":
		return exec.CommandContext(ctx, "osascript", "-e", appleScript, "--", title, text)
	case "windows":
		command := exec.CommandContext(ctx, "powershell", "-NoProfile", "-NonInteractive", "-Command", powerShell)
		command.Env = append(os.Environ(), "NOTICE_TITLE="+title, "NOTICE_TEXT="+text)
		return command
	}
	return exec.CommandContext(ctx, "notify-send", "--", title, html.EscapeString(text)) // the body is markup
}

// Browse opens a web address in the program that BROWSER names, or else in the usual browser. It does not wait.
func Browse(address string) error {
	argv := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(argv) > 0:
	case runtime.GOOS == "darwin":
		argv = []string{"open"}
	case runtime.GOOS == "windows":
		argv = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		argv = []string{"xdg-open"}
	}

	command := exec.Command(argv[0], append(argv[1:], address)...)
	if err := command.Start(); err != nil {
		return err
	}
	go func() { _ = command.Wait() }() // the caller has shown the address too
	return nil
}
