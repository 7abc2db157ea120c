package guard

import (
	"os"
	"testing"
)

func TestDiscardsGoByWhatWouldBeLost(t *testing.T) {
	dir := inRepository(t, map[string]string{"shop/src/a.go": "", "shop/docs/a.md": "", "shop/.gitignore": "*.db\n"})
	writeFiles(t, dir, map[string]string{"draft.md": ""})
	git(t, dir, "checkout -qb docs", "add draft.md", "commit -qm draft", "checkout -q feature")
	g := Load(dir)
	expect(t, g.Command, `
		[allow]
		git reset --hard; git checkout .; git restore :/; git clean -fdx; git switch -f main; git checkout -f docs
		git fetch && git checkout main && git reset --hard origin/live
		git checkout docs; git checkout --conflict merge main
		cd "$(mktemp -d)" && git init && echo a > a && git reset --hard && git branch -D a
		[ask:git-reset-hard]
		echo a >> src/a.go && git reset --hard
		git stash pop; git reset --hard
		git reset --hard no-such-commit
		GIT_DIR=../other git reset --hard
		git -C ../missing reset --hard
		ssh host git reset --hard`)

	writeFiles(t, dir, map[string]string{"draft.md": "untracked", "app.db": "ignored"})
	expect(t, g.Command, `
		[allow]
		git reset --hard; git reset --hard main; git checkout -- .; git clean -f src; git clean -f -e '*.md'
		[ask:git-reset-hard]
		git reset --hard docs
		[ask:git-discard]
		git checkout docs -- .
		[ask:git-clean]
		git clean -f
		git clean -fX`)

	writeFiles(t, dir, map[string]string{"src/a.go": "edited"})
	expect(t, g.Command, `
		[allow]
		cd docs && git checkout .
		[ask:git-reset-hard]
		cd docs && git reset --hard
		[ask:git-discard]
		git checkout .
		git checkout -f main
		git restore ./src/..`)

	git(t, dir, "add src")
	expect(t, g.Command, "[allow]\ngit restore .\n[ask:git-discard]\ngit restore -SW .\ngit checkout HEAD .")
}

func TestLeaseGoesByTheBranch(t *testing.T) {
	dir := inRepository(t, map[string]string{"shop/a": ""})
	g := Load(dir)
	expect(t, g.Command, `
		[allow]
		git push --force-with-lease; git push --force-with-lease origin HEAD; git push --force-with-lease origin main:fix
		git rebase main && git push --force-with-lease --force-if-includes origin "$(git branch --show-current)"
		git checkout main; git checkout -b fix; git push --force-with-lease
		[ask:git-push-force]
		git push --force-with-lease origin live
		git push --force-with-lease origin fix HEAD:refs/heads/main
		git push --force-with-lease origin "$branch"
		git push --force-with-lease --all
		git checkout main && git push --force-with-lease
		git switch - && git push --force-with-lease
		[git-push-force]
		git push --force-with-lease -f
		git push --force-with-lease origin +fix`)

	git(t, dir, "config push.default upstream", "config branch.feature.merge refs/heads/live")
	expect(t, g.Command, "[ask:git-push-force]\ngit push --force-with-lease")
}

// The project and the home of this test lie in a temporary folder.
func TestDeletesGoByWhatTheFolderHolds(t *testing.T) {
	dir := inRepository(t, map[string]string{
		"shop/.gitignore": "/bin/\nnode_modules\n", "shop/src/cache/lru.go": "", "shop/vendor/a.go": "",
		"shop/tmp/.gitkeep": "", "shop/bin/shop": "", "shop/node_modules/a/a.js": "", "shop/docs.md/a": "",
	})
	g := Load(dir)
	expect(t, g.Command, `
		[allow]
		rm -rf bin tmp node_modules/a/ node_modules/* src/cache/lru.go
		[ask:rm-recursive-force]
		rm -rf src/cache
		rm -rf src/cache/*
		rm -rf vendor
		rm -rf docs.md
		rm -rf ../notes
		rm -rf not-there-yet
		mv src node_modules && rm -rf node_modules
		mv src a.json; rm -rf a.json
		[rm-recursive-force]
		rm -rf ../s*
		rm -rf ~/..`)

	if err := os.Symlink("../src", dir+"/node_modules/mine"); err != nil {
		t.Skip("no symbolic links:", err)
	}
	expect(t, g.Command, `
		[allow]
		rm -rf node_modules/mine
		[ask:rm-recursive-force]
		rm -rf node_modules/mine/
		rm -rf node_modules/mine/*`)
}

