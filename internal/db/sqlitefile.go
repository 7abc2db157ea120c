package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// People move, delete and replace the store's file while it is in use. SQLite
// would go on writing to the old file, and would apply the old file's write-ahead
// log, the WAL, to the new one. This file prevents both.

const (
	copyWAL  = `PRAGMA wal_checkpoint(PASSIVE)` // waits for nobody
	emptyWAL = `PRAGMA wal_checkpoint(TRUNCATE)`
	// checkpointDelay is how soon after the last write the WAL is emptied into
	// the file, which can from then on be copied or overwritten by itself.
	checkpointDelay = 50 * time.Millisecond
)

var (
	errMissing = errors.New("the file was moved or deleted while miniclaw was running; " +
		"put it back, or restart miniclaw to begin a new store")
	errEmptied = errors.New("the file is empty, so whatever it held is gone; " +
		"put a backup in its place, or delete it to begin a new store")
	errSideFileGone = errors.New("its -wal or -shm file was deleted while miniclaw was running; restart miniclaw")
)

// A sqliteFile is the path of the store, and what this process knows of the file there.
type sqliteFile struct {
	path string

	mu      sync.Mutex
	version *fileVersion // nil until the first connection
	idle    *time.Timer  // runs the next checkpoint
	open    map[*fileConn]bool
}

// A fileVersion lasts until something other than this process's checkpoints changes the file.
type fileVersion struct {
	opened fs.FileInfo // says which file it is
	latest fs.FileInfo // guarded by sqliteFile.mu
}

func newSQLiteFile(path string) *sqliteFile {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return &sqliteFile{path: path, open: map[*fileConn]bool{}}
}

// hasMoved reports whether the file of a version is no longer at the path.
func (f *sqliteFile) hasMoved(version *fileVersion) bool {
	info, err := os.Stat(f.path)
	return err != nil || !os.SameFile(version.opened, info)
}

// isCurrent reports whether a connection that was made to version can trust the pages that it has cached.
func (f *sqliteFile) isCurrent(version *fileVersion) bool {
	info, err := os.Stat(f.path)
	f.mu.Lock()
	defer f.mu.Unlock()
	return err == nil && version == f.version && isUnchanged(version.latest, info)
}

func isUnchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// sideFiles are a connection's -wal and -shm, by their paths. If one is deleted,
// the next process makes a new one, and neither sees the other's changes.
type sideFiles map[string]fs.FileInfo

func (f *sqliteFile) sideFiles() sideFiles {
	files := sideFiles{}
	path := f.realPath()
	for _, suffix := range []string{"-wal", "-shm"} {
		if info, err := os.Stat(path + suffix); err == nil {
			files[path+suffix] = info
		}
	}
	return files
}

// areGone avoids [os.SameFile], which on Windows opens the file, and can fail on the -shm since that is mapped.
func (s sideFiles) areGone() bool {
	for path, opened := range s {
		info, err := os.Stat(path)
		if err != nil || fileID(opened) != fileID(info) {
			return true
		}
	}
	return false
}

// holdsGoneSideFiles reports whether a connection to that file has lost its side
// files. SQLite would share them with any further connection of this process.
func (f *sqliteFile) holdsGoneSideFiles(info fs.FileInfo) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for conn := range f.open {
		if os.SameFile(conn.version.opened, info) && conn.side.areGone() {
			return true
		}
	}
	return false
}

// release forgets a connection that has been closed.
func (f *sqliteFile) release(conn *fileConn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.open, conn)
}

// claim makes the path safe to open, and then opens it with connect.
func (f *sqliteFile) claim(ctx context.Context, connect func() (driverConn, error)) (*fileConn, error) {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, err
	}
	idLock := flock.New(f.path + "-id") // one process at a time decides whose WAL it is
	if _, err := idLock.TryLockContext(ctx, time.Millisecond); err != nil {
		return nil, err
	}
	defer idLock.Close()

	info, err := f.prepare()
	if err != nil {
		return nil, err
	}
	if f.holdsGoneSideFiles(info) {
		return nil, errSideFileGone
	}
	opened, err := connect()
	if err != nil {
		return nil, err
	}
	f.recordIDs(info)
	conn := &fileConn{driverConn: opened, file: f, side: f.sideFiles()}

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.version == nil || !isUnchanged(f.version.latest, info) {
		f.version = &fileVersion{opened: info, latest: info}
	}
	conn.version = f.version
	f.open[conn] = true
	return conn, nil
}

