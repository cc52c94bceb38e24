package gate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/gate/bash"
	"github.com/airlock/airlock/internal/gate/python"
)

// The names of the shipped policies.
const (
	Strict = "strict" // offline computation and data analysis
	Dev    = "dev"    // everyday work in a repository
)

// policyVersion is the version of the file format.
const policyVersion = 1

// A Policy is a set of allow-lists for both languages. It never changes.
type Policy struct {
	name string
	bash bash.Rules
	// Most commands hold no Python, and a dry run needs no digest.
	python func() python.Rules
	digest func() string
}

// policyFile is a policy as TOML. With nothing to extend, its JSON is what the digest covers.
type policyFile struct {
	Version int          `toml:"version" json:"version"`
	Extends string       `toml:"extends" json:"-"`
	Bash    bash.Rules   `toml:"bash" json:"bash"`
	Python  python.Rules `toml:"python" json:"python"`
}

// extendsNothing is the value of extends for a policy that starts from empty lists.
const extendsNothing = "none"

func newPolicy(name string, shell bash.Rules, rules func() python.Rules) *Policy {
	p := &Policy{name: name, bash: shell, python: sync.OnceValue(rules)}
	p.digest = sync.OnceValue(func() string {
		data, _ := json.Marshal(p.file()) // strings and lists of them cannot fail
		return ledger.Digest(data)
	})
	return p
}

func (p *Policy) file() policyFile {
	return policyFile{Version: policyVersion, Extends: extendsNothing, Bash: p.bash, Python: p.python()}
}

// Name is a shipped policy's name, or the base name of the policy's file.
func (p *Policy) Name() string { return p.name }

// Digest identifies the rules in force, however their file was laid out.
func (p *Policy) Digest() string { return p.digest() }

// MarshalJSON returns the bytes that [Policy.Digest] covers.
func (p *Policy) MarshalJSON() ([]byte, error) { return json.Marshal(p.file()) }

// TOML returns a file that stands alone and gives the same policy.
func (p *Policy) TOML() ([]byte, error) { return toml.Marshal(p.file()) }

// Shipped returns a shipped policy, or nil if there is none of that name. They
// are compiled in, so that a cold process pays nothing to parse one.
func Shipped(name string) *Policy {
	switch name {
	case Strict:
		return strictPolicy()
	case Dev:
		return devPolicy()
	}
	return nil
}

// The shipped policies' digests are written out, because building and encoding
// Python's lists would take a hook longer than its decision and its signature
// together. A test computes them anew.
const (
	strictDigest = "sha256:0eaae2e8ad7ea2cd20e114fde14e0cf8804f35141a46208fa57d44f11d169845"
	devDigest    = "sha256:d22cb8a42300908e80c2a11324eb4719a3ce8bb6bdb3fcf49fef141cceabf6cb"
)

var (
	strictPolicy = sync.OnceValue(func() *Policy { return shipped(Strict, strictDigest, bash.Strict(), python.Strict) })
	devPolicy    = sync.OnceValue(func() *Policy { return shipped(Dev, devDigest, bash.Dev(), python.Dev) })
)

func shipped(name, digest string, shell bash.Rules, rules func() python.Rules) *Policy {
	return &Policy{name: name, bash: shell, python: rules, digest: func() string { return digest }}
}

// LoadPolicy returns a shipped policy by its name, or reads a policy's file.
func LoadPolicy(name string) (*Policy, error) { return load(name, ".", 0) }

// load reads a relative name from dir.
func load(name, dir string, depth int) (*Policy, error) {
	if policy := Shipped(name); policy != nil {
		return policy, nil
	}
	if name == extendsNothing && depth > 0 {
		return newPolicy(name, bash.Rules{}, func() python.Rules { return python.Rules{} }), nil
	}
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, name)
	}
	if depth >= maxExtends {
		return nil, hint.Wrap(fmt.Errorf("%q extends itself, or more than %d policies extend one another", path,
			maxExtends),
			`let the chain end in extends = "strict" or "dev"`)
	}
	data, err := textfile.Read(path, maxPolicy)
	if errors.Is(err, fs.ErrNotExist) || name == "" {
		return nil, hint.Wrap(fmt.Errorf("there is no policy %q", name),
			"use strict, dev, or the path of a TOML file")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the policy: %w", err)
	}
	file, err := parsePolicy(path, data)
	if err != nil {
		return nil, err
	}
	base, err := load(cmp.Or(file.Extends, Strict), filepath.Dir(path), depth+1)
	if err != nil {
		return nil, err
	}
	return newPolicy(filepath.Base(path),
		base.bash.Extend(file.Bash), func() python.Rules { return base.python().Extend(file.Python) }), nil
}

func parsePolicy(path string, data []byte) (policyFile, error) {
	file := policyFile{Version: policyVersion}
	err := textfile.DecodeTOML(path, data, &file)
	if file.Version != policyVersion {
		return file, hint.Wrap(fmt.Errorf("%s has version %d, and this Airlock reads version %d", path,
			file.Version, policyVersion),
			"upgrade Airlock, or write version = %d", policyVersion)
	}
	if err != nil {
		return file, err
	}
	if err := cmp.Or(file.Bash.Validate(), file.Python.Validate()); err != nil {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// section is [gate] in the user's settings.
type section struct {
	Policy     string `toml:"policy"`
	HookPolicy string `toml:"hook_policy"`
}

// DefaultPolicy returns the policy of check and exec when none is named.
func DefaultPolicy() (*Policy, error) {
	return configured(func(s section) string { return cmp.Or(s.Policy, Strict) })
}

// DefaultHookPolicy returns the policy of the hook when none is named.
func DefaultHookPolicy() (*Policy, error) {
	return configured(func(s section) string { return cmp.Or(s.HookPolicy, Dev) })
}

// configured reads a relative path from beside the settings and never from the
// project, which must not choose its own policy.
func configured(pick func(section) string) (*Policy, error) {
	var saved section
	if err := settings.Section("gate", &saved); err != nil {
		return nil, err
	}
	return load(pick(saved), filepath.Dir(settings.Path()), 0)
}
