package remote

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxTools = 2000
	// maxBarrenPages is how many pages in a row may have no new tool before the list counts as ended.
	maxBarrenPages = 20
)

// listTools returns the tools on all the server's pages, each once.
//
// A cursor is opaque, so one that is empty or was seen before may still lead to
// more tools. Some servers send such a cursor on their last page, though, so the
// listing ends when it leads to none.
func (l *link) listTools(ctx context.Context) ([]*mcp.Tool, error) {
	var tools []*mcp.Tool
	names := map[string]bool{}
	followed := map[string]bool{emptyCursor: true}

	cursor := ""
	for barren := 0; barren < maxBarrenPages; {
		page, err := l.listPage(ctx, cursor)
		if err != nil && !l.isLost(err) && (followed[cursor] || l.hasOnlyResourcesOrPrompts()) {
			return tools, nil
		}
		if err != nil {
			return nil, err
		}

		known := len(tools)
		for _, tool := range page.Tools {
			if tool != nil && !names[tool.Name] {
				names[tool.Name] = true
				tools = append(tools, tool)
			}
		}
		if len(tools) > maxTools {
			return nil, fmt.Errorf("it has over %d tools", maxTools)
		}

		barren++
		if len(tools) > known {
			barren = 0
		}
		if page.NextCursor == "" || barren > 0 && followed[cursor] {
			break
		}
		followed[cursor] = true
		cursor = page.NextCursor
	}
	return tools, nil
}

func (l *link) hasOnlyResourcesOrPrompts() bool {
	has := l.capabilities()
	return has.Tools == nil && (has.Resources != nil || has.Prompts != nil)
}

// The SDK can neither tell an empty cursor from none, nor send one. The rest of
// this file does both, and has the SDK carry emptyCursor in its place.
const emptyCursor = "\x00empty"

func (l *link) listPage(ctx context.Context, cursor string) (*mcp.ListToolsResult, error) {
	l.cursors.sawEmpty.Store(false)
	l.cursors.listing.Store(true)
	defer l.cursors.listing.Store(false)

	page, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
	if err == nil && page.NextCursor == "" && l.cursors.sawEmpty.Load() {
		page.NextCursor = emptyCursor
	}
	return page, err
}

// A cursorWatch looks at what a server sends during a listing. If other text
// fools it, the cost is one more request.
type cursorWatch struct{ listing, sawEmpty atomic.Bool }

var emptyCursorJSON = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"nextCursor"\s*:\s*""`) })

func (w *cursorWatch) see(data []byte) {
	if w.listing.Load() && emptyCursorJSON().Match(data) {
		w.sawEmpty.Store(true)
	}
}

// emptyCursorParams are those of a listing whose cursor is sent even though it is empty.
type emptyCursorParams struct {
	*mcp.ListToolsParams
	Cursor string `json:"cursor"`
}

// sendEmptyCursor is middleware that sends "" for emptyCursor.
func sendEmptyCursor(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		params, isListing := req.GetParams().(*mcp.ListToolsParams)
		session, isClient := req.GetSession().(*mcp.ClientSession)
		if isListing && isClient && params != nil && params.Cursor == emptyCursor {
			withCursor := &emptyCursorParams{ListToolsParams: params}
			req = &mcp.ClientRequest[*emptyCursorParams]{Session: session, Params: withCursor}
		}
		return next(ctx, method, req)
	}
}
