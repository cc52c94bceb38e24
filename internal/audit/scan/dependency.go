package scan

import (
	"context"
	"strings"

	"github.com/airlock/airlock/internal/audit/deps"
	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/flow"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// InstallScripts scans what installing a dependency runs, and none of its other code.
func InstallScripts(ctx context.Context, dependency deps.Package) []finding.Finding {
	sbom := dependency.SBOM
	var scripts []flow.Unit
	for _, entry := range dependency.Scripts() {
		scripts = append(scripts, entryUnit(sbom, entry, flow.Automatic))
	}
	hits := flow.Analyze(ctx, sbom, scripts)
	for i, hit := range hits {
		// Many honest packages fetch the program that they wrap, name the machine to its
		// host, and run it. They do so from a named host, and take nothing along.
		switch hit.Rule {
		case finding.OpaqueCode, finding.LooseDependency, finding.ShallowScan:
			hits[i].Severity = min(hit.Severity, finding.Low)
		case finding.DownloadAndRun, finding.DataLeak:
			host := sensitive.HostOf(hit.Message[strings.LastIndexByte(hit.Message, ' ')+1:])
			if host == "" || host.IsService("github githubusercontent npmjs") {
				hits[i].Severity = min(hit.Severity, finding.Low)
			}
		}
	}
	return dependency.Cite(cite(sbom, hits))
}

// StartupFiles scans Python code, given by file, that dependencies have every interpreter run.
func StartupFiles(ctx context.Context, code map[string]string) []finding.Finding {
	sbom, _ := recon.FromTexts(code)
	var all []flow.Unit
	for _, file := range sbom.Files {
		all = append(all, flow.Unit{File: file, Language: recon.Python, Setting: flow.Automatic})
	}
	findings := cite(sbom, flow.Analyze(ctx, sbom, all))
	for i, f := range findings {
		findings[i].Content = sbom.File(f.Path).SHA256
	}
	return findings
}
