//go:build !linux && !darwin

package lineedit

// HideTyping does nothing here. Windows shows what is typed only during a read.
func (e *Editor) HideTyping() (restore func()) { return func() {} }
