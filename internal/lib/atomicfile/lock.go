package atomicfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

var errBusy = errors.New("locked")

// Lock waits until no other caller, in any process, holds one of the folders,
// so that a file in them can be read, changed and replaced as one step. The
// system releases the lock of a process that dies.
func Lock(ctx context.Context, dirs ...*os.Root) (unlock func(), err error) {
	for wait := time.Millisecond; ; wait = min(2*wait, 20*time.Millisecond) {
		unlock, err := tryLock(dirs)
		if !errors.Is(err, errBusy) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for another change in %s: %w", dirs[0].Name(), ctx.Err())
		case <-time.After(wait):
		}
	}
}
