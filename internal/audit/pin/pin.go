// Package pin records an installed artifact as it was audited: the digest of
// every file, and what its MCP servers did in the trial. The stored format is
// described in docs/formats/pin.md.
package pin

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/audit/trial"
	"github.com/airlock/airlock/internal/audit/trial/sample"
	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/ledger"
)

const version = 1

// A Pin is the record of one folder or file. Its names are hostile text.
type Pin struct {
	Version int       `json:"version"`
	Path    string    `json:"path"`
	Time    time.Time `json:"time"`
	// Single is set if Path is a file, and not a folder.
	Single bool `json:"single,omitempty"`
	// Audit is the index of the audit's receipt.
	Audit  int64  `json:"audit"`
	Digest string `json:"digest"`
	// Files are the artifact's, and Packages those that its servers loaded from
	// a node_modules above it. Both are keyed by escaped paths.
	Files     map[string]File   `json:"files"`
	Packages  map[string]string `json:"packages,omitempty"`
	Behaviour *Behaviour        `json:"behaviour,omitempty"`
}

// Behaviour is what the artifact's MCP servers did, all of them together.
type Behaviour struct {
	// Tools has the digests of the definitions under each name.
	Tools        map[string][]string `json:"tools"`
	Instructions []string            `json:"instructions"`
	Hosts        []string            `json:"hosts"`
	Programs     []string            `json:"programs"`
}

// PathOf returns the path under which a target is pinned, or "" if it is not installed anywhere.
// A server at a URL is pinned under its name.
func PathOf(t *target.Target) string {
	if t.Kind == "mcp" {
		return t.Name
	}
	if _, err := os.Stat(t.Name); err != nil || t.Kind != "folder" && t.Kind != "file" {
		return ""
	}
	return Resolve(t.Name)
}

// Resolve makes a path absolute, and follows its links if it exists.
func Resolve(name string) string {
	if strings.HasPrefix(name, "mcp:") {
		return name
	}
	path, _ := filepath.Abs(name) // without a working folder it names no pin
	return fspath.Resolved(path)
}

// New returns the pin of an audited target. Evidence is nil if there was no trial.
func New(t *target.Target, sbom *recon.SBOM, evidence *trial.Evidence) (*Pin, error) {
	p := &Pin{
		Version: version, Path: PathOf(t), Single: t.Kind == "file", Time: time.Now().UTC().Truncate(time.Second),
		Digest: sbom.Digest, Files: map[string]File{},
	}
	for _, file := range Covered(sbom, nil) {
		p.Files[p.key(file)] = fileOf(file)
	}
	if evidence == nil {
		return p, nil
	}
	for _, run := range evidence.Runs {
		if run.Server == nil {
			continue
		}
		if p.Behaviour == nil {
			p.Behaviour, p.Packages = &Behaviour{
				map[string][]string{}, []string{}, []string{}, []string{},
			}, map[string]string{}
		}
		p.Behaviour.add(run)
		for _, name := range run.Loaded {
			digest, err := p.packageDigest(name)
			if err != nil {
				return nil, hint.Wrap(fmt.Errorf("cannot pin a dependency: %w", err),
					"install it anew, and audit again")
			}
			p.Packages[escape(name)] = digest
		}
	}
	return p, nil
}

func (b *Behaviour) add(run trial.Run) {
	join := func(set []string, more ...string) []string {
		set = append(set, more...)
		slices.Sort(set)
		return slices.Compact(set)
	}
	for _, tool := range run.Server.Tools {
		b.Tools[tool.Name] = join(b.Tools[tool.Name], tool.Digest)
	}
	b.Instructions, b.Programs = join(b.Instructions, run.Server.Instructions), join(b.Programs, run.Programs...)
	for _, host := range run.Hosts {
		if host != sample.Host && isAllowable(host) {
			b.Hosts = join(b.Hosts, host)
		}
	}
}

// Sum returns the digest by which receipts name the pin.
func (p *Pin) Sum() string {
	data, _ := json.Marshal(p) // plain data
	return ledger.Digest(data)
}

// isAllowable reports whether a name that the server chose means one public
// host to a network policy, and not a list, a wildcard, a range or a preset.
func isAllowable(host string) bool {
	return strings.ContainsAny(host, ".:") && !strings.ContainsAny(host, ",*/@ ") &&
		egress.Policy{Allow: []string{host}}.Check() == nil
}
