package explore_test

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/toolset/explore"
)

func TestPostgresIsNotSentThePassword(t *testing.T) {
	eachShop(t, func(t *testing.T, s *shop) {
		// With this setting, a password that reached the server would be stored as MD5.
		s.run(t, "ALTER DATABASE "+s.value(t, "SELECT current_database()")+" SET password_encryption = md5")
		e := s.explore(t, explore.Source{})
		stored := s.value(t, fmt.Sprintf("SELECT rolpassword FROM pg_authid WHERE rolname = '%s'", e.login))
		parts := strings.FieldsFunc(stored, func(r rune) bool { return r == '$' || r == ':' })
		if len(parts) != 5 || parts[0] != "SCRAM-SHA-256" {
			t.Fatalf("the server stored %s", stored)
		}

		// The test server lets anyone in, so a login would not show that the verifier fits.
		vars, _ := config.LoadVars(s.home, &miniclaw.Secrets{})
		password, _ := vars.Latest(e.PasswordVariable())
		salt, _ := base64.StdEncoding.DecodeString(parts[2])
		salted, _ := pbkdf2.Key(sha256.New, password, salt, 4096, sha256.Size)
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte("Client Key"))
		if key := sha256.Sum256(mac.Sum(nil)); parts[3] != base64.StdEncoding.EncodeToString(key[:]) {
			t.Errorf("%s is not of the stored password", stored)
		}
	}, "postgres")
}
