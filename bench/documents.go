package main

import (
	"bytes"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// measureDocuments times getting the text of every PDF file in the folder that $DOCUMENTS names.
// Our side searches for a word that is not there, which reads every page in one call.
func measureDocuments() {
	dir := os.Getenv("DOCUMENTS")
	if dir == "" {
		log.Print("skipping documents: set DOCUMENTS to a folder of PDF files")
		return
	}
	var us, them time.Duration
	files := 0
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.pdf"))) {
		text, err := exec.Command("pdftotext", path, "-").Output()
		if err != nil || len(bytes.TrimSpace(text)) == 0 { // locked, or a scan
			continue
		}
		files++
		search := ours("call", "search_files", "query="+needle, "path="+path, "--root", dir)
		us += timed(3, func() { must(search.command().Output()) })
		them += timed(3, func() { must(exec.Command("pdftotext", path, "-").Output()) })
	}
	if files == 0 {
		log.Panicf("pdftotext read no file in %s", dir)
	}
	table("Reading every page of PDF files, a process for each", "Program", "Files", "Time", "Against miniclaw")
	row("miniclaw", files, us, ratio(us, us))
	row("pdftotext", files, them, ratio(them, us))
}
