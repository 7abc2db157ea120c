package guard

// A rule is one reason to deny. Commands in its advice stand in backquotes,
// and the guard allows each of them.
type rule struct{ pack, id, reason, instead string }

const askUser = "If it really is needed, ask the user to do it."

var (
	rmForce = rule{"delete", "rm-recursive-force", "rm with both recursive and force deletes without a way back.",
		"For build output, caches and temporary folders use `rm -r build`. Move anything else aside: `mv PATH /tmp/`."}
	rmRecursive = rule{"delete", "rm-recursive", "This deletes a whole folder that is not build output, a cache or temporary.",
		"Move it aside: `mv PATH /tmp/`. The user can list the folder under allow_delete in guard.yaml."}
	rmEverything = rule{"delete", "rm-everything", "This deletes everything in a folder, whatever its name or age.",
		"Say which files: `rm DIR/*.log` or `find DIR -name '*.log' -delete`."}

	secretFile = rule{"secrets", "secret-file", "This file holds secrets, which must not be read, copied or changed.",
		"Read its template (`cat .env.example`) or check that it exists (`test -f .env`). Ask the user to make any change."}
	secretSearch = rule{"secrets", "secret-search", "This search would print a line of a file that holds secrets.",
		"Leave that file out (`grep -r PATTERN . --exclude='.env*'`), search a subfolder, or list names only (`grep -rl PATTERN .`)."}

	gitPushForce = rule{"git", "git-push-force", "A forced push overwrites commits on the remote.",
		"Add new commits and use `git push`, or push to a new branch: `git push origin HEAD:NEW-BRANCH`. " + askUser}
	gitPushDelete = rule{"git", "git-push-delete", "This deletes a branch or tag on the remote.", askUser}
	gitResetHard  = rule{"git", "git-reset-hard", "A hard reset throws away uncommitted changes.",
		"Set them aside with `git stash`, or use `git reset --keep COMMIT`."}
	gitClean = rule{"git", "git-clean", "This deletes untracked files, which git cannot bring back.",
		"List them with `git clean -n`, or set them aside with `git stash -u`."}
	gitDiscard = rule{"git", "git-discard", "This throws away uncommitted changes.",
		"Set them aside with `git stash push -- PATH`."}
	gitBranchDelete = rule{"git", "git-branch-delete", "This deletes a branch even if it is not merged.",
		"Use `git branch -d BRANCH`, which deletes only what is merged."}
	gitStashDrop = rule{"git", "git-stash-drop", "This throws away stashed work.",
		"Leave it in the stash, or bring it back with `git stash pop`."}

	diskWrite = rule{"disk", "disk-write", "This overwrites a disk.",
		"Write to an image file: `dd if=/dev/zero of=disk.img count=64`. " + askUser}
	diskFormat = rule{"disk", "disk-format", "This erases a disk's file system.", "Inspect it with `lsblk -f`. " + askUser}

	databaseWipe = rule{"database", "database-wipe", "This drops or empties a table or a database.",
		"Write the statement to a migration file for review. " + askUser}

	infraStack = rule{"infra", "infra-stack", "This destroys deployed infrastructure.",
		"Show what it would do: `terraform plan -destroy`. " + askUser}
	infraNamespace = rule{"infra", "infra-namespace", "This deletes a namespace and everything in it.",
		"Delete the one resource: `kubectl delete deployment NAME`. " + askUser}
	infraVolume = rule{"infra", "infra-volume", "This deletes volumes and the data in them.",
		"Keep the volumes: `docker compose down` or `docker system prune`. " + askUser}
	infraBucket = rule{"infra", "infra-bucket", "This deletes a bucket's contents.",
		"Show what it would do: `aws s3 rm s3://BUCKET --recursive --dryrun`. " + askUser}

	downloadRun = rule{"download", "download-run", "This runs a download that nobody has read.",
		"Save it with `curl -fsSL URL -o install.sh`, read it, and then run it as a command of its own."}

	selfRules   = rule{"self", "self-rules", "The guard's rules are the user's to change.", "Tell the user which change you need."}
	selfRemove  = rule{"self", "self-remove", "This could remove or switch off the guard.", "Change other settings with an edit that leaves the guard's hook as it is."}
	selfCommand = rule{"self", "self-command", "Approvals, tokens, secrets and uninstalling are for a person.", "Ask the user to run it."}
)

// builtIn lists the rules that guard.yaml can disable.
func builtIn() []rule {
	return []rule{
		rmForce, rmRecursive, rmEverything, secretFile, secretSearch,
		gitPushForce, gitPushDelete, gitResetHard, gitClean, gitDiscard, gitBranchDelete, gitStashDrop,
		diskWrite, diskFormat, databaseWipe, infraStack, infraNamespace, infraVolume, infraBucket,
		downloadRun, selfRules, selfRemove, selfCommand,
	}
}

// The guard fails closed: what it cannot judge, it denies under one of these.
var (
	badEvent      = rule{id: "bad-event", reason: "The guard cannot read this call.", instead: "Tell the user."}
	brokenRules   = rule{id: "broken-rules", reason: "The guard cannot read its rules.", instead: "Ask the user to fix that file."}
	unparsable    = rule{id: "unparsable", reason: "The command is not valid shell syntax.", instead: "Check its quotes and brackets."}
	tooLarge      = rule{id: "too-large", reason: "The guard cannot follow all of this.", instead: "Split it into smaller commands."}
	internalError = rule{id: "internal-error", reason: "The guard failed.", instead: "Put it more simply, and tell the user."}
)
