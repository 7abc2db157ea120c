package snapshot

import (
	"slices"
	"strings"
	"unicode"

	"github.com/miniclaw/miniclaw/internal/lib/secretname"
)

const (
	maxCommand      = 1000 // bytes
	minSecretLength = 8    // a shorter value would also be found in ordinary text
	masked          = "***"
)

// mask returns the start of a command, without the credentials that it seems to
// hold: values of secret variables, words in a password's place, and words shaped like keys.
func mask(command string, environment []string) string {
	command = maskVariables(command, environment)
	if len(command) > maxCommand {
		end := strings.LastIndexFunc(command[:maxCommand], unicode.IsSpace) // part of a key might not look like one
		command = command[:end+1] + "…"
	}

	mayHoldPassword := hasPasswordHint(command)
	var out strings.Builder
	for i := 0; i < len(command); {
		before, rest := command[:i], command[i:]
		length := 0
		if startsWord(before, rest) {
			length = keyLength(rest)
			if length == 0 && mayHoldPassword {
				length = passwordLength(before, rest)
			}
		}
		if length == 0 {
			out.WriteByte(command[i])
			i++
			continue
		}
		out.WriteString(masked)
		i += length
	}
	return out.String()
}

// maskVariables returns text without the values of an environment's secret variables.
func maskVariables(text string, environment []string) string {
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		if len(value) >= minSecretLength && strings.Contains(text, value) && secretname.States(name) {
			text = strings.ReplaceAll(text, value, masked)
		}
	}
	return text
}

// hasPasswordHint spares most commands the cost of compiling secretname's pattern.
func hasPasswordHint(command string) bool {
	hints := []string{"pass", "pw", "secret", "token", "key", "credential", "bearer", "authorization", "identified",
		"sig=", "signature", "curl", "mysql", "mariadb", "://", "pat=", "пароль", "密码"}
	lower := strings.ToLower(command)
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

func startsWord(before, rest string) bool {
	const delimiters = " \t\n\"'`=:,(>\\"
	if strings.Contains(delimiters, rest[:1]) {
		return false
	}
	return before == "" || strings.Contains(delimiters+"/", before[len(before)-1:]) || strings.HasSuffix(before, " -p")
}

// keyLength returns the length of the key that text begins with, or 0.
func keyLength(text string) int {
	isKeyRune := func(r rune) bool {
		return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-+", r))
	}
	word := text[:len(text)-len(strings.TrimLeftFunc(text, isKeyRune))]
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(word, prefix) }
	prefixes := []string{"sk-", "sk_", "rk_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xox", "npm_",
		"pypi-", "hf_", "AKIA", "ASIA", "AIza"}

	hasDigit := strings.ContainsFunc(word, unicode.IsDigit)
	isMixed := strings.ContainsFunc(word, unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsLower)
	switch {
	case len(word) >= 16 && hasPrefix("eyJ"): // a JSON web token, in three parts
		return len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return isKeyRune(r) || r == '.' }))
	case len(word) >= 20 && slices.ContainsFunc(prefixes, hasPrefix), len(word) >= 32 && hasDigit && isMixed:
		return len(word)
	}
	return 0
}

// passwordLength returns the length of the password that rest begins with, or 0.
func passwordLength(before, rest string) int {
	if rest[0] == '$' || rest[0] == '-' || strings.HasPrefix(rest, masked) {
		return 0 // a variable, or the next flag
	}
	ends := " \t\n\"'`;&|)"
	if before != "" && strings.Contains(`"'`, before[len(before)-1:]) {
		ends = before[len(before)-1:]
	}
	length := strings.IndexAny(rest+ends, ends)

	word := rest[:length]
	lastWord := before[strings.LastIndexAny(before, " \t\n")+1:]
	if at := strings.LastIndex(word, "@"); at > 0 && strings.Contains(lastWord, "://") && strings.HasSuffix(before, ":") {
		return at
	}

	lead := strings.TrimRight(before, `"'`)
	name, isAssigned := strings.CutSuffix(lead[strings.LastIndexAny(lead, " \t\n?&")+1:], "=")
	lower := strings.ToLower(before)
	isHeader := strings.HasSuffix(lower, "authorization: basic ") || strings.HasSuffix(lower, "authorization: token ")
	if isAssigned && secretname.States(name) || isHeader || secretname.StandsAsPassword(before, "") {
		return length
	}
	return 0
}
