package connect

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miniclaw/miniclaw/internal/config"
	"github.com/miniclaw/miniclaw/internal/lib/secretname"
	"github.com/miniclaw/miniclaw/toolset/remote"
)

// A keeper takes the credentials out of one entry. Each of its methods returns a
// text with ${NAME} in their place.
type keeper struct {
	session    *session
	connection *Connection
}

// keep makes a variable of value, named after the entry and label. It never takes one that exists.
func (k keeper) keep(label, value string) string {
	if value == "" || strings.Contains(value, "${") {
		return value
	}

	prefix := config.VariableName(k.connection.Name) + "_"
	base := prefix + strings.TrimPrefix(strings.TrimPrefix(config.VariableName(label), "_"), prefix)
	name := base
	for i := 2; ; i++ {
		if k.session.secrets[name] == value || k.session.runtime.Config.Vars.Get(name) == "" {
			break
		}
		name = fmt.Sprint(base, "_", i)
	}
	k.keepAs(name, value)
	return "${" + name + "}"
}

func (k keeper) keepAs(name, value string) {
	k.session.secrets[name] = value
	k.session.runtime.Config.Vars.Assume(name, value)
	if !slices.Contains(k.connection.Secrets, name) {
		k.connection.Secrets = append(k.connection.Secrets, name)
	}
}

// looksRandom reports whether text could only be a key: it is a JSON Web Token,
// or it is long and changes often between letters and digits.
func looksRandom(text string) bool {
	if regexp.MustCompile(`^eyJ[\w-]+(\.[\w-]*){2,}$`).MatchString(text) {
		return true
	}

	const minChanges = 3
	return regexp.MustCompile(`^[\w=+-]{20,}$`).MatchString(text) &&
		len(regexp.MustCompile(`[A-Za-z][0-9]|[0-9][A-Za-z]`).FindAllString(text, minChanges)) == minChanges
}

// isCredential judges a value by its name, or by itself.
func isCredential(name, value string) bool {
	const minLength = 12
	isSetting := slices.Contains([]string{"true", "false", "0", "1"}, strings.ToLower(value))
	isPath := filepath.IsAbs(value) || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./")
	if secretname.States(name) {
		_, err := os.Stat(value)
		return !isSetting && (!isPath || err != nil)
	}
	mayBe := secretname.Suggests(name) && len(value) >= minLength && !isPath && !strings.Contains(value, "://")
	return mayBe || looksRandom(value) || holdsCredential(value)
}

// holdsCredential reports whether there is one inside a longer text, such as JSON, a connection
// string or a command line. A text that is only a URL is left to [keeper.url].
func holdsCredential(text string) bool {
	if regexp.MustCompile(`^[\w+.:-]+://[^\s;"]*$`).MatchString(text) {
		return false
	}

	const label = `(password|passwd|pwd|secret|token|(api|access|account|private)[_-]?key)`
	forms := []string{
		label + `["']?\s*[=:]\s*["']?[^\s"']`,
		`(^|\s)--[\w-]*` + label + `\s+["']?[^\s"'-]`,
		`\s-u\s*\S+\s(.*\s)?-p\s*[^\s-]|\s-p\s*[^\s-].*\s-u\b`, // a user and a password, as mysql takes them
		`\bbearer\s+\S{8}|\bbasic\s+[\w+/=]{12}`,
		`^[\w.-]+:\S+@(tcp|unix)\(`, // the address of Go's MySQL driver
	}
	return regexp.MustCompile(`(?i)` + strings.Join(forms, "|")).MatchString(text)
}

// betweenVariables keeps the credentials of a text that has ${…} in it, and leaves those as they are.
func (k keeper) betweenVariables(label, text string) string {
	parts := regexp.MustCompile(`\$\{[^}]*\}|([^$]|\$[^{])+`)
	return parts.ReplaceAllStringFunc(text, func(part string) string {
		switch {
		case strings.HasPrefix(part, "${"):
			return part
		case holdsCredential(part):
			return k.keep(label, part)
		}
		return k.url(part)
	})
}

// url keeps an address's password, and any key in its path or query.
func (k keeper) url(text string) string {
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL {
		return text
	}

	login := ""
	if at := loginEnd(text) - len(scheme+"://"); at >= 0 {
		login = k.login(rest[:at]) + "@"
		rest = rest[at+1:]
	}
	place, query, hasQuery := strings.Cut(rest, "?")

	segments := strings.Split(place, "/")
	for i, segment := range segments {
		if i > 0 && strings.HasPrefix(scheme, "http") && looksRandom(segment) {
			segments[i] = k.keep("key", segment)
		}
	}
	text = scheme + "://" + login + strings.Join(segments, "/")
	if !hasQuery {
		return text
	}

	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(value); err == nil && isCredential(name, plain) {
			pairs[i] = name + "=" + k.keep(name, config.InURL(plain))
		}
	}
	return text + "?" + strings.Join(pairs, "&")
}

