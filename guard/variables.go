package guard

import (
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
	"github.com/miniclaw/miniclaw/internal/lib/secretname"
	"github.com/miniclaw/miniclaw/internal/lib/textio"
)

// A variable is one of the environment's, or one from a .env file.
type variable struct{ name, value string }

// anyVariable stands for the variables of a file that could not be read.
var anyVariable = variable{name: shell.Unknown}

// parseVariable reads a line of the form [export] NAME=value.
func parseVariable(line string) (v variable, ok bool) {
	line = strings.TrimPrefix(strings.TrimSpace(line), "export ")
	name, value, found := strings.Cut(line, "=")
	v = variable{name: strings.TrimSpace(name), value: strings.Trim(value, " \t\"'")}
	return v, found && v.name != "" && !strings.ContainsFunc(v.name, isNotInName) && !isBase64Line(line)
}

func isNotInName(r rune) bool {
	return r != '_' && r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// isBase64Line tells the padded last line of a key from a name with an empty value.
func isBase64Line(line string) bool {
	return strings.HasSuffix(line, "=") && line != strings.ToUpper(line) && line != strings.ToLower(line) &&
		!strings.Contains(line, "_")
}

// isSecretName reports whether a variable's name says that it holds a credential.
// Names in lower case, and the likes of $KEY and $PASS, belong to a script's own loops and counters.
func isSecretName(name string) bool {
	return secretname.States(name) && name == strings.ToUpper(name) && !shell.In(name, "KEY PASS") &&
		!containsAny(name, "PUBLIC PUBLISHABLE GIT_CONFIG_KEY CACHE_KEY")
}

// isSecret reports whether the variable is a credential by its name, or is a URL with a password.
func (v variable) isSecret() bool {
	_, rest, isURL := strings.Cut(v.value, "://")
	login, _, hasLogin := strings.Cut(rest, "@")
	hasPassword := isURL && hasLogin && strings.Contains(login, ":") && !strings.Contains(login, "/")
	return v.value != "" && isSecretName(v.name) || hasPassword
}

// isHarmless reports whether the variable plainly holds no credential: it is
// empty, or has an ordinary name and a value of short words and numbers, such as a plain URL.
func (v variable) isHarmless() bool {
	if v.value == "" {
		return true
	}
	mayNameSecret := secretname.Suggests(v.name) || containsAny(strings.ToUpper(v.name), "PASS SALT PIN PRIVATE SEED")
	return !mayNameSecret && !strings.ContainsAny(v.value, "@?=") && isPlainText(v.value)
}

// isPlainText reports whether text has only words and short numbers, and so nothing random.
func isPlainText(text string) bool {
	const maxWord, maxWithDigits = 16, 5
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		_, size := utf8.DecodeRuneInString(word)
		mixesCase := word[size:] != strings.ToLower(word[size:]) && word != strings.ToUpper(word)
		hasDigit := strings.ContainsFunc(word, unicode.IsDigit)
		if utf8.RuneCountInString(word) > maxWord || (mixesCase || hasDigit) && len(word) > maxWithDigits {
			return false
		}
	}
	return true
}

// isHarmlessLine reports whether a line of a .env file plainly shows no credential.
func isHarmlessLine(line string) bool {
	line = strings.TrimSpace(strings.TrimPrefix(line, textio.BOM))
	comment, isComment := strings.CutPrefix(line, "#")
	if v, ok := parseVariable(comment); ok {
		return v.isHarmless()
	}
	return line == "" || isComment && !strings.ContainsAny(comment, ":=@") && isPlainText(comment)
}

// load notes the secrets that a .env file puts into the environment.
func (j *judge) load(file string) {
	text, ok := j.readFile(file)
	if !ok || j.editsFiles {
		j.loaded = append(j.loaded, anyVariable)
	}
	for line := range strings.Lines(text) {
		if v, ok := parseVariable(line); ok && !v.isHarmless() {
			j.loaded = append(j.loaded, v)
		}
	}
}

// valueOf gives the walker the value of a variable that the command line has not set.
func (j *judge) valueOf(name string) string {
	isLoaded := slices.ContainsFunc(j.loaded, func(v variable) bool { return v.name == name })
	if isLoaded || isSecretName(name) || (variable{name, os.Getenv(name)}).isSecret() {
		return shell.SecretValue
	}
	return shell.Unknown
}

// secretsInEnvironment returns the secret variables that the command at hand starts with.
func (j *judge) secretsInEnvironment() []variable {
	secrets := slices.Clone(j.loaded)
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		if v := (variable{name, value}); v.isSecret() {
			secrets = append(secrets, v)
		}
	}
	for name, values := range j.Vars {
		if shell.HoldsSecret(values...) {
			secrets = append(secrets, variable{name, shell.SecretValue})
		}
	}
	return secrets
}

// checkEnvironmentDump judges a command that prints every variable.
func (j *judge) checkEnvironmentDump() {
	if showsOnlyNames(j.Output.Through) {
		return
	}
	if j.Remote {
		j.reportOutput(secretVariable.with(asks).because("This prints every variable, and some may be secret."))
		return
	}

	var lines []string
	secrets := j.secretsInEnvironment()
	for _, v := range secrets {
		lines = append(lines, v.name+"="+v.value+"\n")
		j.read += len(v.name) + len(v.value)
	}
	if slices.Contains(secrets, anyVariable) || len(afterFilters(lines, j.Output.Through)) > 0 {
		j.reportOutput(secretVariable)
	}
}

// afterFilters returns those of lines that may get through the greps at the start of a pipeline.
func afterFilters(lines []string, pipeline []shell.Command) []string {
	for _, c := range pipeline {
		if c.Name == "sort" {
			continue
		}
		if !shell.In(c.Name, searchers) {
			break
		}
		if s := parseSearch(c.Name, c.Args); !s.context { // or else any line may be next to a match
			lines = s.linesOf(strings.Join(lines, ""))
		}
	}
	return lines
}
