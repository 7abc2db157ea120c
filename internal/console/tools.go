package console

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/miniclaw/miniclaw"
	"github.com/miniclaw/miniclaw/internal/lib/fold"
	"github.com/miniclaw/miniclaw/internal/lib/terminal"
)

type category struct {
	Name  string
	Tools []miniclaw.Tool
}

func (c *console) tools(v *visit) error {
	page := struct {
		Search     string
		Categories []category
		Pager      pager
	}{Search: v.r.Form.Get("q")}
	words := fold.Words(page.Search)
	tools := slices.DeleteFunc(c.Registry.All(v.r.Context(), v.caller), func(tool miniclaw.Tool) bool {
		return !fold.HasAll(strings.Join([]string{tool.Name, tool.Title, tool.Description, tool.Category}, " "), words)
	})

	const toolsPerPage = 120
	tools, page.Pager = pageOfAll(v, tools, toolsPerPage)
	for _, tool := range tools {
		i := slices.IndexFunc(page.Categories, func(c category) bool { return c.Name == tool.Category })
		if i < 0 {
			i = len(page.Categories)
			page.Categories = append(page.Categories, category{Name: tool.Category})
		}
		page.Categories[i].Tools = append(page.Categories[i].Tools, tool)
	}
	return c.show(v, "tools", "Tools", page)
}

// A shownResult is a call's result in the forms that its page shows.
type shownResult struct {
	Outcome            miniclaw.Outcome
	Text, Raw, Command string
	Took               time.Duration
	Images             []template.URL
	Form               url.Values // that made the call
}

func (c *console) findTool(v *visit) (miniclaw.Tool, error) {
	tool, err := c.Registry.Get(v.r.Context(), v.caller, v.r.PathValue("name"))
	if err != nil {
		return tool, problem{http.StatusNotFound, "There is no such tool, or it is not yours to use."}
	}
	return tool, nil
}

func (c *console) tool(v *visit) error {
	tool, err := c.findTool(v)
	if err != nil {
		return err
	}
	page := struct {
		Tool   miniclaw.Tool
		Fields []field
		Result *shownResult
	}{Tool: tool}
	var form url.Values
	if v.earlier != nil && v.earlier.Result != nil {
		page.Result, form = v.earlier.Result, v.earlier.Result.Form
	}
	page.Fields = fieldsOf(tool, form)
	return c.show(v, "tool", tool.Name, page)
}

func (c *console) callTool(v *visit) error {
	tool, err := c.findTool(v)
	if err != nil {
		return err
	}
	args := argumentsIn(fieldsOf(tool, v.r.PostForm))
	start := time.Now()
	d, asked := c.act(v, request(tool.Name, args), c.Registry.Call)
	if asked {
		return nil
	}
	if c.startedRun(tool.Name, d) {
		return v.finish(outcome{Next: "/runs/" + d.Text, Notice: "The run has started."})
	}

	o := d.outcome("/tools/"+tool.Name, tool.Name+" ran.")
	if o.IsBad || tool.Effect == miniclaw.Read && d.Outcome == miniclaw.OK { // the result says it all
		o.Notice = ""
		o.Next += "#result"
	}
	o.Result = resultOf(d.Result)
	o.Result.Took, o.Result.Form = time.Since(start), c.maskForm(v.r.PostForm)
	o.Result.Command = c.commandLine(v, tool.Name, argumentsIn(fieldsOf(tool, o.Result.Form)))
	return v.finish(o)
}

// maskForm returns a copy of a form that may be stored.
func (c *console) maskForm(form url.Values) url.Values {
	masked := url.Values{}
	for name, values := range form {
		for _, value := range values {
			masked.Add(name, c.Options.Secrets.MaskResult(value))
		}
	}
	return masked
}

// startedRun reports whether a call of the named tool has started a run, whose id is then its text.
func (c *console) startedRun(tool string, d done) bool {
	_, isWorkflow := c.Config.Flows.Workflows[tool]
	return isWorkflow && d.Outcome == miniclaw.OK
}

func resultOf(result miniclaw.Result) *shownResult {
	shown := &shownResult{Outcome: result.Outcome, Text: result.Text}
	if result.Outcome == miniclaw.Waiting { // its own text is for a model
		shown.Text = result.Approval.Reason
	}
	raw := result.Structured
	if raw == nil {
		raw, _ = json.Marshal(map[string]any{"outcome": result.Outcome, "text": result.Text}) // strings always encode
	} else if string(raw) == result.Text {
		shown.Text = terminal.Object(raw, 0)
	}
	var indented bytes.Buffer
	if json.Indent(&indented, raw, "", "  ") == nil {
		shown.Raw = indented.String()
	}
	for _, image := range result.Images {
		// The type is another server's word, so it is not trusted into the address.
		if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MIMEType) {
			shown.Images = append(shown.Images,
				template.URL("data:"+image.MIMEType+";base64,"+base64.StdEncoding.EncodeToString(image.Data)))
		}
	}
	return shown
}
