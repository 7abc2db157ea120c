package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
)

const minTokenLength = 24

// A TokenHash is all that is kept of a token.
type TokenHash string

// HashToken needs no salt or slowness, since tokens are long and random.
func HashToken(token string) TokenHash {
	sum := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return TokenHash(hex.EncodeToString(sum[:]))
}

// NewToken returns a random token.
func NewToken() string { return "mc_" + rand.Text() + rand.Text() }

// newKey returns a random sign-in key, which looks unlike a token so that nobody gives it to an agent by mistake.
func newKey() string { return "mck_" + rand.Text() + rand.Text() }

// CheckToken refuses a token that someone chose and that could be guessed. Place says where it is kept.
func CheckToken(token, place string) error {
	if len(strings.TrimSpace(token)) < minTokenLength {
		return fmt.Errorf("the token in %s is too short to be safe; use at least %d random characters",
			place, minTokenLength)
	}
	return nil
}

// TokenFile returns the token in the file at path, after making both if there is no file.
func TokenFile(ctx context.Context, path string) (string, error) {
	unlock, err := atomicfile.LockDir(ctx, filepath.Dir(path)) // servers that start together must agree
	if err != nil {
		return "", err
	}
	defer unlock()
	token, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		token = []byte(NewToken() + "\n")
		err = atomicfile.Write(path, token, 0o600)
	}
	return strings.TrimSpace(string(token)), err
}
