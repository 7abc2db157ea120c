package secretfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, judge func(string) bool, want bool, paths string) {
	t.Helper()
	for path := range strings.SplitSeq(paths, "|") {
		path = strings.TrimLeft(path, "\n\t")
		if judge(path) != want {
			t.Errorf("%q: got %v, want %v", path, !want, want)
		}
	}
}

func TestSecret(t *testing.T) {
	check(t, List{}.Secret, true, `.env|a/.env.local|.env.production.local|.env-prod|.env~|prod.env|.ENV|
		C:\shop\.env.|.env |.env::$DATA|.env. .|c:.env|\\?\C:\a\.Env|ENV~1|ENV~1.LOC|AWS~1\CREDEN~1|a/../.env|.env/.|
		~/.ssh/id_rsa|id_ed25519_sk|id_rsa.bak|.ssh/deploy|.ſſh/deploy|.ssh./deploy|tls.key|ca.key|
		privkey.pem|ca-key.pem|
		aws-prod.pem|a.p12|/etc/ssh/ssh_host_rsa_key|.netrc|_netrc|.pgpass|.git-credentials|.aws/credentials|~/.npmrc|
		.aws//credentials|.kube/config|.docker/config.json|/etc/shadow|.miniclaw/token|/u/.miniclaw/miniclaw.db-wal|
		/u/.miniclaw/secrets.json|/u/.miniclaw/backups/1/a.txt|/u/.miniclaw/outputs/../token|
		/u/.miniclaw/snapshots|/u/.miniclaw/snapshots/a/pack|.miniclaw/passes/a.granted|.dev.vars|.dev.vars.staging`)
	check(t, List{}.Secret, false, `|.|/|.env.example|.env.local.sample|.env.dist|example.env|.ENV.Template|ENV~1.EXA|
		.env.d.ts|.envrc|.environment|.env/bin/activate|env.ts|process.env|id_rsa.pub|.ssh/config|.ssh/known_hosts|
		.ssh/work.pub|.key|public.key|cert.pem|rsapub.pem|ca2cert.pem|fullchain.pem|ca-bundle.pem|
		credentials|src/credentials.go|.aws/config|
		shop/.npmrc|token|secrets.json|backups/a|.miniclaw/outputs/token|x.miniclaw/token|.miniclaw/miniclaw.yaml|
		.dev.vars.example|src/snapshots/a.snap|题解/最短路.cpp`)
}

func TestProtected(t *testing.T) {
	check(t, List{}.Protected, true, `.env|.git|a/.git/hooks/pre-commit|.GIT./config|GIT~1\config|.miniclaw/guard.yaml|
		/u/.miniclaw/miniclaw.yaml|.claude/settings.local.json|.claude/hooks/a.sh|.mcp.json|.codex/config.toml|
		.gemini/settings.json|.cursor/hooks.json|.vscode/mcp.json|Claude\claude_desktop_config.json`)
	check(t, List{}.Protected, false, `.gitignore|.github/workflows/ci.yml|a.git/x|settings.json|guard.yaml|
		.miniclaw/outputs/post.md|.claude/worktrees/a/package.json|CLAUDE.md`)
}

func TestNewKnowsThisUsersFolders(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(dir+"/data", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(dir+"/data", dir+"/link"); err != nil {
		t.Skip("no symbolic links:", err)
	}
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	t.Setenv("MINICLAW_HOME", dir+"/link")
	l := New(dir + "/team.yaml")
	in := func(judge func(string) bool) func(string) bool {
		return func(path string) bool { return judge(filepath.Join(dir, path)) }
	}
	check(t, in(l.Secret), true, "link/token|data/miniclaw.db|.npmrc")
	check(t, in(l.Secret), false, "data/outputs/a.md|data2/token|token|team.yaml")
	check(t, in(l.Protected), true, "team.yaml|data/guard.yaml")
	check(t, in(l.SecretFolder), true, "data|.ssh")
	check(t, in(l.SecretFolder), false, "data/outputs|.")
}

func BenchmarkSecret(b *testing.B) {
	l := New()
	for b.Loop() {
		l.Secret("/home/dev/shop/packages/checkout/src/components/basket.test.ts")
	}
}
