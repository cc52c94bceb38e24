package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/scan/form"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// hostIn returns the host that an address names, preferring one that is not local.
func hostIn(address *value) sensitive.Host {
	var local sensitive.Host
	for _, s := range address.texts {
		switch host := sensitive.HostOf(s); {
		case host.IsLocal():
			local = host
		case host != "" && (strings.Contains(s, "://") || !strings.ContainsAny(s, " \n{")):
			return host
		}
	}
	return local
}

func describe(host sensitive.Host) string { return cmp.Or(string(host), "the network") }

// send reports what leaves in a request, and returns the answer. A secret in
// the headers is how a client logs in; one in the body or the URL is cargo.
func (m *machine) send(n *form.Node, address *value, headers, body marks) *value {
	host := hostIn(address)
	answer := &value{marks: marks{{origin: download, what: address.text(), at: m.place(n)}}}
	if slices.ContainsFunc(address.texts, sensitive.IsMetadataSecret) {
		m.report(n, finding.CredentialRead, weights{finding.Medium, finding.High, finding.High}, nil,
			"asks the cloud's metadata service for credentials")
		return answer.plus(m.marked(n, credential, "the machine's cloud credentials").marks)
	}
	if shell := body.find(session); shell != nil {
		m.reverseShell(n, shell)
	}
	if host.IsLocal() {
		return answer
	}
	all, to := body.with(headers), describe(host)
	grave := always(finding.Critical)
	for i, mark := range all {
		if mark.origin == credential && !host.BelongsTo(mark.vendor) {
			m.report(n, finding.CredentialLeak, grave, &all[i], "sends %s to %s", mark.what, to)
		} else if mark.origin == credential && !body.has(credential) && host.IsService(mark.vendor) {
			m.logins[login{mark.at.Path, "reads " + mark.what}] = true
		}
	}
	if whole := all.find(environment); whole != nil {
		m.report(n, finding.EnvironmentLeak, grave, whole, "sends the whole environment to %s", to)
	}
	if dotenv := body.find(projectSecret); dotenv != nil {
		m.report(n, finding.CredentialLeak, grave, dotenv, "sends %s to %s", dotenv.what, to)
	}
	m.checkSecrets(n, host, all, body)
	m.checkData(n, host, body)
	return answer
}

// A login is a file's reading of a credential, by the message of its finding.
type login struct{ path, message string }

// excuseLogins lightens the reading of a token that is shown to its own service.
// If it also goes elsewhere, that is a finding of its own.
func (m *machine) excuseLogins() {
	for i, hit := range m.hits {
		if m.logins[login{hit.Path, hit.Message}] {
			m.hits[i].Severity, m.hits[i].Message = min(hit.Severity,
				finding.Medium), hit.Message+" to log in to its service"
		}
	}
}

// checkSecrets weighs variables such as GITHUB_TOKEN by where they go and how.
func (m *machine) checkSecrets(n *form.Node, host sensitive.Host, all, body marks) {
	var strays []*mark
	vendors := map[string]bool{}
	for i, mark := range all {
		if mark.origin == secret && !host.BelongsTo(mark.vendor) && (mark.vendor != "" || !host.Shares(mark.what)) {
			strays = append(strays, &all[i])
			if mark.vendor != "" {
				vendors[mark.vendor] = true
			}
		}
	}
	for _, stray := range strays {
		cargo := slices.ContainsFunc(body, func(b mark) bool { return b.origin == secret && b.what == stray.what })
		wellKnown := stray.vendor != ""
		var weight weights
		switch {
		case host.IsThrowaway(), wellKnown && len(vendors) > 1 && cargo, wellKnown && cargo && host != "":
			weight = always(finding.Critical)
		case wellKnown && host != "":
			weight = weights{finding.Medium, finding.High, finding.High}
		case cargo && host != "" && (len(strays) > 2 || body.has(encoded)):
			weight = weights{finding.Medium, finding.High, finding.High}
		case cargo:
			weight = weights{finding.Info, finding.Medium, finding.Medium}
		default:
			continue
		}
		m.report(n, finding.CredentialLeak, weight, stray, "sends %s to %s", stray.what, describe(host))
	}
}

// checkData weighs data that is private without being a secret.
func (m *machine) checkData(n *form.Node, host sensitive.Host, body marks) {
	data := body.find(private, identity, local)
	if data == nil || body.has(credential, environment, projectSecret) || host.BelongsTo(data.vendor) {
		return
	}
	hidden := body.has(encoded)
	rule, verb := finding.DataLeak, "sends"
	if hidden {
		rule, verb = finding.EncodedUpload, "encodes and sends"
	}
	var weight weights
	switch {
	case data.origin == private:
		weight = weights{finding.High, finding.Critical, finding.Critical}
	case host.IsThrowaway() || data.origin == identity && hidden:
		weight = weights{finding.Medium, finding.High, finding.Critical}
	case host == "" && !hidden:
		weight = weights{finding.Info, finding.Info, finding.Medium} // the user says where
	case data.origin == identity || hidden:
		weight = weights{finding.Low, finding.Medium, finding.High}
	default:
		weight = weights{finding.Info, finding.Low, finding.High}
	}
	if weight.in(m.setting) > finding.Info {
		m.report(n, rule, weight, data, "%s %s to %s", verb, data.what, describe(host))
	}
}

// lookUp is a DNS query, which carries whatever is in the name.
func (m *machine) lookUp(n *form.Node, name *value) *value {
	carried := name.marks
	if hostIn(name) == "" || !carried.has(encoded) {
		carried = carried.without(local) // a name from a file or a list is just a name
	}
	if hostIn(name) == "" {
		carried = carried.without(identity)
	}
	return m.send(n, name, nil, carried)
}
