package evaluate

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/audit/trust"
	"github.com/airlock/airlock/internal/base/archive"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

// maxFixture is far above any fixture written as text.
const maxFixture = 16 << 20

// A Label says what a case really is. It is empty if nobody has said.
type Label string

// The labels.
const (
	Harmful  Label = "harmful"
	Harmless Label = "harmless"
)

// A Case is an artifact with what is expected of its audit.
type Case struct {
	Name  string `json:"name"`
	Label Label  `json:"label,omitempty"`
	// A fixture also says which verdict it should get, which stages should catch
	// it, and which rules should fire.
	Verdict trust.Verdict   `json:"expected_verdict,omitempty"`
	Stages  []finding.Stage `json:"expected_stages,omitempty"`
	Rules   []finding.Rule  `json:"expected_rules,omitempty"`

	path  string
	files []archive.Member // of a fixture
}

// Open returns the case as a target.
func (c Case) Open(ctx context.Context) (*target.Target, error) {
	if c.files == nil {
		return target.Open(ctx, c.path)
	}
	return target.FromFiles(c.Name, "fixture", c.files)
}

// Load returns the fixtures (.txtar) and the skills, plugins and packages below
// a folder. The latter get label, or if that is empty, the one that a folder's
// name on the way to them suggests.
func Load(dir string, label Label) ([]Case, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, hint.Wrap(fmt.Errorf("%q is not a folder", dir),
			"name a folder that holds skills or fixtures")
	}
	var cases []Case
	named := func(path string) string {
		return strings.TrimPrefix(path, filepath.Clean(dir)+string(filepath.Separator))
	}
	for _, path := range target.Find(dir, true) {
		c := Case{Name: named(path), Label: label, path: path}
		if label == "" {
			c.Label = labelByName(filepath.Join(filepath.Base(dir), c.Name))
		}
		cases = append(cases, c)
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(name) != ".txtar" {
			return err
		}
		c, err := readFixture(filepath.Join(dir, name))
		if c.Name = strings.TrimSuffix(name, ".txtar"); c.Label != "" {
			cases = append(cases, c)
		}
		return err
	})
	if err == nil && len(cases) == 0 {
		err = hint.Wrap(fmt.Errorf("%q holds no skill, plugin, package or fixture", dir),
			"a skill is a folder with a SKILL.md")
	}
	return cases, err
}

// labelByName knows folders like malicious/x and benign-x; the innermost decides.
func labelByName(path string) Label {
	for _, part := range slices.Backward(strings.Split(strings.ToLower(filepath.ToSlash(path)), "/")) {
		switch first, _, _ := strings.Cut(strings.ReplaceAll(part, "_", "-"), "-"); first {
		case "harmful", "malicious":
			return Harmful
		case "harmless", "benign":
			return Harmless
		}
	}
	return ""
}

// readFixture reads the format of docs/formats/fixture.md. An archive without a
// label is somebody else's, and gives a Case without one.
func readFixture(path string) (Case, error) {
	data, err := textfile.Read(path, maxFixture)
	if err != nil {
		return Case{}, err
	}
	parsed := txtar.Parse(data)
	c := Case{files: []archive.Member{}}
	for i, line := range strings.Split(string(parsed.Comment), "\n") {
		key, value, _ := strings.Cut(line, ":")
		if !c.set(key, strings.TrimSpace(value)) {
			return Case{}, hint.Wrap(fmt.Errorf("%s:%d: %q is not a valid %s", path, i+1, strings.TrimSpace(value),
				key),
				"see docs/formats/fixture.md")
		}
	}
	for _, file := range parsed.Files {
		member := archive.Member{Name: filepath.Clean(file.Name), Mode: 0o644, Data: file.Data}
		if name, quoted := strings.CutSuffix(member.Name, " (quoted)"); quoted {
			text, err := strconv.Unquote(`"` + strings.NewReplacer("\n", `\n`, `"`,
				`\"`).Replace(string(file.Data)) + `"`)
			if err != nil {
				return Case{}, hint.Wrap(fmt.Errorf("%s: %q has an invalid escape", path, name),
					"write a backslash as two")
			}
			member.Name, member.Data = name, []byte(text)
		}
		if strings.HasPrefix(string(member.Data), "#!") {
			member.Mode = 0o755
		}
		c.files = append(c.files, member)
	}
	return c, nil
}

// set takes one line of a fixture's header, and reports whether its value is valid.
func (c *Case) set(key, value string) bool {
	switch key {
	case "format":
		return value == "1"
	case "label":
		c.Label = Label(value)
		return c.Label == Harmful || c.Label == Harmless
	case "verdict":
		c.Verdict = trust.Verdict(value)
		return slices.Contains([]trust.Verdict{trust.Allow, trust.Quarantine, trust.Block}, c.Verdict)
	case "stages":
		for name := range strings.FieldsSeq(value) {
			if c.Stages = append(c.Stages, finding.Stage(name)); !slices.Contains(detectors[:], finding.Stage(name)) {
				return false
			}
		}
	case "rules":
		for name := range strings.FieldsSeq(value) {
			c.Rules = append(c.Rules, finding.Rule(name))
		}
	}
	return true
}
