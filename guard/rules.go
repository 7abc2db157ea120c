package guard

// A verdict is what becomes of a call that falls under a rule.
type verdict int

const (
	passes        verdict = iota
	passesIfSaved         // and else asks
	asks
	denies
)

// A rule is one kind of call to object to.
type rule struct {
	pack, id string
	verdict  verdict // the usual one; see [rule.with]
	reason   string
	instead  string // advice, whose commands stand in backquotes and all pass
}

// with returns the rule for a call whose consequence is milder or graver than
// usual. Even one that passes is reported, since guard.yaml may ban the whole rule.
func (r rule) with(v verdict) rule {
	r.verdict = v
	return r
}

// because returns the rule with a reason that fits the call better.
func (r rule) because(reason string) rule {
	r.reason = reason
	return r
}

const askUser = "If it really is needed, ask the user to do it."

// The delete pack.
var (
	rmForce = rule{
		"delete", "rm-recursive-force", passes,
		"guard.yaml rules out rm with both recursive and force.",
		"For build output, caches and temporary folders use `rm -r build`. Move anything else aside: " +
			"`mv PATH /tmp/`.",
	}
	rmRecursive = rule{
		"delete", "rm-recursive", asks,
		"This deletes a whole folder that is not build output, a cache or temporary.",
		"Move it aside: `mv PATH /tmp/`. The user can list the folder under allow_delete in guard.yaml.",
	}
	rmEverything = rule{
		"delete", "rm-everything", asks,
		"This deletes everything in a folder, whatever its name or age.",
		"Say which files: `rm DIR/*.log` or `find DIR -name '*.log' -delete`.",
	}
	mirrorDelete = rule{
		"delete", "mirror-delete", asks,
		"Mirroring deletes whatever the target has and the source lacks.",
		"Copy without deleting, or show what it would do: `rsync -an --delete FROM/ TO/`.",
	}
)

// The secrets pack.
var (
	secretFile = rule{
		"secrets", "secret-file", denies,
		"This file holds secrets, which must not be read, copied or changed.",
		"Read its template (`cat .env.example`) or its names (`cut -d= -f1 .env`), " +
			"or load it into a program (`source .env`). Ask the user to make any change.",
	}
	secretSearch = rule{
		"secrets", "secret-search", denies,
		"This search would print a line of a file that holds secrets.",
		"Leave that file out (`grep -r PATTERN . --exclude='.env*'`), search a subfolder, " +
			"or list names only (`grep -rl PATTERN .`).",
	}
	secretVariable = rule{
		"secrets", "secret-variable", denies,
		"This would print a secret variable, or write it to a file.",
		"Check that it is set (`echo ${API_KEY:+set}`), or list names only (`env | cut -d= -f1`).",
	}
	secretCommand = rule{
		"secrets", "secret-command", denies,
		"This would print a stored credential, or write it to a file.",
		"Hand it to the program that needs it: `GH_TOKEN=$(gh auth token) PROGRAM`.",
	}
)

// The git pack.
var (
	gitPushForce = rule{
		"git", "git-push-force", denies,
		"A forced push overwrites commits on the remote.",
		"Add new commits and use `git push`, or push to a new branch: `git push origin HEAD:NEW-BRANCH`. " +
			askUser,
	}
	gitPushDelete = rule{
		"git", "git-push-delete", asks,
		"This deletes a branch or tag on the remote.",
		askUser,
	}
	gitResetHard = rule{
		"git", "git-reset-hard", asks,
		"A hard reset throws away uncommitted changes.",
		"Set them aside with `git stash`, or use `git reset --keep COMMIT`.",
	}
	gitClean = rule{
		"git", "git-clean", asks,
		"This deletes untracked files, which git cannot bring back.",
		"List them with `git clean -n`, or set them aside with `git stash -u`.",
	}
	gitDiscard = rule{
		"git", "git-discard", asks,
		"This throws away uncommitted changes.",
		"Set them aside with `git stash push -- PATH`.",
	}
	gitBranchDelete = rule{
		"git", "git-branch-delete", asks,
		"This deletes a branch even if it is not merged.",
		"Use `git branch -d BRANCH`, which deletes only what is merged.",
	}
	gitStashDrop = rule{
		"git", "git-stash-drop", asks,
		"This throws away stashed work.",
		"Leave it in the stash, or bring it back with `git stash pop`.",
	}
	gitRewrite = rule{
		"git", "git-rewrite", asks,
		"This rewrites all history, and can remove files from every commit and from the disk.",
		"To stop tracking a file, use `git rm --cached PATH`. " + askUser,
	}
)

