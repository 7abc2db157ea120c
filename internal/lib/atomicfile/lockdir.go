package atomicfile

import (
	"context"
	"os"
)

// LockDir is [Lock] for a folder that only this user may enter. It creates the folder if need be.
func LockDir(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	unlockRoot, err := Lock(ctx, root)
	if err != nil {
		_ = root.Close() // nothing was written
		return nil, err
	}
	return func() {
		unlockRoot()
		_ = root.Close()
	}, nil
}