func TestOnlyHarmlessLinesAreShown(t *testing.T) {
	g := Load(onDisk(t, map[string]string{
		"shop/.env": "\ufeffPORT=3000\r\n# Where the API runs\r\nexport API_URL='http://localhost:8080/v1'\r\n" +
			"EMPTY_TOKEN=\nDB_PASS=secret\nDB_URL=postgres://me:pw@db/shop\nHOOK=https://a.example/T0Xk29fLq8\n" +
			"# OLD_KEY=abc\nBLOB=9f8e7d6c5b4a\n",
		"shop/.env.pem": "NAME=a\nPEM=\"-----BEGIN\nMIIEvQIBADANBg==\n-----END\"\n",
	}))
	expect(t, g.Command, `
		[allow]
		grep PORT .env; grep -i 'api\|empty' .env; cat .env | grep -n PORT; grep NOTHING .env; grep -rn ^PORT .
		make; grep -n PORT .env*; cut -d= -f1 .env; grep DB .env | sed 's/=.*/=***/'
		source .env; echo $PORT $API_URL; env | grep PORT
		[secret-file]
		grep PASS .env
		grep DB_URL .env
		grep HOOK .env
		grep OLD .env
		grep BLOB .env
		grep -A3 PORT .env
		grep -v PORT .env
		grep "$name" .env
		grep PORT .env.local
		cut -d= -f1 .env.pem
		cut -d= -f1 .env*
		grep MII .env*
		cat .env
		[secret-variable]
		source .env; echo $DB_URL
		. ./.env && printenv BLOB
		set -a; source .env; env | grep DB
		export $(cat .env | xargs) && env
		dotenv -- printenv`)
	expect(t, calls(g), `
		[allow]
		Grep {"pattern": "PORT", "path": ".env", "output_mode": "content"}
		[secret-file]
		Grep {"pattern": "PORT", "path": ".env", "output_mode": "content", "-C": 2}
		Grep {"pattern": "DB", "path": ".env", "output_mode": "content"}`)
}

func TestEnvironmentIsPrintedUnlessItHoldsASecret(t *testing.T) {
	g := imaginary(t)
	t.Setenv("JIRA_URL", "https://jira.example")
	expect(t, g.Command, "[allow]\nenv; printenv | sort; set; export -p; echo $DATABASE_URL")

	t.Setenv("JIRA_API_TOKEN", "dummy")
	t.Setenv("DATABASE_URL", "postgres://me:dummy@db/shop")
	expect(t, g.Command, `
		[secret-variable]
		env
		printenv | sort | head
		sudo env > all.txt
		set
		export -p
		declare -p JIRA_API_TOKEN
		env | grep -i "atlassian\|jira"
		env | grep -v PATH
		echo $DATABASE_URL
		[allow]
		env | sort | grep ^JIRA_URL; env | cut -d= -f1; env | wc -l; env | grep TOKEN | sed 's/=.*//'; env -i
		env A=1 make; set -e; export A; printenv JIRA_URL; psql "$DATABASE_URL"`)
	expect(t, g.PowerShell, "[secret-variable]\nGet-ChildItem env:")
}

func TestHomeInATemporaryFolderIsKept(t *testing.T) {
	setHome(t, "/tmp/home")
	expect(t, Load("/home/dev/shop").Command, "[ask:rm-recursive]\nrm -r ~/Documents\n[allow]\nrm -r ~/.cache /tmp/a")
}

func TestComposeConfigMayPrintTheDotenvFile(t *testing.T) {
	dir := onDisk(t, map[string]string{"shop/.env": "DB_PASSWORD=hunter2", "shop/plain/.env": "PORT=3000"})
	for command, want := range map[string]string{
		"docker compose config":                                "ask:secret-command",
		"cd plain && docker-compose --env-file ../.env config": "ask:secret-command",
		"docker compose config -q":                             "allow",
		"docker compose config --services":                     "allow",
		"docker compose config >/dev/null":                     "allow",
		"docker compose exec app npm config list":              "allow",
		"cd plain && docker compose config":                    "allow",
	} {
		if got := runHook(nil, shellEvent(claudeCode, dir, command)).verdict(); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}
