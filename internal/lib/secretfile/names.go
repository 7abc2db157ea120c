package secretfile

import (
	"path"
	"strings"
)

// Everything in this file takes paths in normal form.

// secretName reports whether a file of this name is secret wherever it lies.
func secretName(name string) bool {
	switch name {
	case ".netrc", "_netrc", ".pgpass", "pgpass.conf", ".git-credentials", ".pypirc", ".my.cnf", ".mylogin.cnf",
		".vault-token", ".s3cfg", ".boto", ".htpasswd", ".dockercfg", ".credentials.json", "credentials.tfrc.json",
		"application_default_credentials.json", "secring.gpg":
		return true
	case "go.env", "process.env", "import.meta.env":
		return false
	}

	ext := path.Ext(name)
	if rest, ok := cutDotenv(name); ok {
		return !template(rest) && !sourceCode(ext)
	}
	if strings.HasPrefix(name, "id_") {
		for _, key := range [...]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
			if strings.HasPrefix(name, key) {
				return ext != ".pub" && !template(name) && !sourceCode(ext)
			}
		}
	}

	stem := strings.TrimSuffix(name, ext)
	switch ext {
	case ".env", ".p12", ".pfx", ".p8", ".ppk", ".jks", ".keystore":
		return stem != "" && !template(stem)
	case ".key", ".pem":
		return stem != "" && !template(stem) && !public(stem, ext)
	}
	return strings.HasPrefix(name, "ssh_host_") && strings.HasSuffix(name, "_key")
}

// cutDotenv returns what follows .env or .dev.vars in a name such as .env.local.
func cutDotenv(name string) (rest string, ok bool) {
	for _, start := range [...]string{".env", ".dev.vars"} {
		rest, ok := strings.CutPrefix(name, start)
		if ok && (rest == "" || strings.ContainsAny(rest[:1], ".-_~")) {
			return rest, true
		}
	}
	return "", false
}

// secretInFolder reports whether a file is secret because of where it lies.
func secretInFolder(dir, name string) bool {
	if name == "environ" && strings.HasPrefix(dir, "/proc/") {
		return true
	}

	_, folder := split(dir)
	switch folder {
	case ".ssh":
		for _, open := range [...]string{"config", "known_hosts", "authorized_keys", "allowed_signers"} {
			if strings.HasPrefix(name, open) {
				return false
			}
		}
		return path.Ext(name) != ".pub"
	case ".aws", ".gem", ".cargo", "git":
		return name == "credentials" || name == "credentials.toml" || name == "credentials.bak"
	case ".docker":
		return name == "config.json"
	case ".kube":
		return name == "config"
	case "gh":
		return name == "hosts.yml"
	case "gcloud":
		return name == "credentials.db" || name == "access_tokens.db"
	case ".azure":
		return name == "accesstokens.json" || name == "msal_token_cache.json"
	case ".codex", ".composer":
		return name == "auth.json"
	case ".gemini", ".qwen":
		return name == "oauth_creds.json"
	case "etc":
		return dir == "/etc" && (name == "shadow" || name == "gshadow")
	case "cache":
		return strings.HasSuffix(dir, ".aws/sso/cache") || strings.HasSuffix(dir, ".aws/cli/cache")
	}
	return false
}

// secretInHome reports whether a path, given from miniclaw's home, is secret.
func secretInHome(inside string) bool {
	first, _, _ := strings.Cut(inside, "/")
	switch first {
	case "token", "backups", "snapshots", "passes", "logins", "cache", "chat_history":
		return true
	}
	return strings.HasPrefix(first, "miniclaw.db") || strings.HasPrefix(first, "secrets.json")
}

// agentSettings reports whether a file tells a coding agent or a desktop
// client which hooks and servers to start.
func agentSettings(file string) bool {
	dir, name := split(file)
	switch name {
	case ".claude.json", ".mcp.json", "claude_desktop_config.json", "managed-settings.json":
		return true
	}
	_, folder := split(dir)
	switch folder {
	case ".claude", ".codex", ".gemini", ".qwen", ".cursor", ".copilot":
		return path.Ext(name) == ".json" || path.Ext(name) == ".toml"
	case ".vscode":
		return name == "mcp.json" || name == "settings.json" || name == "tasks.json"
	}
	for _, agent := range [...]string{".claude", ".codex", ".gemini", ".qwen", ".cursor", ".copilot", ".github"} {
		if hasFolder(dir, agent+"/hooks") {
			return true
		}
	}
	return false
}

// template reports whether a word of name marks it as a model without real values.
func template(name string) bool {
	for word := range words(name) {
		switch word {
		case "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema":
			return true
		}
	}
	return false
}

// public reports whether a .key or .pem file is named as the public half.
func public(stem, ext string) bool {
	if strings.Contains(stem, "priv") {
		return false
	}
	if strings.HasSuffix(stem, "pub") {
		return true
	}
	certificate := strings.HasSuffix(stem, "cert")
	for word := range words(stem) {
		switch word {
		case "pub", "public", "pubkey", "publickey", "gpg":
			return true
		case "ca", "cacert", "cacerts", "rootca", "root", "roots", "cert", "certs", "certificate", "certificates",
			"crt", "csr", "crl", "chain", "fullchain", "bundle", "dhparam", "dhparams":
			certificate = true
		}
	}
	return certificate && ext == ".pem" && !strings.Contains(stem, "key")
}

// sourceCode reports whether files with that extension are code or docs, as .env.d.ts is.
func sourceCode(ext string) bool {
	switch ext {
	case ".ts", ".go", ".py", ".rs", ".c", ".h", ".md":
		return true
	}
	return false
}
