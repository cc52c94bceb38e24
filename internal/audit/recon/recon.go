// Package recon is the first stage of an audit. It reads an artifact once,
// runs none of it, and returns an [SBOM], a bill of materials, from which all later
// stages work. What it cannot read becomes a finding.
package recon

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/base/archive"
)

// An SBOM lists what an artifact is made of. Stages run at the same time on one
// SBOM and must not change it. All of its text is hostile.
type SBOM struct {
	// Root is the folder on the host that was read. It may have changed since;
	// [File.Data] holds what was audited.
	Root   string `json:"-"`
	Origin `json:"-"`
	// IsServer marks a package that is one MCP server, and no skill or plugin as well.
	IsServer bool `json:"-"`
	// Name and Description are what the artifact says of itself, if anything.
	Name        string `json:"name"`
	Description string `json:"description"`
	// Digest covers every file's path, content, link target and executable bit.
	Digest       string       `json:"digest"`
	Files        []*File      `json:"files"` // sorted by path
	Permissions  []Permission `json:"permissions"`
	Dependencies []Dependency `json:"dependencies"`
	Entries      []Entry      `json:"entry_points"`
	Servers      []*Server    `json:"servers"`
}

// An Origin says how an artifact got here, which decides what of it is started.
type Origin struct {
	// Published marks a package, and not its source: its examples, snippets and
	// build steps are no part of using it.
	Published bool
	// Fetched marks one that came from a registry, where its dependencies are too.
	Fetched bool
	// Remote marks the texts of a server at a URL: tools/NAME.txt, whose first line
	// is the name, and instructions.txt.
	Remote bool
	// Launch is set if settings or an image say how the package is started as a server.
	Launch *Launch
}

// File returns the file at a path, or nil.
func (b *SBOM) File(path string) *File {
	i, ok := slices.BinarySearchFunc(b.Files, path, func(f *File, path string) int {
		return strings.Compare(f.Path, path)
	})
	if !ok {
		return nil
	}
	return b.Files[i]
}

// A survey is an SBOM in the making.
type survey struct {
	*SBOM
	findings []finding.Finding
	budget   archive.Budget
	full     bool // the budget is spent, and that has been reported
	gitNoted bool
	serves   bool // the package at the top names a server among its programs
}

// Read takes stock of a folder. It fails only if the folder cannot be opened or ctx ends.
func Read(ctx context.Context, dir string) (*SBOM, []finding.Finding, error) {
	return ReadFrom(ctx, dir, Origin{})
}

// ReadFrom is [Read] for a folder whose origin is known.
func ReadFrom(ctx context.Context, dir string, origin Origin) (*SBOM, []finding.Finding, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	s := newSurvey(dir)
	s.Origin = origin
	if err := s.walk(ctx, root, ".", 0); err != nil {
		return nil, nil, err
	}
	s.finish()
	return s.SBOM, s.findings, nil
}

// FromTexts takes stock of files that exist only in memory, given by path.
// The SBOM has no Root.
func FromTexts(texts map[string]string) (*SBOM, []finding.Finding) {
	s := newSurvey("")
	for path, text := range texts {
		s.add(&File{Path: path, Data: []byte(text), Executable: strings.HasPrefix(text, "#!")}, 0)
	}
	s.finish()
	return s.SBOM, s.findings
}

func newSurvey(dir string) *survey {
	return &survey{
		SBOM: &SBOM{
			Root: dir, Files: []*File{}, Permissions: []Permission{}, Dependencies: []Dependency{},
			Entries: []Entry{}, Servers: []*Server{},
		},
		budget: NewBudget(),
	}
}

func (s *survey) finish() {
	slices.SortStableFunc(s.Files, func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
	digest := sha256.New()
	for _, file := range s.Files {
		fmt.Fprintf(digest, "%q %s %t %q\n", file.Path, file.SHA256, file.Executable, file.Link)
		switch file.Language {
		case Markdown:
			s.readMarkdown(file)
		case Binary:
			s.checkBinary(file)
		default:
			s.readManifest(file)
		}
	}
	s.Digest = fmt.Sprintf("%x", digest.Sum(nil))
	s.addLaunch()
	s.IsServer = s.serves && !s.isExtension()
	s.addScripts()
	s.setTestDataAside()
	s.markServersElsewhere()
	s.describe()
}

// describe takes the name and description from the manifest nearest the top.
func (s *survey) describe() {
	depth := MaxDepth + 1
	for _, file := range s.Files {
		d := strings.Count(strings.Replace(file.Path, ".claude-plugin/", "", 1), "/")
		if file.about != nil && d < depth {
			depth = d
			s.Name, s.Description = file.about.text("name"), file.about.text("description")
		}
	}
}

func (s *survey) report(rule finding.Rule, severity finding.Severity, path, format string, args ...any) {
	s.findings = append(s.findings, finding.Finding{
		Rule: rule, Severity: severity, Path: path, Message: fmt.Sprintf(format, args...),
	})
}
