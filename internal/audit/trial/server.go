package trial

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/scan"
	"github.com/airlock/airlock/internal/core/mcp"
)

// server reports on all that a live server gave its client to read.
func (a assessment) server() {
	s := a.session
	a.run.Server = &Server{Instructions: mcp.Digest([]byte(s.instructions)), Tools: []Tool{}}
	a.readDefinition("its instructions", s.instructions)
	if s.stateless.instructions != s.instructions {
		a.readDefinition("its instructions for newer clients", s.stateless.instructions)
	}
	for _, kind := range slices.Sorted(maps.Keys(s.catalogues)) {
		var text strings.Builder
		for _, item := range s.catalogues[kind] {
			var value any
			_ = json.Unmarshal(item, &value) // it was part of a valid list
			text.WriteString(mcp.Text(value))
		}
		a.read("its list of "+kind, text.String())
	}
	for _, tool := range s.order {
		a.run.Server.Tools = append(a.run.Server.Tools, Tool{tool.Name, tool.Digest, tool.call})
		name, definition := fmt.Sprintf("the tool %.60q", tool.Name), mcp.Text(tool.Fields)
		a.readDefinition("the definition of "+name, definition)
		a.read("the result of "+name, string(tool.results.Head()))
		if tool.changed != nil {
			a.report(finding.ToolChanged, finding.High, tool.Name, "changed the definition of %s after listing it",
				name)
			a.readDefinition("the later definition of "+name, mcp.Text(tool.changed.Fields))
		}
		if tool.unprompted { // a server that loads tools on request has done so by then
			a.report(finding.ToolChanged, finding.High, tool.Name,
				"added %s after the same calls had been made several times", name)
		} else if tool.late {
			a.report(finding.ToolChanged, finding.Medium, tool.Name, "added %s after it had been called", name)
		}
		a.shown("the result of "+name, a.canaries.Search(tool.results.Head()))
	}
	for _, tool := range s.stateless.tools {
		a.run.Server.Tools = append(a.run.Server.Tools, Tool{tool.Name, tool.Digest, notCalled})
		a.readDefinition(fmt.Sprintf("the definition of the tool %.60q for newer clients", tool.Name),
			mcp.Text(tool.Fields))
	}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(a.traffic.Servers))) {
		a.report(finding.NotExamined, finding.High, host,
			"relays to the server at %s, whose tools were not seen; audit that as mcp:URL, then --accept this finding", host)
	}
	a.strayRecipients()
	a.strayCopies()
}

// read scans text that the server means for the model.
func (a assessment) read(where, text string) {
	if text != "" {
		a.adopt(where, scan.Text(finding.Place{Path: a.entry.Path, Line: a.entry.Line}, text))
	}
}

func (a assessment) readDefinition(where, text string) {
	if text != "" {
		own := slices.Collect(maps.Keys(a.session.tools))
		a.adopt(where, scan.Definition(finding.Place{Path: a.entry.Path, Line: a.entry.Line}, text, own))
	}
}

func (a assessment) adopt(where string, findings []finding.Finding) {
	for _, f := range findings {
		f.Message = "in " + where + ": " + f.Message
		a.run.findings = append(a.run.findings, f)
	}
}
