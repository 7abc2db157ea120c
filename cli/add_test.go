package cli_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/miniclaw/miniclaw/internal/storetest"
)

func TestAddADatabase(t *testing.T) {
	for _, kind := range storetest.Kinds {
		t.Run(kind, func(t *testing.T) {
			address, db := storetest.Source(t, kind)
			storetest.Run(t, db, "CREATE TABLE customer (id integer, email text)", "INSERT INTO customer VALUES (7, 'a@b')")
			h := newConfiguredHome(t, "# Mine.\n")
			config := filepath.Join(h.dir, "miniclaw.yaml")
			if kind == "postgres" { // which takes any password
				u, _ := url.Parse(address)
				u.User = url.UserPassword(u.User.Username(), "hush/@%")
				address = u.String()
			}
			add := []string{"add", "shop", address, "--hide", "customer.email"}

			h.expect(1, `did you mean "customer.email"`, "add", "shop", address, "--hide", "customer.emial")
			if kind != "sqlite" {
				h.expect(0, "cannot be explored yet, since the login (?s).*`miniclaw grants shop --apply`", add...)
				h.expect(1, "exploring is refused", "call", "shop_schema")
				login := regexp.MustCompile(`miniclaw_shop_\w+`).FindString(h.expect(0, "GRANT", "grants", "shop"))
				defer storetest.DropLogin(t, kind, db, login)
				h.expect(0, "Removed shop", "remove", "shop")
			}

			h.expect(0, "hidden: customer.email(?s).*shop_query +read.*Try: miniclaw call shop_schema",
				append(add, "--grants")...)
			h.expect(0, "^id\n7\n", "call", "shop_query", "sql=SELECT id FROM customer")
			h.expect(1, "can be read", "call", "shop_query", "sql=SELECT email FROM customer")
			if strings.Contains(text(t, config), "hush") {
				t.Error("the password is in the config")
			}

			// Another config with that source goes on working.
			other := filepath.Join(h.dir, "other.yaml")
			h.expect(0, "hidden: customer.email", append(add, "--grants", "--config", other)...)
			h.expect(0, "Removed shop", "remove", "shop")
			h.expect(0, "^id\n7\n", "--config", other, "call", "shop_query", "sql=SELECT id FROM customer")
			if got := text(t, config); got != "# Mine.\n" {
				t.Errorf("the config is %q", got)
			}
		})
	}
}

func TestAddFindsADescriptionAtAnyURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + r.URL.Path {
		case "GET /v3/api-docs":
			_, _ = w.Write([]byte(`{"openapi":"3.0.0","paths":{"/t":{"get":{"operationId":"list"}}}}`))
		case "GET /t":
			_, _ = w.Write([]byte("tickets"))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	h := newConfiguredHome(t, "")
	h.expect(1, "neither\n.*an MCP server(?s).*404", "add", "desk", server.URL+"/wrong")
	h.expect(0, "Added desk: an API", "add", "desk", server.URL+"/v3/api-docs")
	h.expect(0, "tickets", "call", "desk_list")
}
