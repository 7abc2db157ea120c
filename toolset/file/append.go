package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
)

// An append writes into the file itself. A new file in its place would lose
// whatever another program, which has the old one open, writes later.

// planAppend plans an append to an open file that exists.
func planAppend(h *heldFile, access roots.Access, added []byte) plan {
	size := h.info.Size()
	before := state{Path: h.String(), Access: access, Append: true, At: size}
	after := before
	after.Bytes = added
	return plan{
		before: before.record(),
		after:  after.record(),
		result: written{h.String(), size + int64(len(added)), "appended to " + h.String()},
		apply:  func() error { return h.append(added) },
	}
}

// replayAppend returns the function that takes an append back, or that makes it again.
func replayAppend(h *heldFile, before, after state) (apply func() error, err error) {
	if err := h.open(); err != nil {
		return nil, err
	}
	tail, ok, err := h.tail(before.At)
	if err != nil {
		return nil, err
	}

	// Another program's lines may have come just before ours, but none may follow them.
	at := bytes.Index(tail, before.Bytes)
	if !ok || at < 0 || at+len(before.Bytes) != len(tail) {
		return nil, store.ErrChangedSince
	}
	if len(after.Bytes) > 0 {
		return func() error { return h.append(after.Bytes) }, nil
	}
	return func() error { return h.truncate(before.At + int64(at)) }, nil
}

// tail returns the file's bytes from offset on. It is not ok if the file is gone, ends
// before offset, or has grown far past it.
func (h *heldFile) tail(offset int64) (tail []byte, ok bool, err error) {
	length := h.content().Size() - offset
	if !h.exists() || length < 0 || length > maxSplicedBytes {
		return nil, false, nil
	}
	tail = make([]byte, length)
	_, err = io.ReadFull(io.NewSectionReader(h.file, offset, length), tail)
	return tail, err == nil, err
}

// reopen opens the same file for writing, and returns its size now.
func (h *heldFile) reopen(flag int) (*os.File, int64, error) {
	file, err := h.dir.OpenFile(h.Name(), os.O_WRONLY|syscall.O_NONBLOCK|flag, 0)
	if err != nil {
		return nil, 0, fmt.Errorf("%s was not changed: %w", h, err)
	}
	info, err := file.Stat()
	if err != nil || !os.SameFile(info, h.info) {
		file.Close()
		return nil, 0, fmt.Errorf("%s was not changed: %w", h, errWrittenMeanwhile)
	}
	return file, info.Size(), nil
}

// append adds data in one write, so that it is not mixed with another program's.
func (h *heldFile) append(data []byte) error {
	file, size, err := h.reopen(os.O_APPEND)
	if err != nil {
		return err
	}
	defer file.Close()

	n, err := file.Write(data)
	if err == nil {
		err = file.Sync()
	}
	if err == nil {
		return nil
	}
	// As on a full disk: leave no half of the text behind.
	if cleanupErr := h.shrink(size+int64(n), size); cleanupErr != nil {
		return fmt.Errorf("%s may hold some of the text: %w", h, errors.Join(err, cleanupErr))
	}
	return fmt.Errorf("%s was not changed: %w", h, err)
}

// truncate cuts the file to a size, unless it has grown since it was opened.
func (h *heldFile) truncate(size int64) error { return h.shrink(h.info.Size(), size) }

// shrink cuts the file from one size to another, and fails if it does not have the first.
func (h *heldFile) shrink(from, to int64) error {
	file, size, err := h.reopen(0)
	if err != nil {
		return err
	}
	defer file.Close()
	if size != from {
		return store.ErrChangedSince
	}
	if err := file.Truncate(to); err != nil {
		return err
	}
	return file.Sync()
}
