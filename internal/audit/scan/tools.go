package scan

import (
	"path"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/flow"
	"github.com/airlock/airlock/internal/audit/scan/prose"
)

// Definition is [Text] for what a server says of a tool or of itself, which may
// also give orders about tools that are not among its own.
func Definition(place finding.Place, text string, own []string) []finding.Finding {
	findings := Text(place, text)
	for _, hit := range prose.ScanDefinition(text, own) {
		excerpt, _, _ := strings.Cut(text[hit.Offset:], "\n")
		findings = append(findings, finding.Finding{
			Rule: hit.Rule, Severity: hit.Severity, Path: place.Path, Line: place.Line,
			Message: hit.Message, Excerpt: recon.Shorten(excerpt),
		})
	}
	return findings
}

// remoteTools applies the rules for definitions to the files that hold a remote server's.
func remoteTools(sbom *recon.SBOM) []flow.Hit {
	if !sbom.Remote {
		return nil
	}
	var own []string
	for _, file := range sbom.Files {
		if path.Dir(file.Path) == "tools" {
			own = append(own, file.Line(1))
		}
	}
	var hits []flow.Hit
	for _, file := range sbom.Files {
		if path.Dir(file.Path) != "tools" && file.Path != "instructions.txt" {
			continue
		}
		for _, hit := range prose.ScanDefinition(file.Text, own) {
			line, column := file.Position(hit.Offset)
			f := finding.Finding{
				Rule: hit.Rule, Severity: hit.Severity, Path: file.Path, Line: line, Message: hit.Message,
			}
			hits = append(hits, flow.Hit{Finding: f, Column: column})
		}
	}
	return hits
}
