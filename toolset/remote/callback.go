package remote

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// A callback is the address on this machine to which the browser comes back after a login.
type callback struct {
	address  string
	listener net.Listener
}

// listenForCallback takes any free port for 0.
func listenForCallback(port int) (*callback, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, fmt.Errorf("no port is open for the browser to come back to: %w", err)
	}

	host := listener.Addr().String()
	if port != 0 { // as clients with a fixed port are registered
		host = fmt.Sprint("localhost:", port)
	}
	return &callback{"http://" + host + "/callback", listener}, nil
}

func (c *callback) close() { _ = c.listener.Close() }

// await calls send, which sends the user to the sign-in page, and returns what the browser brings back with state.
func (c *callback) await(ctx context.Context, state string, send func()) (*auth.AuthorizationResult, error) {
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state { // any web page can make such a request
			http.Error(w, "This is not the login that is being waited for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "You can close this page, and go back to the terminal.")
		select {
		case answers <- r.URL.Query():
		default:
		}
	})
	go func() { _ = server.Serve(c.listener) }() // it ends with the listener
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(ctx) // which lets the page arrive
	}()

	send()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case answer := <-answers:
		if answer.Has("error") {
			reason := strings.TrimSpace(answer.Get("error") + " " + answer.Get("error_description"))
			return nil, fmt.Errorf("it was refused: %.200q", reason)
		}
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: state, Iss: answer.Get("iss")}, nil
	}
}
