package guard

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// A recorder is a saver that only remembers how it was called.
type recorder struct {
	fails  bool
	notice string

	method string
	step   Step
}

func (r *recorder) Prepare(step Step) { r.method, r.step = "Prepare", step }

func (r *recorder) Save(step Step) (saved bool, notice string) {
	r.method, r.step = "Save", step
	return !r.fails, r.notice
}

func (r *recorder) Close(step Step) (notice string) {
	r.method, r.step = "Close", step
	return r.notice
}

func TestPassIfSaved(t *testing.T) {
	dir := inRepository(t, map[string]string{"shop/src/a.go": ""})
	git(t, dir, "worktree add -q ../review")
	writeFiles(t, dir, map[string]string{"src/a.go": "edited"})
	for _, c := range []struct{ command, rule, files, refs string }{
		{"git checkout -- src/a.go", "git-discard", "src/a.go", ""},
		{"cd src && git restore -s HEAD~1 a.go '../docs/*.md'", "git-discard", "docs src/a.go", ""},
		{"git worktree remove -f review", "git-discard", "../review", ""},
		{"git -C src branch -D old", "git-branch-delete", "", "."},
		{"git stash drop", "git-stash-drop", "", "."},
	} {
		event := shellEvent(claudeCode, dir, c.command)
		saver := &recorder{}
		got := runHook(saver, event).verdict()
		files, refs := relative(dir, saver.step.MustSave), relative(dir, saver.step.MustSaveRefs)
		if got != "allow" || files != c.files || refs != c.refs {
			t.Errorf("%s: got %s after saving %q and the refs of %q", c.command, got, files, refs)
		}
		for _, saver := range []Saver{nil, &recorder{fails: true}} {
			if got := runHook(saver, event).verdict(); got != "ask:"+c.rule {
				t.Errorf("%s, not saved: got %s", c.command, got)
			}
		}
	}

	for _, command := range []string{
		"ssh host git stash drop", `cd "$X" && git branch -D a`, "git checkout -- $(cat list)", "git checkout .",
		"git --git-dir=../a stash drop", "git stash drop && rm -r src", "git restore '*.go'",
	} {
		if got := runHook(&recorder{}, shellEvent(claudeCode, dir, command)).verdict(); !strings.HasPrefix(got, "ask:") {
			t.Errorf("%s: got %s", command, got)
		}
	}

	writeFiles(t, dir, map[string]string{"../.miniclaw/guard.yaml": "snapshots: off"})
	saver := &recorder{}
	got := runHook(saver, shellEvent(claudeCode, dir, "git stash drop"))
	if got.verdict() == "allow" || saver.method != "" {
		t.Errorf("with snapshots off: got %+v after %q", got, saver.method)
	}
}

func relative(dir string, files []string) string {
	var names []string
	for _, file := range files {
		name, _ := filepath.Rel(dir, file)
		names = append(names, filepath.ToSlash(name))
	}
	return strings.Join(names, " ")
}

func TestWhatOnlyReadsIsNotSaved(t *testing.T) {
	dir := onDisk(t, map[string]string{})
	for _, c := range cases(`
		[reads]
		cd src && ls -la | head -5; grep -rn TODO . 2>/dev/null | sort | wc -l
		git status && git log --oneline -5; git diff HEAD >/dev/null; git branch -a; git stash list
		sed -n '1,40p' a.go; find . -name '*.go' -exec cat {} +; for f in *; do echo "$(basename "$f")"; done
		[writes]
		./test
		make
		ls > files.txt
		echo "$(./build.sh)"
		find . -name '*.o' -delete
		find . -exec gofmt -w {} +
		ls | xargs touch
		sed -n 'w out' a
		sed -i 1p a
		sort -o a b
		awk '{print > "out"}' a
		git branch new
		git diff --output=a
		git -c diff.external=./fix.sh diff
		git branch -m
		rg --pre ./fix.sh TODO
		/usr/bin/time -o a ls
		cat a 1<> b
		bash script.sh
		$unknown`) {
		saver := &recorder{}
		runHook(saver, shellEvent(claudeCode, dir, c[0]))
		if (saver.method == "Save") != (c[1] == "writes") {
			t.Errorf("%s %s, and the saver got %q", c[0], c[1], saver.method)
		}
	}
}