// loginEnd returns where the @ after a URL's login is, or -1. The password may have been pasted with / ? # or @ in it.
func loginEnd(text string) int {
	u, err := url.Parse(text)
	switch {
	case err != nil:
		return strings.LastIndex(text, "@")
	case u.User == nil:
		return -1
	}

	start := strings.Index(text, "://") + len("://")
	length := strings.IndexAny(text[start:]+"/", "/?#")
	return strings.LastIndex(text[:start+length], "@")
}

// login takes USER or USER:PASSWORD.
func (k keeper) login(text string) string {
	user, password, hasPassword := strings.Cut(text, ":")
	if looksRandom(user) && password == "" { // the user is a token
		user = k.keep("token", user)
	}
	if !hasPassword {
		return user
	}

	if plain, err := url.PathUnescape(password); err == nil {
		password = plain
	}
	return user + ":" + k.keep("password", config.InURL(password))
}

// header keeps a header's credential, and leaves a scheme such as Bearer to be read.
func (k keeper) header(name, value string) string {
	if regexp.MustCompile(`(?i)authorization$`).MatchString(name) {
		if scheme, token, ok := strings.Cut(value, " "); ok {
			return scheme + " " + k.keep("token", strings.TrimSpace(token))
		}
		return k.keep("token", value)
	}

	if regexp.MustCompile(`(?i)cookie|auth`).MatchString(name) || secretname.Suggests(name) || isCredential(name, value) {
		return k.keep(strings.TrimPrefix(strings.ToLower(name), "x-"), value)
	}
	return value
}

// named takes the value of a variable or a flag.
func (k keeper) named(name, value string) string {
	if holdsCredential(value) && strings.Contains(value, "${") {
		return k.betweenVariables(name, value)
	}
	if isCredential(name, value) {
		return k.keep(name, value)
	}
	return k.url(value)
}

// argument takes one argument of a command, given the program and the arguments before it, and those after.
func (k keeper) argument(before []string, arg string, after []string) string {
	previous := before[len(before)-1]
	if isPasswordFlag(before) && mayBePassword(arg) {
		return k.keep("password", arg)
	}
	user, password, _ := strings.Cut(arg, ":")
	if (previous == "-u" || previous == "--user") && mayBePassword(password) && !strings.Contains(arg, "://") {
		return user + ":" + k.keep("password", password)
	}
	// Without a user, this may as well be a long flag with one dash.
	password, isJoined := strings.CutPrefix(arg, "-p")
	isLongFlag := regexp.MustCompile(`^-p(ort|ath|ass(word)?|roject|rofile|roxy|rotocol|wd?)(=|$)`).MatchString(arg)
	hasUser := slices.ContainsFunc(slices.Concat(before, after), isUserFlag)
	if isJoined && hasUser && mayBePassword(password) && !isLongFlag {
		return "-p" + k.keep("password", password)
	}

	if name, value, ok := strings.Cut(arg, ":"); ok && (previous == "--header" || previous == "-H") {
		return name + ": " + k.header(name, strings.TrimSpace(value))
	}
	if match := regexp.MustCompile(`(?s)^(-*[A-Za-z][\w.-]*)=([^=].*)`).FindStringSubmatch(arg); match != nil {
		return match[1] + "=" + k.named(match[1], match[2])
	}

	isFlagValue := strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=") && !strings.HasPrefix(arg, "-")
	if isFlagValue && isCredential(previous, arg) {
		return k.named(previous, arg)
	}
	return k.named("argument", arg)
}

// runners start another program, and have a -p of their own, for a package or a version.
var runners = []string{"npx", "bunx", "uvx"}

// isPasswordFlag reports whether the last word of a command line is a flag too short to say that a password follows.
func isPasswordFlag(words []string) bool {
	last := len(words) - 1
	if !slices.Contains([]string{"-p", "-P", "-pw", "--pw", "-pwd", "--pwd", "--auth"}, words[last]) {
		return false
	}
	for _, word := range slices.Backward(words[:last]) {
		if !strings.HasPrefix(word, "-") {
			return !slices.Contains(runners, strings.TrimSuffix(filepath.Base(word), filepath.Ext(word)))
		}
	}
	return true
}

func isUserFlag(arg string) bool {
	return regexp.MustCompile(`^(-[uU]|--user(name)?(=|$))`).MatchString(arg)
}

// mayBePassword is false for what else follows a -p: a port, a path or the next flag.
func mayBePassword(value string) bool {
	_, err := strconv.ParseUint(value, 10, 16)
	isPort := err == nil || regexp.MustCompile(`^[\d.\[\]:]*:\d+(/tcp|/udp)?$`).MatchString(value)
	_, err = os.Stat(value)
	isPath := err == nil || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./")
	return value != "" && !isPort && !isPath && !strings.HasPrefix(value, "-")
}

func (k keeper) server(entry remote.Server) remote.Server {
	words := append([]string{entry.Command}, entry.Args...)
	position := 0
	return entry.Map(func(key, name, text string) string {
		switch key {
		case "url":
			return k.url(text)
		case "headers":
			return k.header(name, text)
		case "env":
			return k.named(name, text)
		case "args":
			position++
			return k.argument(words[:position], text, words[position+1:])
		}
		if name == "client_secret" {
			return k.keep(name, text)
		}
		return text
	})
}
