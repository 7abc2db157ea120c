package terminal

import (
	"io"
	"os"

	"golang.org/x/sys/windows"
)

// EnableEscapes has the console obey escape sequences, which the older one
// prints unless it is asked.
func EnableEscapes(w io.Writer) {
	out, ok := w.(*os.File)
	if !ok {
		return
	}
	console := windows.Handle(out.Fd())
	var mode uint32
	if err := windows.GetConsoleMode(console, &mode); err != nil {
		return
	}
	_ = windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) // every supported Windows can
}
