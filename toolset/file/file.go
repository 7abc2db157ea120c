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
		tool.Description += fmt.Sprintf(" Works in: %s.", cmp.Or(places, "no folder yet"))
		tools = append(tools, tool)
	}
	add("List files", roots.Read, miniclaw.NewTool("list_files",
		"List a folder with sizes or, given a pattern, find files by name at any depth.", t.list))
	add("Find large files", roots.Read, miniclaw.NewTool("find_large_files",
		"Find the largest files under a folder, largest first.", t.findLarge))
	add("Search in files", roots.Read, miniclaw.NewTool("search_files",
		"Find the lines that contain a text, in a file or under a folder. Honours .gitignore.", t.search))
	add("Read a file", roots.Read, miniclaw.NewTool("read_file",
		"Read a text file. A long one comes in parts, each of which says how to get the next.", t.read))
	add("Read source files", roots.Read, miniclaw.NewTool("read_algo",
		"Read many source files, such as contest solutions, in one call: "+
			"all the .cpp files under a folder, or those that pattern names.", t.readSources))
	add("Save as Markdown", roots.Save, miniclaw.NewTool("save_to_markdown",
		"Save a post, summary or answer as Markdown, under front matter with the time, user and prompt.", t.save))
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
		Path string `json:"path,omitempty" description:"A folder; leave out for the first one allowed"`
	}
	patternParam struct {
		Pattern string `json:"pattern,omitempty" description:"File names or globs, separated by commas, in any case and at any depth: *.py, src/*.go, P8225.cpp, CF504E" maxLength:"40000"`
	}
	encodingParam struct {
		Encoding string `json:"encoding,omitempty" description:"For a file that is not UTF-8 and has no BOM: gbk, big5, windows-1251, utf-16le…"`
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
