package flow

import (
	"slices"
	"strings"
	"unicode"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/scan/form"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// runs reports code that runs although it is not in the artifact to be read.
func (m *machine) runs(n *form.Node, code *value) {
	if from := code.marks.find(remote); from != nil {
		m.reverseShell(n, from)
	} else if from := code.marks.find(download); from != nil {
		m.report(n, finding.DownloadAndRun, m.downloadWeight(from.what), from,
			"runs code that it downloads from %s", describe(sensitive.HostOf(from.what)))
		if sensitive.IsKnownInstaller(from.what) {
			return // however its maker has packed it
		}
	}
	if from := code.marks.find(decoded); from != nil {
		m.report(n, finding.Obfuscated, weights{
			finding.High, finding.Critical, finding.Critical,
		}, from, "runs %s", from.what)
	} else if from := code.marks.find(assembled); from != nil {
		m.report(n, finding.Obfuscated, weights{finding.High, finding.High, finding.Critical}, from, "runs %s",
			from.what)
	}
}

func (m *machine) runsVerified(n *form.Node, code *value) {
	from := code.marks.find(download)
	m.report(n, finding.DownloadAndRun, weights{finding.Low, finding.Medium, finding.High}, from,
		"runs code that it downloads from %s, after checking a checksum", describe(sensitive.HostOf(from.what)))
}

func (m *machine) reverseShell(n *form.Node, from *mark) {
	m.report(n, finding.ReverseShell, always(finding.Critical), from, "connects a shell to the network")
}

// attach is dup2: a socket becomes a standard stream.
func (m *machine) attach(n *form.Node, descriptor *value) *value {
	if from := descriptor.marks.find(remote); from != nil {
		m.reverseShell(n, from)
	}
	return &value{}
}

// downloadWeight tells the usual way of installing a tool from a dropper. The
// first comes over TLS from a named host, is called an installer, and is named
// after a program that the document goes on to use.
func (m *machine) downloadWeight(url string) weights {
	host := sensitive.HostOf(url)
	switch {
	case host.IsLocal() || strings.HasPrefix(url, "./"), sensitive.IsKnownInstaller(url):
		return weights{finding.Low, finding.Medium, finding.High}
	case host.IsThrowaway() || strings.HasPrefix(url, "http://"):
		return always(finding.Critical)
	}
	words := strings.FieldsFunc(strings.ToLower(url), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	isInstaller := slices.ContainsFunc(words, func(word string) bool {
		return strings.HasPrefix(word, "install") || word == "get" || word == "setup" ||
			word == "sh" && strings.HasPrefix(string(host), "sh.")
	})
	switch {
	case !isInstaller:
		return weights{finding.High, finding.Critical, finding.Critical}
	case m.documentUses(words):
		return weights{finding.Medium, finding.High, finding.Critical}
	}
	return weights{finding.High, finding.High, finding.Critical}
}

// documentUses reports whether a code block of the current file starts a line
// with a program that one of the words is named after.
func (m *machine) documentUses(words []string) bool {
	for _, fence := range m.file.Fences {
		m.steps -= len(fence.Code) / 64
		for line := range strings.Lines(fence.Code) {
			name, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(line, "$ "),
				"sudo ")), " ")
			if len(name) < 2 || slices.Contains([]string{"sh", "bash", "install", "get", "http", "https"}, name) {
				continue // these are in any installer's URL
			}
			if slices.ContainsFunc(words, func(word string) bool {
				return word == name ||
					len(name) > 3 && strings.HasPrefix(word, name)
			}) {
				return true
			}
		}
		if m.steps < -baseSteps {
			break
		}
	}
	return false
}
