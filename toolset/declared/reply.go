package declared

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/miniclaw/miniclaw"
)

const (
	largestReply = 4 << 20
	readTries    = 3

	undecodedNotice = "[some of this text is wrong: the reply is not UTF-8, and its Content-Type does not give the right charset]\n"
)

// clients gives the client for reads, and the one for changes. That one reuses
// no connection, since net/http repeats a GET by itself if a reused one drops.
var clients = sync.OnceValues(func() (reads, changes *http.Client) {
	transport := func(once bool) *http.Transport {
		return &http.Transport{
			Proxy: http.ProxyFromEnvironment, DisableKeepAlives: once,
			MaxIdleConnsPerHost: connections, IdleConnTimeout: time.Minute,
		}
	}
	return &http.Client{Transport: transport(false), CheckRedirect: checkRedirect}, &http.Client{Transport: transport(true), CheckRedirect: checkRedirect}
})

// checkRedirect lets no header and no body leave the first host: any may hold a credential.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	foreign := func(r *http.Request) bool {
		return r.URL.Host != first.Host || r.URL.Scheme != first.Scheme && r.URL.Scheme != "https"
	}
	switch {
	case len(via) > 5:
		return errors.New("more than 5 redirects")
	case !foreign(next) && !slices.ContainsFunc(via, foreign):
	case next.ContentLength != 0:
		return fmt.Errorf("the body was not sent on to another host, %s; if that host is right, put it in url", next.URL.Host)
	default:
		next.Header = http.Header{"User-Agent": {"miniclaw"}}
	}
	return nil
}

// withoutURL drops the address that net/http quotes, since its query may hold a key.
func withoutURL(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		return e.Err
	}
	return err
}

func (r *request) run(ctx context.Context, args arguments) (miniclaw.Result, error) {
	client, changes := clients()
	if !r.reads {
		client = changes
	}
	for try := 1; ; try++ {
		req, err := r.build(ctx, args)
		if err != nil {
			return miniclaw.Result{}, err
		}
		reply, err := client.Do(req)
		if pause, worth := retryAfter(reply, try); r.reads && worth {
			if reply != nil {
				_ = reply.Body.Close()
			}
			select {
			case <-time.After(pause):
				continue
			case <-ctx.Done():
				return miniclaw.Result{}, ctx.Err()
			}
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", req.URL.Host, withoutURL(err))
			if e, ok := errors.AsType[*net.OpError](err); !r.reads && (!ok || e.Op != "dial") {
				err = mayHaveWritten(err)
			}
			return miniclaw.Result{}, err
		}
		defer reply.Body.Close()
		return r.result(ctx, reply)
	}
}

// retryAfter says whether and when to try a read again. Reply is nil if there was none.
func retryAfter(reply *http.Response, try int) (pause time.Duration, worth bool) {
	pause = time.Duration(try) * 200 * time.Millisecond
	if reply == nil {
		return pause, try < readTries
	}
	if seconds, err := strconv.ParseInt(reply.Header.Get("Retry-After"), 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	}
	return pause, try < readTries && pause <= 5*time.Second && slices.Contains([]int{429, 502, 503, 504}, reply.StatusCode)
}

func (r *request) result(ctx context.Context, reply *http.Response) (miniclaw.Result, error) {
	if reply.StatusCode == http.StatusNotFound && r.mustFind {
		return miniclaw.Result{}, errNotFound
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, largestReply+1))
	if err != nil {
		return miniclaw.Result{}, fmt.Errorf("HTTP %s, but the reply broke off: %w", reply.Status, err)
	}
	mediaType, options, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	charset, err := htmlindex.Get(options["charset"])
	if err != nil {
		charset = unicode.UTF8
	}
	text, _, _ := transform.String(unicode.BOMOverride(charset.NewDecoder()), string(body)) // bad bytes become U+FFFD
	switch secrets := miniclaw.SecretsFrom(ctx); {
	case reply.StatusCode >= 300:
		excerpt := clip(strings.Join(strings.Fields(secrets.Mask(text)), " "), 300)
		return miniclaw.Result{}, errors.New(strings.TrimSuffix("HTTP "+reply.Status+": "+excerpt, ": "))
	case len(body) == 0:
		return miniclaw.Result{Text: "HTTP " + reply.Status}, nil
	case len(body) <= largestReply && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType):
		return miniclaw.Result{Images: []miniclaw.Image{{MIMEType: mediaType, Data: body}}}, nil
	case strings.ContainsRune(text, 0):
		return miniclaw.Result{Text: fmt.Sprintf("HTTP %s; the reply is binary (%s), and is not shown", reply.Status, mediaType)}, nil
	case len(body) > largestReply && r.fields != nil:
		return miniclaw.Result{}, fmt.Errorf("HTTP %s, but the reply is over 4 MiB; ask for less", reply.Status)
	case len(body) > largestReply:
		return miniclaw.Result{Text: clip(secrets.MaskResult(text), resultRoom) + "\n[cut: the reply is over 4 MiB; ask for less]", Partial: true}, nil
	case r.fields == nil:
		return decodedResult(text, body, outputResult(text)), nil
	case !json.Valid([]byte(text)):
		return miniclaw.Result{}, fmt.Errorf("HTTP %s, but the reply (%s) is not JSON, which select needs", reply.Status, mediaType)
	}
	picked, found := r.fields.pick(json.RawMessage(text))
	if !found {
		var object map[string]json.RawMessage
		_ = json.Unmarshal([]byte(text), &object) // only an object has keys to name
		return miniclaw.Result{}, fmt.Errorf("HTTP %s, but the reply has none of the fields in select; it has %q", reply.Status, slices.Sorted(maps.Keys(object)))
	}
	kept := appendJSON(nil, picked)
	return decodedResult(string(kept), body, jsonResult(kept)), nil
}

// decodedResult returns result, unless its text shows that bytes of body did not decode.
func decodedResult(text string, body []byte, result miniclaw.Result) miniclaw.Result {
	if strings.Contains(text, "\uFFFD") && !bytes.Contains(body, []byte("\uFFFD")) {
		return miniclaw.Result{Text: undecodedNotice + text}
	}
	return result
}

// A selection is a tree of the fields to keep. A nil one keeps everything.
type selection map[string]selection

func newSelection(paths []string) selection {
	if len(paths) == 0 {
		return nil
	}
	below := map[string][]string{}
	for _, path := range paths {
		key, rest, _ := strings.Cut(path, ".")
		key = strings.TrimSuffix(key, "[]")
		below[key] = append(below[key], rest)
	}
	s := selection{}
	for key, rests := range below {
		if s[key] = nil; !slices.Contains(rests, "") {
			s[key] = newSelection(rests)
		}
	}
	return s
}

// pick looks through lists, and reports whether it found a field or an empty list.
func (s selection) pick(data json.RawMessage) (picked any, found bool) {
	var list []json.RawMessage
	var object map[string]json.RawMessage
	switch {
	case s == nil || string(data) == "null":
		return data, true
	case json.Unmarshal(data, &list) == nil:
		items := make([]any, len(list))
		for i, item := range list {
			var has bool
			items[i], has = s.pick(item)
			found = found || has
		}
		return items, found || len(list) == 0
	case json.Unmarshal(data, &object) != nil:
		return nil, false
	}
	kept := map[string]any{}
	for key, below := range s {
		if field, has := object[key]; has {
			kept[key], has = below.pick(field)
			found = found || has
		}
	}
	return kept, found
}
