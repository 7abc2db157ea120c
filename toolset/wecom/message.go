package wecom

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	text       = "text"
	markdown   = "markdown"
	markdownV2 = "markdown_v2"
	news       = "news"

	everyone = "@all"

	maxTextBytes     = 2048
	maxMarkdownBytes = 4096
)

type messageArgs struct {
	Content  string    `json:"content,omitempty" description:"The message; required unless articles are given. <@userid> mentions a member" maxLength:"100000"`
	Type     string    `json:"msg_type" description:"markdown_v2 has tables, lists, code blocks and images; markdown has <font color> instead; news sends articles" enum:"markdown_v2,markdown,text,news" default:"markdown_v2"`
	Users    []string  `json:"mentioned_list,omitempty" description:"User ids to notify, or @all"`
	Phones   []string  `json:"mentioned_mobile_list,omitempty" description:"Phone numbers of members to notify, or @all"`
	Articles []article `json:"articles,omitempty" description:"Links with a title and picture, sent after any content" maxItems:"8"`
	target
}

type article struct {
	Title       string `json:"title" description:"WeCom shows 128 bytes" minLength:"1"`
	URL         string `json:"url" minLength:"1"`
	Description string `json:"description,omitempty" description:"WeCom shows 512 bytes"`
	Picture     string `json:"picurl,omitempty"`
}

type textBody struct {
	Content string   `json:"content"`
	Users   []string `json:"mentioned_list,omitempty"`
	Phones  []string `json:"mentioned_mobile_list,omitempty"`
}

var (
	// Code comes first, so that what looks like a mention inside it is passed over.
	codeOrMention = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?s)```.*?```|`[^`\n]*`|<@[^<>\\s]+>")
	})
	// needsV2 finds what the older markdown would garble: tables, code blocks and images.
	needsV2 = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)^\\s*(```|~~~)|\\|\\s*:?--|!\\[") })
	markup  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?m)[*`|]|\\]\\(|<font|^\\s*([#>]|~~~|---)")
	})
)

func (s *sender) sendMessage(ctx context.Context, args messageArgs) (receipt, error) {
	messages, err := compose(args)
	if err != nil {
		return receipt{}, err
	}
	return s.deliver(ctx, args.target, messages...)
}

// compose chooses the messages that show the content and notify everyone
// mentioned. Only text can notify @all or a phone number, and markdown_v2 can
// notify nobody. Where another type would spoil the content, the mentions
// follow in a text of their own.
func compose(args messageArgs) ([]message, error) {
	switch {
	case args.Type == news && len(args.Articles) == 0:
		return nil, errors.New(`msg_type news needs articles, such as [{"title": "…", "url": "https://…"}]`)
	case strings.TrimSpace(args.Content) == "" && len(args.Articles) == 0:
		return nil, errors.New("content is required, and may not be blank")
	case args.Type == news:
		args.Type = markdownV2
	}

	asked := mentions{users: cleanMentions(args.Users), phones: cleanMentions(args.Phones)}
	for _, id := range asked.users {
		if strings.ContainsAny(id, "<> \r\n") {
			return nil, fmt.Errorf("%q is not a user id; give the member's account name, or use mentioned_mobile_list", id)
		}
	}
	kind, content, listed := chooseType(args.Type, args.Content, asked)

	limit := maxMarkdownBytes
	if kind == text {
		limit = maxTextBytes
	}
	var messages []message
	for _, part := range split(content, limit) {
		messages = append(messages, message{kind, &textBody{Content: part}, part})
	}
	if len(args.Articles) > 0 {
		messages = append(messages, message{news, map[string]any{"articles": args.Articles}, args.Articles[0].Title})
	}

	if listed.isEmpty() {
		return messages, nil
	}
	if messages[len(messages)-1].kind != text {
		messages = append(messages, message{text, &textBody{Content: "↑"}, "(the mentions)"})
	}
	last := messages[len(messages)-1].body.(*textBody)
	last.Users, last.Phones = listed.users, listed.phones
	return messages, nil
}

// mentions are the members to notify.
type mentions struct{ users, phones []string }

func (m mentions) isEmpty() bool { return len(m.users) == 0 && len(m.phones) == 0 }

// chooseType returns the type and the content to send, and those who still
// have to be notified through the lists of a text message.
func chooseType(kind, content string, asked mentions) (string, string, mentions) {
	inline, unmarked := inlineMentions(content)
	all := mentions{users: cleanMentions(slices.Concat(asked.users, inline)), phones: asked.phones}
	onlyByID := len(all.phones) == 0 && !slices.Contains(all.users, everyone)

	switch {
	case all.isEmpty(), strings.TrimSpace(content) == "":
		return kind, content, all
	case kind == text && !slices.Contains(inline, everyone):
		return text, content, asked
	case kind != text && onlyByID && !needsV2().MatchString(content):
		separator := "\n\n"
		for _, id := range asked.users {
			if !slices.Contains(inline, id) {
				content += separator + "<@" + id + ">"
				separator = " "
			}
		}
		return markdown, content, mentions{}
	case !markup().MatchString(content):
		return text, unmarked, all
	}
	return kind, unmarked, all
}

// inlineMentions returns the ids that content has as <@id>, and content with each as a plain @id.
func inlineMentions(content string) (ids []string, unmarked string) {
	unmarked = codeOrMention().ReplaceAllStringFunc(content, func(found string) string {
		if found[0] != '<' {
			return found
		}
		ids = append(ids, found)
		return strings.Trim(found, "<>")
	})
	return cleanMentions(ids), unmarked
}

// cleanMentions takes "@name" and "<@name>" for "name" and "a, b" for two, and drops repeats.
func cleanMentions(given []string) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune(",，、;；|", r) }
	var clean []string
	for m := range strings.FieldsFuncSeq(strings.Join(given, ","), isSeparator) {
		m = strings.Trim(m, "<@> ")
		if strings.EqualFold(m, "all") {
			m = everyone
		}
		if m != "" && !slices.Contains(clean, m) {
			clean = append(clean, m)
		}
	}
	return clean
}
