package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
)

type moveArgs struct {
	From string `json:"from" minLength:"1"`
	To   string `json:"to" description:"The new path, or a folder to move the file into" minLength:"1"`
}

func (t *handlers) move(ctx context.Context, args moveArgs) (written, error) {
	from, err := t.roots.Find(ctx, args.From, roots.Write)
	if err != nil {
		return written{}, err
	}
	if from.IsDir() { // its files would slip past the secret list, which goes by their paths
		return written{}, fmt.Errorf("%s is a folder; move its files one by one", from)
	}
	if _, err := os.Lstat(from.String()); errors.Is(err, fs.ErrNotExist) { // before any folder is made for it
		return written{}, fmt.Errorf("%s does not exist; look for it with list_files", from)
	}
	to, err := t.destination(ctx, args.To, from)
	if err != nil {
		return written{}, err
	}
	return t.change(ctx, true, []roots.Path{from, to}, planMove)
}

// destination returns the path that a file gets when it is moved to name, which may be a folder.
func (t *handlers) destination(ctx context.Context, name string, from roots.Path) (roots.Path, error) {
	to, err := t.roots.Find(ctx, name, roots.Write)
	switch {
	case err != nil:
		return roots.Path{}, err
	case to.IsDir() || namesFolder(name):
		return t.roots.Resolve(ctx, filepath.Join(to.String(), from.Name()), roots.Write)
	case to == from: // the move may be to give the file a plainer spelling of its name
		return t.roots.Resolve(ctx, filepath.Join(filepath.Dir(from.String()), filepath.Base(name)), roots.Write)
	}
	return to, nil
}

func planMove(files []*heldFile) (plan, error) {
	from, to := files[0], files[1]
	file, info, err := from.OpenIn(from.dir)
	if err != nil {
		return plan{}, err
	}
	file.Close()

	_, err = to.dir.Lstat(to.Name())
	if err == nil {
		return plan{}, fmt.Errorf("%s %w; choose another name", to, errExists)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return plan{}, err
	}
	return plan{
		before: state{Path: from.String(), Access: roots.Write}.record(),
		after:  state{Path: to.String(), Access: roots.Write}.record(),
		result: written{to.String(), info.Size(), fmt.Sprintf("moved %s to %s", from, to)},
		apply:  func() error { return atomicfile.Move(from.dir, from.Name(), to.dir, to.Name()) },
	}, nil
}

// replayMove returns the function that makes a recorded move.
func replayMove(files []*heldFile) (apply func() error, err error) {
	p, err := planMove(files)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", store.ErrChangedSince, err)
	}
	return p.apply, nil
}
