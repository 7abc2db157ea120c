package doctor

import (
	"fmt"

	"github.com/miniclaw/miniclaw/guard"
	"github.com/miniclaw/miniclaw/internal/snapshot"
)

// checkSnapshots warns of each thing that is not saved, in any project. It says nothing before the first snapshot.
func checkSnapshots(limits guard.Snapshots) []Finding {
	const check = "snapshots"
	if limits.Off {
		return []Finding{{OK, check, "switched off in guard.yaml, so nothing can be reverted"}}
	}
	store, err := snapshot.Open(limits)
	if err != nil {
		return []Finding{judge(check, "", err, "")}
	}
	projects, err := store.Projects()
	if err != nil {
		return []Finding{judge(check, "", err, "")}
	}

	var findings []Finding
	var size int64
	for _, project := range projects {
		size += project.Size
		gaps, err := store.Gaps(project.Root)
		if err != nil {
			findings = append(findings, judge(check, "", err, ""))
		}
		for _, gap := range gaps {
			findings = append(findings, Finding{Warn, check, fmt.Sprintf("not saved in %s: %s", project.Root, gap)})
		}
	}

	switch {
	case len(findings) > 0:
		return findings
	case store.DiskIsFull():
		return []Finding{{Warn, check, "the disk is full, or nearly, so new work is not saved; free some space"}}
	case len(projects) > 0:
		return []Finding{{OK, check, fmt.Sprintf("nothing is left unsaved; they take %.1f MB", float64(size)/(1<<20))}}
	}
	return nil
}
