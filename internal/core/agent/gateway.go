package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// A Gateway is a place in an agent's settings where a user can send its
// requests elsewhere, as companies do. Airlock must then not send them to the
// provider instead.
type Gateway struct {
	File string `toml:"file"`
	// If Tables is set, the fields below lie in the table of it that the field
	// Choice names.
	Tables string `toml:"tables"`
	Choice string `toml:"choice"`
	// URL is the field with the base URL.
	URL string `toml:"url"`
	// KeyVariable is a field that names the variable with the gateway's key. Such
	// a gateway gets that key or none, never a login meant for the provider.
	KeyVariable string `toml:"key_variable"`
}

// chosenUpstream returns the upstream that the user chose, if any, and the logins
// that may be sent there, which are by default the usual ones.
func (p Profile) chosenUpstream(h host, usual []Login) (upstream string, logins []Login) {
	if chosen := h.getenv(p.UpstreamVariable); chosen != "" {
		return chosen, usual
	}
	for _, g := range p.Gateways {
		table, _ := readDocument(h.source(g.File)) // Setup reports a file that it cannot read
		if g.Tables != "" {
			tables, _ := valueAt(table, g.Tables).(document)
			table, _ = tables[textAt(table, g.Choice)].(document)
		}
		upstream := textAt(table, g.URL)
		switch variable := textAt(table, g.KeyVariable); {
		case upstream == "":
		case g.KeyVariable == "" || len(p.Logins) == 0:
			return upstream, usual
		default:
			return upstream, []Login{{Variable: variable, Inside: cmp.Or(p.Logins[0].Inside, p.Logins[0].Variable)}}
		}
	}
	return "", usual
}

// A Detour is a place where a user can choose a provider that Airlock cannot
// call, such as a cloud's. It is a Variable, or else a Field of File.
type Detour struct {
	Variable string `toml:"variable"`
	File     string `toml:"file"`
	Field    string `toml:"field"`
	// Usual lists the values that choose nothing.
	Usual []string `toml:"usual"`
}

// checkDetours fails if the project would go to a provider that the user has
// chosen to avoid.
func (p Profile) checkDetours(h host) error {
	for _, d := range p.Detours {
		value, place := h.getenv(d.Variable), d.Variable
		if d.File != "" {
			settings, _ := readDocument(h.source(d.File)) // Setup reports a file that it cannot read
			value, place = "", d.Field+" in "+h.source(d.File)
			if found := valueAt(settings, d.Field); found != nil {
				value = fmt.Sprint(found)
			}
		}
		if value != "" && !slices.Contains(d.Usual, strings.ToLower(value)) {
			return hint.Wrap(fmt.Errorf("%s sends %s to a provider that Airlock cannot call", place, p.Name),
				"set %s to the server to use, such as a gateway, a local model, or %s",
				cmp.Or(p.UpstreamVariable, "upstream"), p.Upstream)
		}
	}
	return nil
}
