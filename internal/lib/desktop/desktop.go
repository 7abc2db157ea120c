// Package desktop shows a notification on this machine's screen. Begin with [Notify].
package desktop

import (
	"context"
	"fmt"
	"html"
	"os"
	"os/exec"
	"runtime"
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
