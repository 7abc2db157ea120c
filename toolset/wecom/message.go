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

	textLimit     = 2048 // bytes
	markdownLimit = 4096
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
	codeOrMention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?s)```.*?```|`[^`\n]*`|<@[^<>\\s]+>") })
	// needsV2 finds what the older markdown would garble: tables, code blocks and images.
	needsV2 = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)^\\s*(```|~~~)|\\|\\s*:?--|!\\[") })
	markup  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?m)[*`|]|\\]\\(|<font|^\\s*([#>]|~~~|---)") })
)

func (t *sender) sendMessage(ctx context.Context, args messageArgs) (receipt, error) {
	messages, err := compose(args)
	if err != nil {
		return receipt{}, err
	}
	return t.deliver(ctx, args.target, messages...)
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
	users, phones := cleanMentions(args.Users), cleanMentions(args.Phones)
	if i := slices.IndexFunc(users, func(id string) bool { return strings.ContainsAny(id, "<> \r\n") }); i >= 0 {
		return nil, fmt.Errorf("%q is not a user id; give the member's account name, or use mentioned_mobile_list", users[i])
	}
	var inline []string
	unmarked := codeOrMention().ReplaceAllStringFunc(args.Content, func(found string) string {
		if found[0] != '<' {
			return found
		}
		inline = append(inline, found)
		return strings.Trim(found, "<>")
	})
	inline = cleanMentions(inline)
	all := cleanMentions(slices.Concat(users, inline))

	kind, content := args.Type, args.Content
	onlyByID := len(phones) == 0 && !slices.Contains(all, everyone)
	switch {
	case len(all)+len(phones) == 0, strings.TrimSpace(content) == "":
	case kind == text && !slices.Contains(inline, everyone):
		all = users
	case kind != text && onlyByID && !needsV2().MatchString(content):
		kind, all = markdown, nil
		separator := "\n\n"
		for _, id := range users {
			if !slices.Contains(inline, id) {
				content, separator = content+separator+"<@"+id+">", " "
			}
		}
	case !markup().MatchString(content):
		kind, content = text, unmarked
	default:
		content = unmarked
	}

	limit := markdownLimit
	if kind == text {
		limit = textLimit
	}
	var messages []message
	for _, part := range split(content, limit) {
		messages = append(messages, message{kind, &textBody{Content: part}, part})
	}
	if len(args.Articles) > 0 {
		messages = append(messages, message{news, map[string]any{"articles": args.Articles}, args.Articles[0].Title})
	}
	if len(all)+len(phones) > 0 {
		if messages[len(messages)-1].kind != text {
			messages = append(messages, message{text, &textBody{Content: "↑"}, "(the mentions)"})
		}
		last := messages[len(messages)-1].body.(*textBody)
		last.Users, last.Phones = all, phones
	}
	return messages, nil
}

// cleanMentions takes "@name" and "<@name>" for "name" and "a, b" for two, and drops repeats.
func cleanMentions(mentions []string) []string {
	var clean []string
	for m := range strings.FieldsFuncSeq(strings.Join(mentions, ","), func(r rune) bool { return strings.ContainsRune(",，、;；|", r) }) {
		if m = strings.Trim(m, "<@> "); strings.EqualFold(m, "all") {
			m = everyone
		}
		if m != "" && !slices.Contains(clean, m) {
			clean = append(clean, m)
		}
	}
	return clean
}
