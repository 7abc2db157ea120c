package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
)

// These functions write the plainest documents that hold some lines of ASCII words.

// pdfOf puts 50 lines on a page.
func pdfOf(lines []string) string {
	objects := []string{"<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"}
	var pages []string
	for page := range slices.Chunk(lines, 50) {
		content := "BT /F 10 Tf 14 TL 40 780 Td (" + strings.Join(page, ") Tj T* (") + ") Tj ET"
		objects = append(objects, fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", len(content), content))
		objects = append(objects, fmt.Sprintf("<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] "+
			"/Resources << /Font << /F 3 0 R >> >> /Contents %d 0 R >>", len(objects)))
		pages = append(pages, fmt.Sprint(len(objects), " 0 R"))
	}
	objects[1] = fmt.Sprintf("<< /Type /Pages /Count %d /Kids %v >>", len(pages), pages)

	file := bytes.NewBufferString("%PDF-1.4\n")
	index := bytes.NewBufferString("0000000000 65535 f \n")
	for i, object := range objects {
		fmt.Fprintf(index, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	const ending = "xref\n0 %d\n%strailer\n<< /Size %[1]d /Root 1 0 R >>\nstartxref\n%[3]d\n%%%%EOF\n"
	fmt.Fprintf(file, ending, len(objects)+1, index, file.Len())
	return file.String()
}

// docxOf makes a paragraph of each line.
func docxOf(lines []string) string {
	const namespace = `xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"`
	body := each(lines, "<w:p><w:r><w:t>%s</w:t></w:r></w:p>")
	return officeFile("word/document.xml", map[string]string{
		"word/document.xml": "<w:document " + namespace + "><w:body>" + body + "</w:body></w:document>",
	})
}

const relationTypes = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

// xlsxOf makes a row of each line, and a cell of each word.
func xlsxOf(lines []string) string {
	const namespaces = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="` + relationTypes + `"`
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = each(strings.Fields(line), `<c t="inlineStr"><is><t>%s</t></is></c>`)
	}
	return officeFile("xl/workbook.xml", map[string]string{
		"xl/workbook.xml":            "<workbook " + namespaces + `><sheets><sheet name="One" r:id="r0"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": relations("worksheet", "sheet.xml"),
		"xl/sheet.xml":               "<worksheet " + namespaces + "><sheetData>" + each(rows, "<row>%s</row>") + "</sheetData></worksheet>",
	})
}

// pptxOf puts 5 lines on a slide.
func pptxOf(lines []string) string {
	const namespaces = `xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" ` +
		`xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:r="` + relationTypes + `"`
	parts := map[string]string{}
	var names, ids []string
	for slide := range slices.Chunk(lines, 5) {
		name := fmt.Sprint("slide", len(names), ".xml")
		shape := "<p:sp><p:txBody>" + each(slide, "<a:p><a:r><a:t>%s</a:t></a:r></a:p>") + "</p:txBody></p:sp>"
		parts["ppt/"+name] = "<p:sld " + namespaces + "><p:cSld><p:spTree>" + shape + "</p:spTree></p:cSld></p:sld>"
		ids = append(ids, fmt.Sprint("r", len(names)))
		names = append(names, name)
	}
	list := "<p:sldIdLst>" + each(ids, `<p:sldId r:id="%s"/>`) + "</p:sldIdLst>"
	parts["ppt/presentation.xml"] = "<p:presentation " + namespaces + ">" + list + "</p:presentation>"
	parts["ppt/_rels/presentation.xml.rels"] = relations("slide", names...)
	return officeFile("ppt/presentation.xml", parts)
}

// each formats every value, and joins the results.
func each(values []string, format string) string {
	var joined strings.Builder
	for _, value := range values {
		fmt.Fprintf(&joined, format, value)
	}
	return joined.String()
}

// relations lists parts of one kind, under the ids r0, r1 and so on.
func relations(kind string, targets ...string) string {
	list := bytes.NewBufferString(`<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`)
	for i, target := range targets {
		fmt.Fprintf(list, `<Relationship Id="r%d" Type="%s/%s" Target="%s"/>`, i, relationTypes, kind, target)
	}
	return list.String() + "</Relationships>"
}

func officeFile(mainPart string, parts map[string]string) string {
	parts["_rels/.rels"] = relations("officeDocument", mainPart)
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range parts {
		must(io.WriteString(must(archive.Create(name)), content))
	}
	check(archive.Close())
	return file.String()
}