// prepare creates the file if there is none yet, and sets aside a WAL that is another file's.
func (f *sqliteFile) prepare() (fs.FileInfo, error) {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f.create()
	}
	if err != nil {
		return nil, err
	}
	recorded := f.recordedIDs()
	now := f.currentIDs(info)
	if now.IDFile == 0 || recorded.IDFile != now.IDFile {
		return info, nil // in a copy of the whole folder every id differs, and the -wal is still the file's own
	}
	wasReplaced := recorded.Store != now.Store
	switch {
	case !wasReplaced && info.Size() == 0:
		return nil, errEmptied
	case wasReplaced && recorded.WAL == now.WAL:
		return info, f.setWALAside()
	}
	return info, nil
}

// create makes the file before SQLite would make it readable by all. SQLite
// gives its side files the same mode.
func (f *sqliteFile) create() (fs.FileInfo, error) {
	f.mu.Lock()
	wasOpen := f.version != nil
	f.mu.Unlock()
	if wasOpen {
		return nil, errMissing
	}
	if err := f.setWALAside(); err != nil {
		return nil, err
	}
	if err := os.Truncate(f.path+"-id", 0); err != nil { // the new file may get the old one's id
		return nil, err
	}
	if err := os.WriteFile(f.path, nil, 0o600); err != nil {
		return nil, err
	}
	return os.Stat(f.path)
}

// setWALAside takes away the side files of a file that is no longer at the path.
// A process that still has that file open goes on with them, and completes it.
func (f *sqliteFile) setWALAside() error {
	path := f.realPath()
	if err := os.Remove(path + "-shm"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	info, err := os.Stat(path + "-wal")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Size() == 0:
		return os.Remove(path + "-wal")
	}
	aside := path + "-wal-" + time.Now().Format("20060102-150405.000")
	slog.Warn("the store's file was replaced; the old file's last changes are set aside", "path", aside)
	return os.Rename(path+"-wal", aside)
}

// realPath returns the path that SQLite names the side files after.
func (f *sqliteFile) realPath() string {
	if path, err := filepath.EvalSymlinks(f.path); err == nil {
		return path
	}
	return f.path
}

// fileIDs, which the -id file keeps, say which files were last used together.
// They are the files' numbers in the file system.
type fileIDs struct{ Store, WAL, IDFile uint64 }

const idsFormat = "store %d wal %d id %d\n"

func (f *sqliteFile) currentIDs(store fs.FileInfo) fileIDs {
	wal, _ := os.Stat(f.realPath() + "-wal") // a missing file has the id 0
	idFile, _ := os.Stat(f.path + "-id")
	return fileIDs{fileID(store), fileID(wal), fileID(idFile)}
}

// recordedIDs returns zeros if the -id file is missing or incomplete.
func (f *sqliteFile) recordedIDs() fileIDs {
	var ids fileIDs
	text, _ := os.ReadFile(f.path + "-id")
	if _, err := fmt.Sscanf(string(text), idsFormat, &ids.Store, &ids.WAL, &ids.IDFile); err != nil {
		return fileIDs{}
	}
	return ids
}

// recordIDs may fail, as on a full disk, and then leaves none.
func (f *sqliteFile) recordIDs(store fs.FileInfo) {
	if ids := f.currentIDs(store); ids != f.recordedIDs() {
		_ = os.WriteFile(f.path+"-id", fmt.Appendf(nil, idsFormat, ids.Store, ids.WAL, ids.IDFile), 0o600)
	}
}

// afterWrite empties the WAL into the file, once no write has come for a moment. A
// write that is not one of a burst is put there at once, so that a script which
// copies the file next finds it.
func (f *sqliteFile) afterWrite(ctx context.Context, pool *sql.DB) {
	f.mu.Lock()
	isAlone := f.idle == nil || !f.idle.Stop()
	f.idle = time.AfterFunc(checkpointDelay, func() { f.checkpoint(context.Background(), pool, emptyWAL) })
	f.mu.Unlock()

	if isAlone {
		f.checkpoint(ctx, pool, copyWAL)
	}
}

func (f *sqliteFile) cancelCheckpoint() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.idle != nil {
		f.idle.Stop()
		f.idle = nil
	}
}

func (f *sqliteFile) checkpoint(ctx context.Context, pool *sql.DB, statement string) {
	var busy, ignored int
	if err := pool.QueryRowContext(ctx, statement).Scan(&busy, &ignored, &ignored); err != nil {
		return // the next write meets the same fault, and reports it
	}
	info, err := os.Stat(f.path)

	f.mu.Lock()
	defer f.mu.Unlock()
	if err == nil && os.SameFile(f.version.opened, info) {
		f.version.latest = info
	}
	if busy != 0 && f.idle != nil { // someone is still reading from the WAL
		f.idle.Reset(10 * checkpointDelay)
	}
}
