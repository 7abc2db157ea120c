package wecom

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/internal/lib/suggest"
)

const defaultID = "default"

type bot struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Webhook     string `json:"webhook_url"`

	id   string
	turn chan struct{} // held while sending, so that two long messages do not mingle
}

func (b *bot) url() (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(b.Webhook))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" {
		return nil, fmt.Errorf("the webhook of bot %s is not a URL; "+
			"it looks like https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=…", b.id)
	}
	return u, nil
}

// key is the bot's credential: the whole webhook, if it has no key parameter.
func (b *bot) key() string {
	if u, err := b.url(); err == nil {
		return cmp.Or(u.Query().Get("key"), b.Webhook)
	}
	return b.Webhook
}

func lookup(environ []string, name string) string {
	for _, pair := range environ {
		if value, ok := strings.CutPrefix(pair, name+"="); ok && value != "" {
			return value
		}
	}
	return ""
}

// readBots reads the variables from the strongest to the weakest.
func readBots(environ []string) ([]*bot, error) {
	var bots []*bot
	add := func(id string, b bot) {
		b.id = strings.ToLower(id)
		b.Name = cmp.Or(b.Name, b.id)
		b.turn = make(chan struct{}, 1)
		if !slices.ContainsFunc(bots, func(known *bot) bool { return known.id == b.id }) {
			bots = append(bots, &b)
		}
	}
	err := readBotsJSON(lookup(environ, "WECOM_BOTS"), add)
	if webhook := lookup(environ, "WECOM_WEBHOOK_URL"); webhook != "" {
		add(defaultID, bot{Webhook: webhook})
	}
	for _, pair := range environ {
		name, webhook, _ := strings.Cut(pair, "=")
		rest, isBot := strings.CutPrefix(name, "WECOM_BOT_")
		if id, isURL := strings.CutSuffix(rest, "_URL"); isBot && isURL && webhook != "" {
			add(id, bot{Webhook: webhook})
		}
	}
	return bots, err
}

// readBotsJSON keeps the order of the object, whose first bot may be the
// default. Its error quotes nothing, since the text holds keys.
func readBotsJSON(text string, add func(id string, b bot)) error {
	if text == "" {
		return nil
	}
	malformed := errors.New(`WECOM_BOTS is not valid; it is JSON such as {"ops": "https://…"} or {"ops": {"name": ` +
		`"Ops", "webhook_url": "https://…"}}`)
	decoder := json.NewDecoder(strings.NewReader(text))
	if open, _ := decoder.Token(); open != json.Delim('{') || !json.Valid([]byte(text)) {
		return malformed
	}
	for decoder.More() {
		id, _ := decoder.Token() // the text is valid
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return malformed
		}

		var b bot
		var into any = &b
		if value[0] == '"' {
			into = &b.Webhook
		}
		if json.Unmarshal(value, into) != nil {
			return malformed
		}
		add(fmt.Sprint(id), b)
	}
	return nil
}

// bot finds a bot. Without an id it is the one called default, or else the first.
func (s *sender) bot(id string) (*bot, error) {
	if s.botsErr != nil {
		return nil, s.botsErr
	}
	var ids []string
	for _, b := range s.bots {
		if b.id == strings.ToLower(cmp.Or(id, defaultID)) {
			return b, nil
		}
		ids = append(ids, b.id)
	}
	if id == "" {
		return s.bots[0], nil
	}
	return nil, fmt.Errorf("there is no bot %q%s", id, suggest.Hint(id, ids))
}

type botList struct {
	Bots            []botInfo `json:"bots"`
	Count           int       `json:"count"`
	HasMultipleBots bool      `json:"has_multiple_bots"`
	DefaultBot      string    `json:"default_bot"`
	Instructions    string    `json:"instructions"`
}

type botInfo struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	HasWebhook  bool   `json:"has_webhook"`
}

func (s *sender) listBots(context.Context, struct{}) (botList, error) {
	fallback, err := s.bot("")
	if err != nil {
		return botList{}, err
	}
	list := botList{
		Count: len(s.bots), HasMultipleBots: len(s.bots) > 1, DefaultBot: fallback.id,
		Instructions: "Each bot posts to one group. Pass its id as bot_id; without one, bot " + fallback.id + " is used.",
	}
	for _, b := range s.bots {
		_, err := b.url()
		list.Bots = append(list.Bots, botInfo{b.id, b.Name, b.Description, err == nil})
	}
	return list, nil
}
