package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/miniclaw/miniclaw/guard/internal/shell"
)

func (j *judge) checkDisk() {
	for _, write := range j.changes() {
		if isDisk(j.resolve(write.File)) {
			j.deny(diskWrite)
		}
	}
	name, _, _ := strings.Cut(j.Name, ".")
	if !shell.In(name, "mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard wipefs sgdisk parted diskutil") || j.asksForHelp() {
		return
	}
	o := shell.ParseOptions(j.Args, "")
	erases := !o.Has("-V -h --version") || slices.ContainsFunc(o.Operands, isDisk)
	switch name {
	case "wipefs":
		erases = o.Has("-a --all -o") && !o.Has("-n --no-act")
	case "sgdisk":
		erases = o.Has("-Z -z -o --zap --zap-all --clear")
	case "parted":
		erases = slices.ContainsFunc(o.Operands, func(word string) bool { return shell.In(word, "mklabel mktable rm") })
	case "diskutil":
		erases = shell.In(strings.ToLower(o.Operand(0)), "erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat")
	}
	if erases && len(j.Args) > 0 && !slices.ContainsFunc(o.Operands, func(file string) bool { return path.Ext(file) == ".img" }) {
		j.deny(diskFormat)
	}
}

func isDisk(file string) bool {
	device, ok := strings.CutPrefix(file, "/dev/")
	for prefix := range strings.FieldsSeq("sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ loop nbd ada da root vg") {
		if ok && strings.HasPrefix(device, prefix) {
			return true
		}
	}
	return false
}
