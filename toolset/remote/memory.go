package remote

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/atomicfile"
	"github.com/miniclaw/miniclaw/internal/lib/exactjson"
	"github.com/miniclaw/miniclaw/internal/lib/process"
	"github.com/miniclaw/miniclaw/internal/lib/yamlfile"
	"github.com/miniclaw/miniclaw/mcpserver"
)

// memoryFormat changes with what a [memory] holds.
const memoryFormat = 1

// A memory is what a server offered when it last ran. It serves listings only: a call
// starts the server, and is judged by the tool as that then describes it.
//
// Its file has these fields on the first line, which is all that a start decodes, the
// resources and prompts on the second, and then two lines for each tool: its outline here,
// and what that lacks of the server's own description.
type memory struct {
	Stamp        string
	Instructions string
	Tools        []string // the server's own names

	HasResources, HasPrompts bool

	data  []byte   // the whole file
	lines [][]byte // of data, after the first
}

// A learnedTool is one of a server's tools, as it describes it and as we do.
type learnedTool struct {
	theirs *mcp.Tool
	ours   miniclaw.Outline
}

func newMemory(link *link, tools []learnedTool, extras mcpserver.Listing) (*memory, error) {
	first := memory{
		Stamp:        link.stamp,
		Instructions: link.session.InitializeResult().Instructions,
		HasResources: link.capabilities().Resources != nil,
		HasPrompts:   link.capabilities().Prompts != nil,
	}
	values := []any{&first, extras}
	for _, tool := range tools {
		first.Tools = append(first.Tools, tool.theirs.Name)
		rest := mcp.Tool{InputSchema: tool.theirs.InputSchema, Annotations: tool.theirs.Annotations}
		values = append(values, tool.ours, &rest)
	}

	var data bytes.Buffer
	encoder := exactjson.NewEncoder(&data)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return nil, err
		}
	}
	return parseMemory(data.Bytes())
}

func parseMemory(data []byte) (*memory, error) {
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	m := &memory{data: data, lines: slices.Collect(bytes.Lines(rest))}
	if err := json.Unmarshal(first, m); err != nil {
		return nil, err
	}
	if len(m.lines) != 1+2*len(m.Tools) || !bytes.HasSuffix(data, []byte("\n")) {
		return nil, errors.New("the remembered tools are cut short")
	}
	return m, nil
}

// tool returns the tool whose name is m.Tools[i].
func (m *memory) tool(i int) (*mcp.Tool, error) {
	tool := &mcp.Tool{}
	if err := exactjson.Unmarshal(m.lines[2+2*i], tool); err != nil {
		return nil, err
	}

	outline := m.outline(i)
	tool.Name = m.Tools[i]
	tool.Title = outline.Title
	tool.Description = outline.Description
	if outline.Output != nil {
		tool.OutputSchema = outline.Output
	}
	return tool, nil
}

// outline returns that of the tool whose name is m.Tools[i].
func (m *memory) outline(i int) (outline miniclaw.Outline) {
	if json.Unmarshal(m.lines[1+2*i], &outline) != nil || outline.Input == nil { // the server's next start mends it
		return miniclaw.Outline{Input: json.RawMessage(`{"type":"object"}`)}
	}
	return outline
}

// extras returns a new copy of the resources and prompts.
func (m *memory) extras() (listing mcpserver.Listing) {
	_ = json.Unmarshal(m.lines[0], &listing) // if the line is damaged, the server's next start replaces it
	return listing
}

// stamp changes with whatever is known to change a server's tools: its entry, with the variables
// filled in, and the files that it is started from. An upgrade that touches neither shows at its next start.
func (s *server) stamp(entry Server) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%d %q %q %q %q %q %q %q", memoryFormat, s.options.Version,
		entry.Command, entry.Args, entry.Env, entry.Cwd, entry.URL, entry.Headers)

	for _, path := range entry.codeFiles(s.options.File) {
		if info, err := os.Stat(path); err == nil { // one that has gone changes the stamp too
			fmt.Fprint(hash, " ", info.Size(), " ", info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// codeFiles returns a server's program, and the arguments that are named as scripts
// are. Others may be data, such as a database, which changes all the time.
func (s Server) codeFiles(config *yamlfile.File) []string {
	folder, err := s.folder(config)
	if err != nil || s.Command == "" {
		return nil
	}

	program, _ := process.Find(s.Command, folder.Abs) // its start says what is wrong
	files := []string{program}
	extensions := []string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".php", ".sh", ".ps1", ".jar", ".dll", ".go"}
	for _, arg := range s.Args {
		if slices.Contains(extensions, filepath.Ext(arg)) {
			path, _ := folder.Abs(arg) // if it is no path, it is no file
			files = append(files, path)
		}
	}
	return files
}

// fileName tells a server from one of the same name in another config.
func fileName(server string, options Options) string {
	return fmt.Sprintf("%s-%.6x", server, sha256.Sum256([]byte(server+" "+options.File.Path)))
}

func memoryPath(server string, options Options) string {
	return filepath.Join(options.Home, "cache", "servers", fileName(server, options))
}

// recall offers what is remembered, unless that is missing, damaged or stale.
func (s *server) recall() {
	entry, err := s.entry.expanded(s.options)
	if err != nil || s.options.Home == "" {
		return
	}
	data, err := os.ReadFile(memoryPath(s.name, s.options))
	if err != nil {
		return
	}
	m, err := parseMemory(data)
	if err != nil || m.Stamp != s.stamp(entry) {
		return
	}

	if _, err := s.offer(m); err != nil {
		s.offered.Store(nil)
	}
}

// remember only logs a failure, which costs no more than a start.
func (s *server) remember(m *memory) {
	if s.options.Home == "" {
		return
	}
	if err := m.write(memoryPath(s.name, s.options)); err != nil {
		slog.Warn("a server's tools are not remembered, so each listing starts it", "server", s.name, "cause", err)
	}
}

func (m *memory) write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, m.data, 0o600)
}
