package wecom

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

const key = "693a91f6-7xxx-4bc4-97a0-0ec2sifa5aaa"

type fields struct {
	textBody
	Base64   []byte
	MD5      string
	MediaID  string `json:"media_id"`
	Articles []article
}

type received struct {
	kind string
	fields
	raw string
}

// A double enforces the service's documented limits, and fails as it does.
type double struct {
	url string
	// interfere may answer the nth message in the service's place.
	interfere func(n int, w http.ResponseWriter, r *http.Request) bool

	mu       sync.Mutex
	requests int
	messages []received
	uploads  map[string]string // media id to name
}

func newDouble(t *testing.T) *double {
	d := &double{uploads: map[string]string{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /cgi-bin/webhook/send", d.send)
	mux.HandleFunc("POST /cgi-bin/webhook/upload_media", d.upload)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	d.url = server.URL + "/cgi-bin/webhook/send?key=" + key
	return d
}

func refuse(w http.ResponseWriter, r *http.Request, code int) {
	fmt.Fprintf(w, `{"errcode":%d,"errmsg":"refused %s, hint: [17], from ip: 203.0.113.9"}`, code, r.URL.Query().Get("key"))
}

func (d *double) send(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	d.requests++
	if d.interfere != nil && d.interfere(d.requests, w, r) {
		return
	}
	var envelope map[string]json.RawMessage
	var m received
	_ = json.Unmarshal(body, &envelope)
	_ = json.Unmarshal(envelope["msgtype"], &m.kind)
	_ = json.Unmarshal(envelope[m.kind], &m.fields)
	m.raw = string(envelope[m.kind])
	if code := d.judge(r, m); code != 0 {
		refuse(w, r, code)
		return
	}
	d.messages = append(d.messages, m)
	fmt.Fprint(w, `{"errcode":0,"errmsg":"ok"}`)
}

func (d *double) judge(r *http.Request, m received) int {
	limit := map[string]int{"text": 2048, "markdown": 4096, "markdown_v2": 4096}[m.kind]
	has := func(field string) bool { return strings.Contains(m.raw, `"`+field+`":`) }
	switch {
	case r.URL.Query().Get("key") != key:
		return 93000
	case len(d.messages) >= 20:
		return 45009
	case limit > 0 && m.Content == "":
		return 44004
	case len(m.Content) > limit, m.kind != "text" && len(m.Users)+len(m.Phones) > 0,
		m.kind == "news" && (len(m.Articles) < 1 || len(m.Articles) > 8),
		m.kind == "template_card" && (!has("main_title") || !has("card_action") ||
			strings.Contains(m.raw, "news_notice") && !has("card_image")):
		return 40058
	case m.kind == "image" && len(m.Base64) > 2<<20:
		return 40009
	case m.kind == "image" && m.MD5 != fmt.Sprintf("%x", md5.Sum(m.Base64)):
		return 301019
	case m.kind == "file" && d.uploads[m.MediaID] == "":
		return 40007
	case limit == 0 && !strings.Contains(" image file news template_card ", " "+m.kind+" "):
		return 40008
	}
	return 0
}

func (d *double) upload(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, header, err := r.FormFile("media")
	switch {
	case r.URL.Query().Get("key") != key:
		refuse(w, r, 93000)
	case r.URL.Query().Get("type") != "file":
		refuse(w, r, 40005)
	case err != nil || r.ContentLength < 0 || strings.Contains(header.Header.Get("Content-Disposition"), "filename*"):
		refuse(w, r, 44001)
	case header.Size <= 5 || header.Size > 20<<20:
		refuse(w, r, 40006)
	default:
		id := fmt.Sprint("media", len(d.uploads))
		d.uploads[id] = header.Filename
		fmt.Fprintf(w, `{"errcode":0,"errmsg":"ok","type":"file","media_id":%q,"created_at":"1380000000"}`, id)
	}
}

// sent shows the accepted messages as type, content and mentions.
func (d *double) sent() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	var lines []string
	for _, m := range d.messages {
		lines = append(lines, strings.TrimSpace(m.kind+": "+m.Content+" "+strings.Join(append(m.Users, m.Phones...), ",")))
	}
	return strings.Join(lines, " / ")
}