func TestStepDescribesTheCall(t *testing.T) {
	dir := onDisk(t, map[string]string{
		"shop/a.log": "", "shop/b.log": "", ".miniclaw/guard.yaml": "snapshots: {max_age: 1h}",
	})
	const command = "cat ../.env; rm ../*.log; echo a > ~/notes.md; ssh host rm b"
	saver := &recorder{}
	runHook(saver, shellEvent(claudeCode, filepath.Join(dir, "src"), command))
	want := Step{
		Client: "claude-code", Session: "s", CallID: "c", Dir: filepath.Join(dir, "src"), Project: dir,
		Tool: "Bash", Command: command, Denied: true, Limits: Snapshots{MaxAge: time.Hour},
		Paths: []string{filepath.Join(dir, "../notes.md"), filepath.Join(dir, "a.log"), filepath.Join(dir, "b.log")},
	}
	if !reflect.DeepEqual(saver.step, want) {
		t.Errorf("got  %+v\nwant %+v", saver.step, want)
	}

	for _, c := range []struct {
		members, method, paths string
		onlyPaths              bool
	}{
		{`"tool_name": "Write", "tool_input": {"file_path": "a.md"}`, "Save", "a.md", true},
		{`"tool_name": "Edit", "tool_input": "*** Begin Patch\n*** Update File: a\n*** Move to: b"`, "Save", "a b", true},
		{`"tool_name": "mcp__fs__move_file", "tool_input": {"source": "a", "destination": "b"}`, "Save", "a b", false},
		{`"tool_name": "Bash", "tool_input": {"command": "cp a.log .."}`, "Save", "../a.log", false},
		{`"tool_name": "Bash", "tool_input": {"command": "cp -r $what .."}`, "Save", "..", false},
		{`"tool_name": "mcp__ci__run", "tool_input": {}`, "Save", "", false},
		{`"tool_name": "Read", "tool_input": {"file_path": "a.md"}`, "", "", false},
		{`"hook_event_name": "PostToolUseFailure", "tool_input": {"command": "make"}`, "Close", "", false},
		{`"hook_event_name": "AfterTool", "tool_name": "Bash", "tool_input": {"command": "ls"}`, "", "", false},
		{`"toolName": "create", "toolArgs": {"path": "a"}, "toolResult": {}`, "Close", "a", true},
		{`"hook_event_name": "SessionStart"`, "Prepare", "", false},
		{`"sessionId": "s", "source": "new"`, "Prepare", "", false},
	} {
		saver := &recorder{}
		runHook(saver, fmt.Sprintf(`{"cwd": %q, %s}`, dir, c.members))
		if saver.method != c.method || relative(dir, saver.step.Paths) != c.paths || saver.step.OnlyPaths != c.onlyPaths {
			t.Errorf("%s: got %s of %+v", c.members, saver.method, saver.step)
		}
	}
}

func TestStepIsDeniedWhereNobodyIsAsked(t *testing.T) {
	dir := onDisk(t, map[string]string{})
	for client, want := range map[string]bool{claudeCode: false, cursor: true} {
		saver := &recorder{}
		runHook(saver, shellEvent(client, dir, "rm -r src"))
		if saver.method != "Save" || saver.step.Denied != want {
			t.Errorf("%s: got %s of %+v", client, saver.method, saver.step)
		}
	}
}

func TestHookIsKeptInAClientsOtherHome(t *testing.T) {
	const settings = `{"hooks": {"PreToolUse": [{"command": "miniclaw-guard"}]}}`
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "QWEN_HOME"} {
		t.Run(variable, func(t *testing.T) {
			dir := onDisk(t, map[string]string{"own/settings.json": settings})
			t.Setenv(variable, filepath.Join(dir, "../own"))
			if denial := Load(dir).Command("rm ../own/settings.json"); denial == nil || denial.Rule != "self-remove" {
				t.Errorf("got %v", denial)
			}
		})
	}
}

func TestProjectWithoutGit(t *testing.T) {
	home := filepath.Dir(onDisk(t, map[string]string{".git/HEAD": "", "notes/2026/a.md": ""}))
	dir := filepath.Join(home, "notes/2026")
	for root, want := range map[string]string{"": dir, home: dir, filepath.Dir(dir): filepath.Dir(dir), dir + "x": dir} {
		t.Setenv("CLAUDE_PROJECT_DIR", root)
		saver := &recorder{}
		runHook(saver, shellEvent(claudeCode, dir, "make"))
		if saver.step.Project != want {
			t.Errorf("opened in %q: got %s, want %s", root, saver.step.Project, want)
		}
	}
}