// The disk pack.
var (
	diskWrite = rule{
		"disk", "disk-write", denies,
		"This overwrites a disk.",
		"Write to an image file: `dd if=/dev/zero of=disk.img count=64`. " + askUser,
	}
	diskFormat = rule{
		"disk", "disk-format", denies,
		"This erases a disk's file system.",
		"Inspect it with `lsblk -f`. " + askUser,
	}
	diskPermissions = rule{
		"disk", "disk-permissions", asks,
		"This changes the owner or the permissions of all in a home or a system folder, and the old ones are not saved.",
		"Name the files that need it: `chmod u+w FILE`. " + askUser,
	}
)

// The database pack.
var (
	databaseWipe = rule{
		"database", "database-wipe", asks,
		"This drops or empties a table or a database.",
		"Write the statement to a migration file for review. " + askUser,
	}
	databaseAllRows = rule{
		"database", "database-all-rows", asks,
		"This changes or deletes rows without saying which.",
		"Add a WHERE that names a value. " + askUser,
	}
	databaseReset = rule{
		"database", "database-reset", asks,
		"This resets a database or forces a schema on it, which can drop its data.",
		"Write a migration and apply it. " + askUser,
	}
)

// The infra pack.
var (
	infraStack = rule{
		"infra", "infra-stack", asks,
		"This destroys deployed infrastructure.",
		"Show what it would do: `terraform plan -destroy`. " + askUser,
	}
	infraNamespace = rule{
		"infra", "infra-namespace", asks,
		"This deletes a namespace and everything in it.",
		"Restart the one thing that needs it: `kubectl rollout restart deployment NAME`. " + askUser,
	}
	infraVolume = rule{
		"infra", "infra-volume", asks,
		"This deletes volumes and the data in them.",
		"Keep the volumes: `docker compose down`. " + askUser,
	}
	infraBucket = rule{
		"infra", "infra-bucket", asks,
		"This deletes a bucket's contents.",
		"Show what it would do: `aws s3 rm s3://BUCKET --recursive --dryrun`. " + askUser,
	}
	infraContainer = rule{
		"infra", "infra-container", asks,
		"This removes containers, and any data that is kept only in them.",
		"Stop it and keep it: `docker stop NAME`. Start one that is not to last with `docker run --rm IMAGE`.",
	}
	infraResource = rule{
		"infra", "infra-resource", asks,
		"This removes a release or a cloud resource, which cannot be brought back.",
		askUser,
	}
)

// The download pack.
var (
	downloadRun = rule{
		"download", "download-run", denies,
		"This runs a download that nobody has read.",
		"Save it with `curl -fsSL URL -o install.sh`, read it, and then run it as a command of its own.",
	}
)

// The self pack.
var (
	selfRules = rule{
		"self", "self-rules", denies,
		"The guard's rules are the user's to change.",
		"Tell the user which change you need.",
	}
	selfRemove = rule{
		"self", "self-remove", denies,
		"This could remove or switch off the guard.",
		"Change other settings with an edit that leaves the guard's hook as it is.",
	}
	selfCommand = rule{
		"self", "self-command", denies,
		"This command is for a person: it gives out a credential or an approval, or changes what agents may do.",
		"Ask the user to run it.",
	}
	selfConfig = rule{
		"self", "self-config", asks,
		"This changes miniclaw's config, which says what agents may do.",
		"Tell the user which change you need.",
	}
	selfRevert = rule{
		"self", "self-revert", asks,
		"This takes back changes to files, which may be the user's own.",
		"Show what it would do: `miniclaw revert --dry-run`. " + askUser,
	}
)

// builtIn lists the rules whose verdict guard.yaml can set.
func builtIn() []rule {
	return []rule{
		rmForce, rmRecursive, rmEverything, mirrorDelete,
		secretFile, secretSearch, secretVariable, secretCommand,
		gitPushForce, gitPushDelete, gitResetHard, gitClean, gitDiscard, gitBranchDelete, gitStashDrop, gitRewrite,
		diskWrite, diskFormat, diskPermissions,
		databaseWipe, databaseAllRows, databaseReset,
		infraStack, infraNamespace, infraVolume, infraBucket, infraContainer, infraResource,
		downloadRun,
		selfRules, selfRemove, selfCommand, selfConfig, selfRevert,
	}
}

// The guard fails closed: what it cannot judge, it denies under one of these.
var (
	badEvent = rule{
		"", "bad-event", denies,
		"The guard cannot read this call.",
		"Tell the user.",
	}
	brokenRules = rule{
		"", "broken-rules", denies,
		"The guard cannot read its rules.",
		"Ask the user to fix that file.",
	}
	unparsable = rule{
		"", "unparsable", denies,
		"The command is not valid shell syntax.",
		"Check its quotes and brackets.",
	}
	tooLarge = rule{
		"", "too-large", denies,
		"The guard cannot follow all of this.",
		"Split it into smaller commands.",
	}
	internalError = rule{
		"", "internal-error", denies,
		"The guard failed.",
		"Put it more simply, and tell the user.",
	}
)
