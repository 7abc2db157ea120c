package access

import "github.com/miniclaw/miniclaw/internal/db"

// KeepRevoked keeps a restored backup from letting anyone in again. Its members get
// the credentials and rights that they have in the present store, if that is not nil.
// Browsers and clients sign in anew, since their secrets have moved on.
func KeepRevoked(restored, present *db.Tx) error {
	for _, table := range []string{"sessions", "connections"} {
		if _, err := restored.Exec(`DELETE FROM ` + table); err != nil {
			return err
		}
	}
	if present == nil {
		return nil
	}
	members, err := db.All(db.Query(present, scanMember, allMembers))
	if err != nil {
		return err
	}
	for _, member := range members {
		if err := deleteMember(restored, &member); err != nil {
			return err
		}
	}
	for _, member := range members {
		// A member whom only the backup knows, as after starting afresh, keeps their name and so their data.
		var holder string
		isTaken, err := restored.Get(`SELECT owner FROM members WHERE name = $1 AND token <> ''`, member.Name).Into(&holder)
		if err != nil {
			return err
		}
		if isTaken && member.Token != "" {
			continue
		}
		if err := insertMember(restored, &member); err != nil {
			return err
		}
	}
	return nil
}