func TestNoticeReachesTheUser(t *testing.T) {
	dir := onDisk(t, map[string]string{})
	for client, want := range map[string]string{
		claudeCode:    `{"systemMessage":"Gone."}`,
		copilotClaude: `{"message":"Gone.","type":"progress"}`,
		cursor:        `{"additional_context":"Tell the user: Gone."}`,
	} {
		after := strings.NewReplacer("PreTool", "PostTool", "preTool", "postTool").Replace(client)
		got := runHook(&recorder{notice: "Gone."}, shellEvent(after, dir, "make"))
		if got != (answer{stdout: want + "\n"}) {
			t.Errorf("%s: got %+v", client, got)
		}
	}
}

func TestFilesOutsideTheProjectAreNamed(t *testing.T) {
	dir := inRepository(t, map[string]string{
		"shop/a.md": "", "docs/a.bak": "", "docs/2026/05/B.BAK": "", "docs/log-1.txt": "", "docs/cv.md": "",
		"other/.git/HEAD": "",
	})
	for command, want := range map[string]string{
		"find ~/docs -iname '*.bak' -delete":                    "../docs/2026/05/B.BAK ../docs/a.bak",
		"find ../docs -name '*.md' -exec truncate -s0 {} +":     "../docs/cv.md",
		"find ~/docs -name '*.md' | xargs rm":                   "../docs/cv.md",
		"find ~/docs -mtime +9 -delete":                         "../docs",
		"fd -e md . ~/docs -x rm":                               "../docs",
		"find ~ -name '*.bak' -delete":                          "..",
		"find . -name '*.md' -delete; rm $what /tmp/none-$what": "",
		"rm ~/d*/*/*/*.BAK":                                     "..",
		"rm ~/docs/*/*/B*":                                      "../docs/2026/05/B.BAK",
		`cd && sed -i '' "/$old/d" docs/cv.md`:                  "../docs/cv.md",
		"date > ~/docs/log-$(date +%u).txt":                     "../docs/log-1.txt",
		"mv -t ../docs a.md":                                    "../docs/a.md a.md",
		"rsync -a --remove-source-files ~/docs/ old":            "../docs old old/docs",
		"sort -o ~/docs/cv.md a.md":                             "../docs/cv.md",
		"uniq a.md ~/docs/cv.md":                                "../docs/cv.md",
		"sqlite3 ~/docs/app.db 'DELETE FROM t WHERE id > 0'":    "../docs/app.db",
		"git -C ../other reset --hard":                          "../other",
	} {
		saver := &recorder{}
		runHook(saver, shellEvent(claudeCode, dir, command))
		got := strings.Fields(relative(dir, saver.step.Paths))
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(strings.FieldsSeq(want))) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestStepTellsOfTheBackground(t *testing.T) {
	dir := onDisk(t, map[string]string{})
	for input, want := range map[string]bool{
		`"command": "./reset.sh", "run_in_background": true`:  true,
		`"command": "./reset.sh", "is_background": true`:      true,
		`"command": "./reset.sh", "mode": "async"`:            true,
		`"command": "nohup sh -c 'make; ls' &"`:               true,
		`"command": "./reset.sh", "run_in_background": false`: false,
		`"command": "sleep 9 & make && ls"`:                   false,
	} {
		saver := &recorder{}
		runHook(saver, fmt.Sprintf(`{"cwd": %q, "tool_name": "Bash", "tool_input": {%s}}`, dir, input))
		if saver.step.Background != want {
			t.Errorf("%s: got %+v", input, saver.step)
		}
	}
}

func TestNestedRepositoryIsSavedWithTheProject(t *testing.T) {
	dir := onDisk(t, map[string]string{
		"shop/clone/.git/HEAD": "",
		"shop/module/.git":     "gitdir: ../.git/modules/module",
		"shop/tree/.git":       "gitdir: ../.git/worktrees/tree",
		"other/.git/HEAD":      "",
	})
	t.Setenv("CLAUDE_PROJECT_DIR", dir)
	for cwd, want := range map[string]string{"clone": ".", "module": ".", "tree": "tree", "../other": "../other"} {
		saver := &recorder{}
		runHook(saver, shellEvent(claudeCode, filepath.Join(dir, cwd), "make"))
		if saver.step.Project != filepath.Join(dir, want) {
			t.Errorf("in %s: got %s, want %s", cwd, saver.step.Project, want)
		}
	}
}
