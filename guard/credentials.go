package guard

import (
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// credentialCommands print a stored secret.
var credentialCommands = [...]form{
	{"gh glab fly flyctl", "auth token", ""},
	{"gh glab", "auth status", "-t --show-token"},
	{"heroku", "auth:token|config|config:get|pg:credentials:url", ""},
	{"netlify", "env:get", ""},
	{"infisical", "export", ""},
	{"vault bao", "kv get", ""},
	{"vault bao", "read|print", ""},
	{"op", "read", ""},
	{"op", "item get", "--reveal --otp"},
	{"bw", "get password|item|notes|totp", ""},
	{"lpass", "show", ""},
	{"secret-tool", "lookup|search", ""},
	{"keyring", "get", ""},
	{"security", "find-generic-password|find-internet-password", "-w -g"},
	{"doppler", "secrets get|download", ""},
	{"gcloud", "print-access-token|print-identity-token", ""},
	{"gcloud", "secrets versions access", ""},
	{"aws", "get-secret-value|export-credentials|get-login-password|get-session-token|assume-role", ""},
	{"aws", "configure get *secret*|*token*", ""},
	{"aws", "get-parameter*", "--with-decryption"},
	{"az", "get-access-token", ""},
	{"az", "keyvault secret show", ""},
	{"kubectl oc", "config view", "--raw"},
}

// checkCredentials applies the secrets pack to commands that print credentials or variables.
func (j *judge) checkCredentials() {
	if j.printsCredential() {
		j.reportOutput(secretCommand)
	}
	if shell.In(j.Name, composers) {
		j.checkComposeConfig()
	}

	o := shell.ParseOptions(j.Args, "")
	listsVariables := j.Name == "printenv" ||
		shell.In(j.Name, "export declare typeset") && (len(j.Args) == 0 || o.Has("-p -x"))
	switch {
	case j.Name == "set" && len(j.Args) == 0, listsVariables && len(o.Operands) == 0:
		j.checkEnvironmentDump()
	case j.Name == "printenv" || listsVariables && o.Has("-p"):
		if slices.ContainsFunc(o.Operands, j.isSecretVariable) {
			j.reportOutput(secretVariable)
		}
	}
	j.checkCapturedSecrets()

	if shell.In(j.Name, "set sh bash zsh") {
		shellFlags := shell.LeadingOptions(j.Args, "-o")
		j.traces = shellFlags.Has("-x") || slices.Contains(shellFlags.Values("-o"), "xtrace") ||
			j.traces && !slices.Contains(j.Args, "+x")
	}
}

// checkComposeConfig asks about "docker compose config", which fills in the values of a .env file.
func (j *judge) checkComposeConfig() {
	o := shell.ParseOptions(j.Args, shell.DockerFlags)
	words := o.Operands
	if shell.In(j.Name, dockers) {
		if o.Operand(0) != "compose" {
			return
		}
		words = o.From(1)
	}
	const showsNoValues = "-q --quiet --services --volumes --images --profiles --networks --hash"
	if len(words) == 0 || words[0] != "config" || o.Has(showsNoValues) {
		return
	}

	for _, file := range append(o.Values("--env-file"), ".env") {
		text, _ := j.readFile(j.resolve(file))
		if slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return !isHarmlessLine(line) }) {
			j.reportOutput(secretCommand.with(asks).because(
				"This prints the secrets in .env that the Compose file uses. With -q it only checks the file."))
			return
		}
	}
}

func (j *judge) isSecretVariable(name string) bool {
	if values, ok := j.Vars[name]; ok {
		return shell.HoldsSecret(values...)
	}
	return shell.HoldsSecret(j.valueOf(name))
}

func (j *judge) printsCredential() bool {
	switch {
	case shell.In(j.Name, "pass gopass"): // with no verb, it shows the entry
		const otherVerbs = "ls list find search init insert add edit generate rm mv cp git sync help version"
		o := shell.ParseOptions(j.Args, "")
		return len(o.Operands) > 0 && !shell.In(o.Operands[0], otherVerbs) && !o.Has("-c --clip")
	case j.Name == "git":
		_, sub, rest := gitCommand(j.Args)
		return strings.HasPrefix(sub, "credential") && shell.AnyIn(rest, "fill get")
	case startsWithAny(j.Name, "git-credential- docker-credential-"):
		return slices.Contains(j.Args, "get")
	case shell.In(j.Name, "kubectl oc"):
		o := shell.ParseOptions(j.Args, shell.KubectlFlags+" -o --output")
		kind, _, _ := strings.Cut(o.Operand(1), "/")
		formats := strings.Join(o.Values("-o --output"), " ")
		return o.Operand(0) == "get" && shell.In(kind, "secret secrets") && containsAny(formats, "yaml json template")
	}
	return slices.ContainsFunc(credentialCommands[:], j.runs)
}

// checkCapturedSecrets judges what a command does with secrets that came from
// variables or substitutions. Any program may use a value, and none may print
// it. A whole file may only be loaded into the environment.
func (j *judge) checkCapturedSecrets() {
	given := slices.Concat(j.Args, []string{j.Stdin})
	holdsFile := slices.ContainsFunc(given, func(word string) bool { return strings.Contains(word, shell.SecretFile) })
	prints := shell.In(j.Name, "echo printf print cat tee base64 head tail xxd od") &&
		!j.setsVariable() && !showsOnlyStart(j.Command)

	switch {
	case j.traces && shell.HoldsSecret(j.Args...):
		j.report(secretVariable.because("With set -x, the shell prints the secret in this command."))
	case holdsFile && shell.In(j.Name, loaders), holdsFile && j.setsVariable():
	case holdsFile && j.Output.End == shell.Captured && isTextFilter(j.Name):
		j.walk.MarkCaptured(shell.SecretFile)
	case holdsFile:
		j.report(secretFile.because("This passes on the whole of a file that holds secrets."))
	case prints && shell.HoldsSecret(given...):
		j.reportOutput(secretVariable)
	}
}

// loaders put their arguments or their input into variables, or only test them.
const loaders = "export declare local env eval source . set read test ["

func (j *judge) setsVariable() bool { return j.Name == "printf" && slices.Contains(j.Args, "-v") }
