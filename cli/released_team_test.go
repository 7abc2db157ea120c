package cli_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/storetest"
)

// These rules, sign-ins and questions are in the stores of format 2 and later.

const releasedRules = `rules:
  - {name: sums, tools: [calculator], limit: 1/day}
  - {name: lead, tools: [list_recent_notes], then: ask, approvers: [lin]}
`

// A releasedTeam is what people hold outside the store.
type releasedTeam struct{ Token, Key, Client, Refresh, Question string }

// freezeTeam adds an approver with a signed-in client, a spent limit and a waiting question to a store.
func freezeTeam(t *testing.T, source string) []byte {
	m := newTeam(t, fmt.Sprintf(releasedConfig, source)+releasedRules)
	lin := m.member("lin")
	server := m.serve()
	client := server.register(callback)
	connection := client.connect(server.signIn(lin.key))
	server.stop()

	m.run("call", "calculator", "expr=1")
	refusal, _ := m.try("call", "list_recent_notes")

	for table, column := range map[string]string{
		"limit_uses": "at", "approvals": "expires", "oauth_clients": "expires", "connections": "expires",
		"connection_secrets": "expires",
	} {
		storetest.Exec(t, source, fmt.Sprintf("UPDATE %s SET %s = %[2]s + %d", table, column, century.Microseconds()))
	}
	kept, err := json.Marshal(releasedTeam{lin.token, lin.key, client.id, connection.Refresh, idIn(t, refusal)})
	if err != nil {
		t.Fatal(err)
	}
	return kept
}

func checkReleasedTeam(t *testing.T, source, keptJSON string) {
	var kept releasedTeam
	if err := json.Unmarshal([]byte(keptJSON), &kept); err != nil {
		t.Fatal(err)
	}
	m := newTeam(t, fmt.Sprintf(releasedConfig, source)+releasedRules)
	if output, status := m.try("call", "calculator", "expr=1"); status != 1 || !strings.Contains(output, "has used 1 of 1") {
		t.Errorf("past the limit: %s", output)
	}
	if waiting := m.run("approve"); !strings.Contains(waiting, kept.Question) || !strings.Contains(waiting, "waits for lin") {
		t.Errorf("waiting: %s", waiting)
	}

	server := m.serve()
	storetest.Exec(t, source, fmt.Sprintf("UPDATE connections SET resource = '%s/mcp'", server.url)) // the port is new
	server.call(kept.Token, "get_time", "{}").want(t, 200, "UTC")
	server.send("", "/questions", "", server.signIn(kept.Key)...).want(t, 200, kept.Question)
	if renewed := (app{replica: server, id: kept.Client}).renew(kept.Refresh); renewed.Access == "" {
		t.Errorf("the client's sign-in is lost: %s", renewed.Error)
	}
}
