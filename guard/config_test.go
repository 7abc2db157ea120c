package guard

import (
	"strings"
	"testing"
	"time"
)

func TestConfig(t *testing.T) {
	g := Load(onDisk(t, map[string]string{
		".miniclaw/guard.yaml": "\ufeff" + strings.ReplaceAll(`
disable: [git-branch-delete, database]
allow_delete: [node_modules, ~/scratch, data/generated/]
rules:
  - {id: no-publish, command: npm publish, reason: Releases go through CI.}
  - {id: no-dumps, path: "backups/**", reason: Customer data.}`, "\n", "\r\n"),
		"shop/.miniclaw/guard.yaml": "rules: [{id: no-skip, command: git commit --no-verify}]",
	}) + "/web")
	expect(t, g.Command, `
		[no-publish]
		sudo sh -c 'cd a && /usr/bin/npm --registry b publish --tag c'
		[no-dumps]
		cd ../backups && gzip -d < a.sql.gz
		cat ../backups/*
		[no-skip]
		git -C a commit -m b --no-verify
		[ask:rm-recursive-force]
		rm -rf node_modules src
		rm -rf node_modules/..
		[ask:git-stash-drop]
		git branch -D a; git stash drop
		[allow]
		git branch -D a; psql -c 'DROP TABLE a'
		rm -rf node_modules a/node_modules/b ~/scratch/a data/generated
		npm run publish; echo npm publish; ls ../backups; cat backups.md; git commit -m a`)
	expect(t, calls(g), "[no-dumps]\n"+`Read {"file_path": "../backups/2026/a.sql"}`)
}

func TestBrokenConfigDeniesByLine(t *testing.T) {
	const own, projects = ".miniclaw/guard.yaml", "shop/.miniclaw/guard.yaml"
	for _, c := range []struct{ file, text, want string }{
		{own, "\n\ndisabled: [git]", `guard.yaml:3:1: unknown key "disabled"`},
		{own, "disable:\n  - git\n  - gti", `guard.yaml:3:5: disable.1: no rule or pack is called "gti"`},
		{own, "disable: [unparsable]", "no rule or pack"},
		{own, "\ndisable: [git", "guard.yaml:2:"},
		{own, "rules:\n  - {id: a, path: b}\n  - {id: c}", "guard.yaml:3:5: rules.1: rule c needs"},
		{own, "rules:\n  - {id: a, path: '[b'}", "guard.yaml:2:"},
		{own, `rules: [{id: a, path: "old\backups"}]`, "'single quotes'"},
		{own, "rules: []\n---\nrules: [{id: a, path: b}]", "remove the ---"},
		{own, "```yaml\ndisable: [git]\n```", "guard.yaml:1:"},
		{own, "rules:\n\u00a0\u00a0- {id: a, path: b}", "no-break space"},
		{own, "# \xb1\xb8\xb7\xdd", "not UTF-8"},
		{own, "disable: " + strings.Repeat("[", 60_000), "guard.yaml:1:"},
		{own, strings.Repeat("#", maxConfig+1), "is over 64 KiB"},
		{projects, "\ndisable: [git]", "guard.yaml:2:1: disable: a project's file may only add rules"},
		{own, "ask: [git]\ndeny: [disk, git]", "guard.yaml:2:14: deny.1: git is also under ask"},
		{own, "ask: [gti]", "no rule or pack"},
		{own, "snapshots: 5", "write off"},
		{own, "snapshots: [off]", "write off"},
		{own, "snapshots:\n  max_age: 7", "guard.yaml:2:3: snapshots.max_age: "},
		{own, "snapshots: {max_size: -2GB}", "is not a size"},
		{own, "snapshots: {max_size: 99999999999999GB}", "is not a size"},
		{own, "snapshots: {size: 2GB}", "the keys are"},
		{projects, "ask: [disk]", "may only add rules"},
		{projects, "snapshots: off", "may only add rules"},
		{projects, "allow_delete: [src]", "may only add rules"},
	} {
		got := Load(onDisk(t, map[string]string{c.file: c.text})).Command("ls")
		if ruleOf(got) != "broken-rules" || !strings.Contains(got.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %q", c.text, got, c.want)
		}
	}
}

func TestEmptyConfig(t *testing.T) {
	for _, text := range []string{"", "# nothing yet\n", "rules:\n", "---\n"} {
		if err := Load(onDisk(t, map[string]string{".miniclaw/guard.yaml": text})).Err(); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestVerdictsCanBeSet(t *testing.T) {
	for settings, want := range map[string]string{
		"deny: [rm-recursive-force]": `
			[rm-recursive-force]
			rm -rf build
			rm -rf /tmp/a
			rm -rf a.json
			rm -rf src
			[ask:rm-recursive]
			rm -r src
			[allow]
			rm -r build`,
		"deny: [git, secrets]\nask: [git-push-force]\ndisable: [git-clean]": `
			[git-stash-drop]
			git stash drop
			[secret-file]
			source .env
			grep -l A .env
			[ask:git-push-force]
			git push -f
			git push --force-with-lease origin fix
			[allow]
			git clean -f`,
		"disable: [rm-recursive-force]": `
			[rm-recursive]
			rm -rf ~
			[ask:rm-recursive]
			rm -rf src`,
		"ask: [no-publish]\nrules: [{id: no-publish, command: npm publish}]": `
			[ask:no-publish]
			npm publish`,
	} {
		expect(t, Load(onDisk(t, map[string]string{".miniclaw/guard.yaml": settings})).Command, want)
	}
}

func TestSnapshotSettings(t *testing.T) {
	for text, want := range map[string]Snapshots{
		"":                 {},
		"snapshots: on":    {},
		"snapshots: off":   {Off: true},
		"snapshots: false": {Off: true},
		"snapshots: {max_age: 2d, max_size: 1.5 GB}": {MaxAge: 48 * time.Hour, MaxSize: 1536 << 20},
	} {
		g := Load(onDisk(t, map[string]string{".miniclaw/guard.yaml": text}))
		if got := g.Snapshots(); got != want || g.Err() != nil {
			t.Errorf("%q: got %+v, %v", text, got, g.Err())
		}
	}
}
