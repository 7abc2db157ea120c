package access_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/access"
	"github.com/miniclaw/miniclaw/internal/storetest"
)

func issue(t *testing.T, a *access.Access, name string, rotate bool, set func(*access.Member)) (string, access.Member) {
	t.Helper()
	credentials, member, err := a.Issue(t.Context(), access.Application{Name: name, Rotate: rotate, Set: set})
	if err != nil {
		t.Fatal(err)
	}
	return credentials.Token, member
}

func asItIs(*access.Member) {}

func TestAMemberHasNoMoreThanTheServerOffers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		database := storetest.Open(t, source).Store.DB()
		offered := miniclaw.Caller{ReadOnly: true}.Narrow("note")
		a := access.New(database, access.Policy{Owner: offered, DefaultTools: []string{"add_note"}})
		_, mei := issue(t, a, "mei", false, func(m *access.Member) { m.Timezone = "Asia/Shanghai" })

		rights, err := a.Rights(t.Context(), mei.Owner)
		if err != nil || !rights.ReadOnly || len(rights.Limits) != 1 || !slices.Equal(rights.Tools, []string{"add_note"}) ||
			rights.Zone.String() != "Asia/Shanghai" || rights.Owner != mei.Owner {
			t.Errorf("got %+v, %v", rights, err)
		}
		if rights, _ := access.New(database, access.Policy{}).Rights(t.Context(), mei.Owner); rights.Tools == nil {
			t.Error("no default tools came to mean all tools")
		}
		if err := a.Revoke(t.Context(), "mei", "cli", false); err != nil {
			t.Fatal(err)
		}
		if _, err := a.Rights(t.Context(), mei.Owner); !errors.Is(err, access.ErrNoAccess) {
			t.Errorf("after revoking: %v", err)
		}
	})
}

func TestWhichTokensOpenTheDoor(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		a := access.New(storetest.Open(t, source).Store.DB(), access.Policy{})
		old, before := issue(t, a, "mei", false, asItIs)
		rotated, after := issue(t, a, "mei", true, asItIs)
		expired, _ := issue(t, a, "lin", false, func(m *access.Member) { m.Expires = time.Now().Add(-time.Second) })
		if _, _, err := a.Issue(t.Context(), access.Application{Name: "mei"}); err == nil || before.Owner != after.Owner {
			t.Errorf("a second mei gave %v; the owner went from %s to %s", err, before.Owner, after.Owner)
		}

		door := a.NewDoor("the owner's", "")
		for token, want := range map[string]string{
			"the owner's": "",
			rotated:       "mei",
			old:           "nobody",
			expired:       "nobody",
			"":            "nobody",
		} {
			got := "nobody"
			if visitor, _ := door.ByToken(token); visitor != nil {
				got = visitor.Name
			}
			if got != want {
				t.Errorf("%q let in %q, want %q", token, got, want)
			}
		}
	})
}

func TestALinkWorksOnceAndASessionUntilItEnds(t *testing.T) {
	storetest.Each(t, func(t *testing.T, source string) {
		ctx := t.Context()
		a := access.New(storetest.Open(t, source).Store.DB(), access.Policy{})
		door := a.NewDoor("the owner's", "")
		code, _ := a.NewLink(ctx)
		if visitor, _ := door.BySession(ctx, code); visitor != nil {
			t.Error("a link is a session")
		}
		session, _ := door.SignInByLink(ctx, code)
		if again, _ := door.SignInByLink(ctx, code); session == "" || again != "" {
			t.Errorf("the link gave %q, and then %q", session, again)
		}
		if visitor, err := door.BySession(ctx, session); visitor == nil || door.SignOut(ctx, session) != nil {
			t.Fatalf("the session does not work: %v", err)
		}
		if visitor, _ := door.BySession(ctx, session); visitor != nil {
			t.Error("the session outlived signing out")
		}
	})
}

func TestARevokedMemberCannotReturnToANameThatIsTaken(t *testing.T) {
	a := access.New(storetest.Open(t, t.TempDir()+"/miniclaw.db").Store.DB(), access.Policy{})
	issue(t, a, "Mei", false, asItIs)
	if err := a.Revoke(t.Context(), "Mei", "cli", true); err != nil {
		t.Fatal(err)
	}
	issue(t, a, "mei", false, asItIs)

	if _, _, err := a.Issue(t.Context(), access.Application{Name: "Mei", Rotate: true}); err == nil {
		t.Error("two members have one name")
	}
}
