package agent

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// carryClaudeServers brings in the user's MCP servers: those for every project,
// those for this one, and those on the command line.
func (d *draft) carryClaudeServers(state document) error {
	place, root := d.source(claudeState), cmp.Or(d.Repository, d.Project)
	project := d.projectState(state, root)
	for _, holder := range []document{state, project} {
		maps.DeleteFunc(tableAt(holder, "mcpServers"), func(name string, _ any) bool {
			return slices.Contains(texts(project["disabledMcpServers"]), name)
		})
	}
	d.more[claudeState] = d.claudeServers(state, place)
	d.more[claudeState]["projects"] = document{root: d.claudeServers(project, place)}

	values, rest := takeFlag(d.Args, func(string) bool { return true }, "--mcp-config")
	for _, value := range values {
		var settings document
		file, place := value, "--mcp-config"
		if !filepath.IsAbs(file) {
			file = filepath.Join(d.Dir, file)
		}
		_, inProject := under(d.Project, file)
		if strings.HasPrefix(strings.TrimSpace(value), "{") {
			_ = json.Unmarshal([]byte(value), &settings) // which leaves none
		} else if inProject { // a project may not ask for the user's variables, so the agent reads the copy
			rest = append([]string{"--mcp-config=" + value}, rest...)
			continue
		} else {
			settings, _ = readDocument(file)
			place = file
		}
		if settings == nil {
			return hint.New("--mcp-config gives neither JSON nor a file that holds some", "check its value")
		}
		text, err := json.Marshal(d.claudeServers(settings, place))
		if err != nil {
			return err
		}
		rest = append([]string{"--mcp-config=" + string(text)}, rest...)
	}
	d.Args = rest
	return nil
}

func (d *draft) claudeServers(holder document, place string) document {
	return document{httpServers.Field: d.carryServers(httpServers, tableAt(holder, httpServers.Field), place)}
}
