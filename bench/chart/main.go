// Chart draws docs/performance.svg from the tables in docs/performance.md, so
// that each figure is written down once.
//
//	go run ./chart
package main

import (
	"fmt"
	"log"
	"math"
	"os"
	"strconv"
	"strings"
)

// A bar is one ratio: the cell in that column of the row that starts so, under that heading.
type bar struct {
	label, heading, row string
	column              int
}

var bars = []bar{
	{"Guard, beside cc-safety-net", "The guard", "cc-safety-net", 2},
	{"Agent turn, beside the Claude Agent SDK", "One turn of three calls", "Claude Agent SDK", 2},
	{"Ten-step workflow, beside LangGraph", "A run of ten steps", "", 2},
	{"Start, beside the TypeScript SDK", "Start to the first tools/list", "miniclaw", 2},
	{"Calls over HTTP, beside the TypeScript SDK", "get_time over HTTP, 64", "TypeScript SDK", 2},
	{"Calls over HTTP, beside the plain Go SDK", "get_time over HTTP, 64", "go-sdk", 2},
	{"Calls on stdio, beside the TypeScript SDK", "get_time on stdio, on one core", "TypeScript SDK", 2},
	{"Calls on stdio, beside mcp-go", "get_time on stdio, on one core", "mcp-go", 2},
	{"SQLite look-up, beside MCP Toolbox", "Order look-up on SQLite", "MCP Toolbox", 2},
	{"PostgreSQL look-up, beside MCP Toolbox", "Order look-up on PostgreSQL", "MCP Toolbox", 2},
	{"Large PDF files, beside pdftotext", "Reading every page of PDF files", "12 manuals", 3},
	{"Reading 300 files, beside the reference server", "Finding and reading 300", "reference", 3},
	{"Searching 500,000 files, beside ripgrep", "Searching 500000 files", "ripgrep", 2},
	{"Large files among 500,000, beside find", "Finding large files among 500000", "find", 2},
	{"Workflow steps, beside bare DBOS", "Read steps a second", "SQLite", 3},
}

func (b bar) ratio(page string) (float64, error) {
	_, section, _ := strings.Cut(page, "\n### "+b.heading)
	_, rows, _ := strings.Cut(section, "---|\n")
	rows, _, _ = strings.Cut(rows, "\n\n")
	for row := range strings.Lines(rows) {
		if strings.HasPrefix(row, "| "+b.row) {
			return strconv.ParseFloat(strings.Trim(strings.Split(row, "|")[1+b.column], " ×"), 64)
		}
	}
	return 0, fmt.Errorf("no row %q under %q", b.row, b.heading)
}

func main() {
	page, err := os.ReadFile("../docs/performance.md")
	if err != nil {
		log.Fatal(err)
	}
	const width, top, step, level, perTenfold = 780, 40, 26, 410, 160
	x := func(ratio float64) float64 { return level + perTenfold*math.Log10(ratio) }
	bottom := top + step*len(bars)

	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="system-ui, `+
		`sans-serif" font-size="13" fill="#222">`, width, bottom+30)
	draw(`<rect width="100%%" height="100%%" rx="8" fill="#fff"/>`)
	draw(`<text x="16" y="24" font-weight="bold">How many times as fast miniclaw is</text>`)
	for _, tick := range []float64{0.5, 1, 2, 10, 100} {
		draw(`<path d="M%.0f %dV%d" stroke="#ddd"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle" `+
			`fill="#666">%g×</text>`, x(tick), top, bottom, bottom+18, tick)
	}
	for i, b := range bars {
		ratio, err := b.ratio(string(page))
		if err != nil {
			log.Fatal(err)
		}
		y, colour := top+step*i+4, "#2a5db0"
		if ratio < 1 {
			colour = "#c2431f"
		}
		draw(`<text x="16" y="%d">%s</text>`, y+13, b.label)
		draw(`<rect x="%.0f" y="%d" width="%.0f" height="18" fill="%s"/>`,
			min(level, x(ratio)), y, max(math.Abs(x(ratio)-level), 1), colour)
		draw(`<text x="%.0f" y="%d">%g×</text>`, max(level, x(ratio))+6, y+13, ratio)
	}
	draw(`</svg>`)
	if err := os.WriteFile("../docs/performance.svg", []byte(svg.String()), 0o666); err != nil {
		log.Fatal(err)
	}
}
