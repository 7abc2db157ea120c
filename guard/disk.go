package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

// checkDisk applies the disk pack.
func (j *judge) checkDisk() {
	for _, write := range j.changes() {
		if isDisk(j.resolve(write.File)) {
			j.report(diskWrite)
		}
	}
	if len(j.Args) > 0 && !j.asksForHelp() && formatsDisk(j.Name, j.Args) {
		j.report(diskFormat)
	}
	if shell.In(j.Name, "chmod chown chgrp") {
		j.checkPermissions()
	}
}

// checkPermissions asks before a change of permissions reaches all of a home or a system folder.
func (j *judge) checkPermissions() {
	o := shell.ParseOptions(j.Args, "")
	if !o.Has("-R --recursive") {
		return
	}

	targets := o.From(1) // the first operand is the mode or the owner, unless a flag gives it
	if o.Has("--reference -r -w -x") {
		targets = o.Operands
	}
	for _, operand := range targets {
		folder := strings.TrimSuffix(shell.Plain(j.resolve(operand)), "*")
		folder = path.Clean(folder)
		if shell.Known(folder) && (j.reaches(folder, j.user) || j.isSystemFolder(folder)) {
			j.report(diskPermissions)
		}
	}
}

// formatsDisk reports whether a program erases a file system that is not in an image file.
func formatsDisk(program string, args []string) bool {
	o := shell.ParseOptions(args, "")
	if slices.ContainsFunc(o.Operands, func(file string) bool { return path.Ext(file) == ".img" }) {
		return false
	}

	name, _, _ := strings.Cut(program, ".") // mkfs.ext4
	switch name {
	case "mkfs", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "newfs", "blkdiscard":
		return !o.Has("-V -h --version") || slices.ContainsFunc(o.Operands, isDisk)
	case "wipefs":
		return o.Has("-a --all -o") && !o.Has("-n --no-act")
	case "sgdisk":
		return o.Has("-Z -z -o --zap --zap-all --clear")
	case "parted":
		return shell.AnyIn(o.Operands, "mklabel mktable rm")
	case "diskutil":
		verb := strings.ToLower(o.Operand(0))
		return shell.In(verb, "erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat")
	}
	return false
}

func isDisk(file string) bool {
	device, ok := strings.CutPrefix(file, "/dev/")
	return ok && startsWithAny(device, "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ loop nbd ada da root vg")
}
