package wecom

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/textproto"
	"net/url"
	"path"
	"strings"
	"unicode"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/tracing"
)

type reply struct {
	Code    *int   `json:"errcode"`
	Message string `json:"errmsg"`
	MediaID string `json:"media_id"`
}

// errNoAnswer marks a request that may have been carried out.
var errNoAnswer = errors.New("WeCom gave no clear answer")

// send posts one message, once: the service cannot tell a repeat from a new message.
func (s *sender) send(ctx context.Context, b *bot, m message) error {
	u, err := b.url()
	if err != nil {
		return err
	}
	body, err := json.Marshal(map[string]any{"msgtype": m.kind, m.kind: m.body})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.requestTimeout)
	defer cancel()
	_, err = b.post(ctx, u, "application/json; charset=utf-8", body)
	if errors.Is(err, errNoAnswer) {
		return fmt.Errorf("%w; the message may have arrived, so check the group before sending it again", err)
	}
	return err
}

// upload stores a file on the webhook's own host and returns its media id.
func (s *sender) upload(ctx context.Context, b *bot, name string, data []byte) (string, error) {
	u, err := b.url()
	if err != nil {
		return "", err
	}
	query := u.Query()
	query.Set("type", "file")
	u.RawQuery = query.Encode()
	u.Path = path.Join(path.Dir(u.Path), "upload_media")

	// The service wants the name as plain UTF-8, which mime.FormatMediaType would encode.
	name = strings.Map(func(r rune) rune {
		if r == '"' || r == '\\' || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, name)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, _ := form.CreatePart(textproto.MIMEHeader{ // writing to a Buffer cannot fail
		"Content-Disposition": {fmt.Sprintf(`form-data; name="media"; filename="%s"; filelength=%d`, name, len(data))},
		"Content-Type":        {"application/octet-stream"},
	})
	_, _ = part.Write(data)
	form.Close()

	ctx, cancel := context.WithTimeout(ctx, 4*s.requestTimeout)
	defer cancel()
	r, err := b.post(ctx, u, form.FormDataContentType(), body.Bytes())
	if err != nil {
		return "", fmt.Errorf("nothing was sent, because the upload failed: %w", err)
	}
	return r.MediaID, nil
}

// post makes one request. No error of it holds the bot's key.
func (b *bot) post(ctx context.Context, u *url.URL, contentType string, body []byte) (reply, error) {
	hide := func(text string) string { return strings.ReplaceAll(text, b.key(), miniclaw.Masked) }
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(body))
	if err != nil {
		return reply{}, errors.New(hide(err.Error()))
	}
	req.Header.Set("Content-Type", contentType)
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := tracing.Send(&client, req)
	if err != nil {
		cause := hide(errors.Unwrap(err).Error()) // without the URL
		if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
			return reply{}, fmt.Errorf("WeCom cannot be reached: %s", cause)
		}
		return reply{}, fmt.Errorf("%w (%s)", errNoAnswer, cause)
	}
	defer resp.Body.Close()
	var r reply
	err = json.NewDecoder(io.LimitReader(resp.Body, 1<<16)).Decode(&r)
	switch {
	case err == nil && r.Code != nil && *r.Code != 0:
		// What follows the hint is the sender's IP address and a link.
		detail, _, _ := strings.Cut(hide(r.Message), "hint:")
		detail, _, _ = strings.Cut(detail, "from ip")
		return r, fmt.Errorf("WeCom refused it with error %d (%.200s): %s",
			*r.Code, strings.Trim(detail, ",. "), cure(*r.Code))
	case resp.StatusCode/100 == 3 || resp.StatusCode/100 == 4:
		return r, fmt.Errorf("the webhook of bot %s answered HTTP %d; check its URL", b.id, resp.StatusCode)
	case err != nil || r.Code == nil || resp.StatusCode != http.StatusOK:
		return r, fmt.Errorf("%w (HTTP %d without an errcode)", errNoAnswer, resp.StatusCode)
	}
	return r, nil
}

func cure(code int) string {
	switch code {
	case -1:
		return "the service is busy; try again in a moment"
	case 40005:
		return "it does not take this type of file"
	case 40006, 44001, 45001:
		return "a file must have more than 5 bytes and at most 20 MB"
	case 40007:
		return "the upload has expired or belongs to another bot; send the file again"
	case 40008:
		return "this webhook does not take that message type; try msg_type markdown or text"
	case 40009:
		return "an image must be a JPG or PNG of at most 2 MB"
	case 40058, 45002:
		return "a field is missing, malformed or too long; correct the one it names"
	case 44004:
		return "the text is empty"
	case 45009, 45033:
		return "the bot has sent too much, perhaps from another program; wait a minute"
	case 93000:
		return "the webhook is wrong or its bot was removed; copy the URL again from the bot's page in the group"
	case 93004:
		return "the bot is disabled; ask the group's owner to enable it"
	case 93008:
		return "the bot is not in the group; add it again"
	case 301019:
		return "the image was damaged on the way; send it again"
	}
	return "look the code up at https://developer.work.weixin.qq.com/document/path/90313"
}
