package remote

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
)

const (
	// minSetAsideBytes is the size from which structured content goes round the SDK.
	minSetAsideBytes = 64 << 10
	// setAsideLifetime frees content whose call has been given up.
	setAsideLifetime = time.Minute
	// ticketPrefix begins the text that the SDK is given in place of such content.
	ticketPrefix = "miniclaw-set-aside-"
)

// A sideStore takes large structured content round the SDK, which would decode it
// into maps of 25 times its size.
type sideStore struct{ byTicket sync.Map }

// setAside returns a message with a ticket in place of its structured content, if it has much.
func (s *sideStore) setAside(message []byte) []byte {
	const key = "structuredContent"
	if len(message) < minSetAsideBytes || !bytes.Contains(message, []byte(key)) {
		return message
	}
	var reply struct {
		Version string                     `json:"jsonrpc"`
		ID      json.RawMessage            `json:"id"`
		Result  map[string]json.RawMessage `json:"result"`
	}
	if json.Unmarshal(message, &reply) != nil || len(reply.Result[key]) < minSetAsideBytes {
		return message
	}

	ticket := ticketPrefix + rand.Text()
	s.byTicket.Store(ticket, reply.Result[key])
	time.AfterFunc(setAsideLifetime, func() { s.byTicket.Delete(ticket) })
	reply.Result[key] = fmt.Appendf(nil, "%q", ticket)
	shorter, _ := exactjson.Marshal(reply) // its parts have been parsed
	return shorter
}

// redeem returns structured content as the SDK gave it or, for a ticket, what that stands for.
func (s *sideStore) redeem(content any) (any, error) {
	ticket, _ := content.(string)
	if !strings.HasPrefix(ticket, ticketPrefix) {
		return content, nil
	}
	data, ok := s.byTicket.LoadAndDelete(ticket)
	if !ok {
		return nil, errors.New("the tool ran, but this machine was too busy to take its large result")
	}
	return data, nil
}
