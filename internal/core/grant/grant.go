// Package grant lends the user's credentials to a sandbox that never holds them.
//
// A grant becomes one or more [egress.Provider]s. Each request to their hosts is
// judged by an allow-list: it is sent with the real value, held for a person's
// approval, or refused. Grants come from the command line and the user's
// settings, and never from a project.
package grant

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/core/approval"
	"github.com/airlock/airlock/internal/core/credential"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// ReceiptKind is that of the receipts for what grants let through, hold and refuse.
const ReceiptKind = "grant"

// Config is what grants need of the host and the run.
type Config struct {
	Environ credential.Environ
	// Queue holds the requests that need a person.
	Queue *approval.Queue
	// Sign writes a receipt for each request that changes something, and each refusal.
	Sign func(ledger.Entry) (ledger.Receipt, error)
	// BranchFile returns where to remember the branches that the run creates. No sandbox may see it.
	BranchFile func() string
}

// A Set is the grants of one run.
type Set struct {
	Providers []egress.Provider
	// Env and Files point the sandbox's programs at the services, with placeholders.
	Env   []string
	Files []sandbox.File
	// Withheld names the host's variables that must stay outside.
	Withheld []string

	config   Config
	saved    map[string]Settings
	lenders  []*lender
	rewrites [][2]string // git's settings, as key and value
	refusals atomic.Int32
	uploads  chan struct{}
}

// shipped maps the names of Airlock's own grants to what adds them. Each gets all
// that follows its name and a colon, once for every time that it was named.
var shipped = map[string]func(s *Set, targets []string) error{
	"github": (*Set).addGitHub, "gitlab": (*Set).addGitLab, "npm": (*Set).addNpm, "pypi": (*Set).addPyPI,
	"go": (*Set).addGo,
}

// Open checks the grants that the user named, and that the host has their credentials.
func Open(names []string, config Config) (*Set, error) {
	s := &Set{config: config, uploads: make(chan struct{}, maxUploads)}
	if len(names) == 0 {
		return s, nil
	}
	var err error
	if s.saved, err = loadSettings(); err != nil {
		return nil, err
	}
	targets := map[string][]string{}
	for _, name := range names {
		kind, target, _ := strings.Cut(strings.TrimSpace(name), ":")
		if address, err := url.Parse(target); err == nil && address.User != nil && address.Scheme != "ssh" {
			return nil, hint.New("a grant's name is stored, so it cannot hold a password",
				"put the login in ~/.netrc, or name its source under [credential."+kind+"] in the settings")
		}
		if strings.HasPrefix(target, "//") && shipped[kind] == nil {
			return nil, hint.Wrap(fmt.Errorf("%q is an address, and a grant starts with its kind", name),
				"write it like github:HOST/OWNER/REPOSITORY")
		}
		if _, known := s.saved[kind]; shipped[kind] == nil && (!known || target != "") {
			all := slices.Concat(slices.Collect(maps.Keys(shipped)), slices.Collect(maps.Keys(s.saved)))
			return nil, hint.Wrap(fmt.Errorf("there is no grant %q", name), "use %s, or add [credential.%s] to %s",
				strings.Join(slices.Compact(slices.Sorted(slices.Values(all))), ", "), kind, settings.Path())
		}
		if !slices.Contains(targets[kind], target) {
			targets[kind] = append(targets[kind], target)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(targets)) {
		if add := shipped[kind]; add != nil {
			err = add(s, targets[kind])
		} else {
			err = s.addOwn(kind)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot grant %s: %w", kind, err)
		}
	}
	if len(s.rewrites) > 0 {
		s.Env = append(s.Env, fmt.Sprint("GIT_CONFIG_COUNT=", len(s.rewrites)))
	}
	for i, setting := range s.rewrites {
		s.Env = append(s.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return s, nil
}

// source returns where a grant's credential for a host comes from: the place
// that the user's settings name, or else the first of the usual ones that has it.
func (s *Set) source(kind, host, cure string, usual ...credential.Source) (credential.Source, error) {
	saved := s.saved[kind]
	if own := saved.source(s.config.Environ, host); own != nil {
		usual, cure = []credential.Source{own}, saved.cure(kind)
	}
	if saved.Variable != "" {
		s.conceal(saved.Variable)
	}
	cached := credential.Cached(credential.First(usual...))
	source := func() (credential.Secret, error) {
		secret, err := cached()
		switch {
		case err != nil:
			err = fmt.Errorf("cannot get the credential for %s: %w", host, err)
		case secret.Token == "":
			err = fmt.Errorf("this machine has no credential for %s", host)
		case strings.ContainsFunc(secret.Token, func(r rune) bool { return r < ' ' || r == 0x7f }):
			err = fmt.Errorf("the credential for %s has several lines, or a control character", host)
		default:
			if saved.User != "" {
				secret.User = saved.User
			}
			return secret, nil
		}
		return secret, hint.Wrap(err, "%s", cure)
	}
	_, err := source()
	return source, err
}

// conceal gives variables the placeholder inside.
func (s *Set) conceal(variables ...string) {
	for _, name := range variables {
		s.set(name, egress.Placeholder)
	}
}

// set gives a variable a value inside, in place of one that the user passes on.
func (s *Set) set(name, value string) {
	s.Env, s.Withheld = append(s.Env, name+"="+value), append(s.Withheld, name)
}
