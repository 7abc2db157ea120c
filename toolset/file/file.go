// Package file lists, searches, reads and writes files inside the roots.
//
// Begin at [New]. Every tool reads text through textfile.go, those that visit a
// folder do so through walk.go, and those that write go through change.go.
package file

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/roots"
	"github.com/miniclaw/miniclaw/store"
	"github.com/miniclaw/miniclaw/toolset"
)

// Config is the files section of miniclaw.yaml, from which the roots are made.
type Config struct {
	Roots      []string `yaml:"roots" description:"Folders that the tools may read"`
	WriteRoots []string `yaml:"write_roots" description:"Folders that the tools may read and write"`
	Output     string   `yaml:"output" description:"The folder, or the one .md file, that save_to_markdown writes to"`
}

// handlers are the tools' functions, with what they share.
type handlers struct {
	roots        *roots.Set
	journal      *store.Store
	pendingLists pendingLists
	longPage     pageCache
}

// New returns the toolset. Changes are recorded in journal, which can then undo
// them. save_to_markdown needs an output in set, and the tools that write a write root.
func New(set *roots.Set, journal *store.Store) toolset.Set {
	return toolset.Set{
		All: allTools(set, journal),
		Instructions: []toolset.Instruction{{
			Tool: "read_file", Text: "Files: search, read and write inside the folders that the user has shared.",
		}},
	}
}

// Tools returns the tools of [New] that set allows.
func Tools(set *roots.Set, journal *store.Store) []miniclaw.Tool { return New(set, journal).Tools() }

func allTools(set *roots.Set, journal *store.Store) []miniclaw.Tool {
	t := &handlers{roots: set, journal: journal}
	journal.OnUndo(changeKind, t.undo)

	var tools []miniclaw.Tool
	add := func(title string, access roots.Access, tool miniclaw.Tool) {
		places := strings.Join(set.Names(access), ", ")
		if access != roots.Read && places == "" {
			tool = toolset.NotSetUp(tool, fmt.Errorf("%s is not set up: it has no folder to write in; %s",
				tool.Name, howToSetUp[access]))
		}
		tool.Title = title
		tool.Category = "file"
		tool.Effect = miniclaw.Write
		if access == roots.Read {
			tool.Effect = miniclaw.Read
		}
		if access == roots.Write || tool.Name == "list_files" { // once for all that read: every word costs tokens
			tool.Description += fmt.Sprintf(" Works in: %s.", cmp.Or(places, "no folder yet"))
		}
		tools = append(tools, tool)
	}
	add("List files", roots.Read, miniclaw.NewTool("list_files",
		"List a folder, or find files by pattern.", t.list))
	add("Find large files", roots.Read, miniclaw.NewTool("find_large_files",
		"Find the largest files.", t.findLarge))
	add("Search in files", roots.Read, miniclaw.NewTool("search_files",
		"Find text in files, and in documents named by path or pattern.", t.search))
	add("Read a file", roots.Read, miniclaw.NewTool("read_file",
		"Read a text, PDF, Office or image file.", t.read))
	add("Read source files", roots.Read, miniclaw.NewTool("read_algo",
		"Read many source files, by default *.cpp.", t.readSources))
	add("Save as Markdown", roots.Save, miniclaw.NewTool("save_to_markdown",
		"Save a post or answer as Markdown.", t.save))
	add("Write a file", roots.Write, miniclaw.NewTool("write_file",
		"Create a text file, add to its end or replace it. An existing file keeps its encoding and line ends.", t.write))
	add("Edit a file", roots.Write, miniclaw.NewTool("edit_file",
		"Replace one piece of text in a file, leaving the rest as it is.", t.edit))
	add("Move a file", roots.Write, miniclaw.NewTool("move_file",
		"Move or rename one file. It never replaces another.", t.move))
	return tools
}

var howToSetUp = map[roots.Access]string{
	roots.Write: "give --write-root DIR, or files.write_roots in the config",
	roots.Save:  "give --output DIR, or files.output in the config",
}

// Parameters that several tools share.
type (
	folderParam struct {
		Path string `json:"path,omitempty"`
	}
	patternParam struct {
		Pattern string `json:"pattern,omitempty" description:"a.c, *.py" maxLength:"40000"`
	}
	encodingParam struct {
		Encoding string `json:"encoding,omitempty" description:"For a file that is not UTF-8 and has no BOM: gbk, big5, windows-1251, utf-16le…" listed:"false"`
	}
)

const megabyte = 1 << 20

// readableSize counts as file managers on Windows do, in units of 1024.
func readableSize(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	const prefixes = "KMGTPE"
	size := float64(bytes) / 1024
	prefix := 0
	for size >= 1024 {
		size /= 1024
		prefix++
	}
	return fmt.Sprintf("%.1f %cB", size, prefixes[prefix])
}
