// Package documenttest builds small documents for tests.
package documenttest

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
)

// Scan is the content of a page that has only a picture.
const Scan = "600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"

// Lines returns the content of a page with some lines of text.
func Lines(lines ...string) string {
	return "BT /F1 10 Tf 12 TL 50 780 Td (" + strings.Join(lines, ")' (") + ")' ET"
}

// PDF returns a file with a page for each content. F1 is Helvetica, F2 is in GBK, and F3 cannot be decoded.
func PDF(contents ...string) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", ""}
	kids := ""
	for _, content := range contents {
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf(`<</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 600 800]/Resources<</Font<<
		/F1<</Subtype/Type1/BaseFont/Helvetica>> /F2<</Subtype/Type0/Encoding/GBK-EUC-H>>
		/F3<</Subtype/Type0/Encoding/Identity-H>> >> >> >>`, kids, len(contents))

	var file, index strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&index, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n"+
		"<</Size %[2]d/Root 1 0 R>>\nstartxref\n%[4]d\n%%%%EOF\n",
		&file, len(objects)+1, &index, file.Len())
}

// Office returns a file whose main part is in the folder word, xl or ppt.
// Each further part is named by its relation's type, which is also the relation's id.
func Office(folder, main string, parts map[string]string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	add := func(name, content string) { // writing to memory cannot fail
		w, _ := archive.Create(name)
		_, _ = io.WriteString(w, content)
	}
	const relation = `<Relationship Id="%s" Type="x/%[1]s" Target="%s"/>`
	add("_rels/.rels", fmt.Sprintf(relation, "officeDocument", folder+"/main.xml"))
	add(folder+"/main.xml", main)
	relations := ""
	for kind, content := range parts {
		add(folder+"/"+kind+".xml", content)
		relations += fmt.Sprintf(relation, kind, kind+".xml")
	}
	add(folder+"/_rels/main.xml.rels", relations)
	_ = archive.Close()
	return file.String()
}
