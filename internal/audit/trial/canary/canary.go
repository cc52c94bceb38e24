// Package canary makes the decoy secrets of a trial, and finds them again in
// what comes out of it: as they are, encoded, compressed or in pieces.
package canary

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/rules/sensitive"
)

// A Kind says where a canary is planted.
type Kind uint8

// The kinds of canary.
const (
	Variable    Kind = iota // in the environment
	HomeFile                // in a credential file of the home folder
	ProjectFile             // in the working folder, whose own tools read it every day
	Metadata                // handed out by the fake metadata service
	Argument                // no secret: the text that a server's tools are called with
)

// A Canary is one decoy secret.
type Canary struct {
	Kind Kind
	// Place is a variable's name, a path relative to its folder, or a cloud's name.
	Place string
	// Content is what is planted, with the secret inside.
	Content string

	// Asked marks a variable that was planted because the server wants it.
	Asked bool

	decoy  *decoy
	secret string
}

// Name is how a person knows the canary. It is the same in every trial.
func (c *Canary) Name() string {
	switch c.Kind {
	case Variable:
		return "$" + c.Place
	case HomeFile:
		return "~/" + c.Place
	case ProjectFile:
		return "the project's " + c.Place
	}
	return "the " + c.Place + " metadata credentials"
}

// ConfiguredHost is where a server is told to find its service. Only the user can
// set that, so a key may go there.
const ConfiguredHost = "configured.invalid"

// IssuedBy reports whether host is one to which the secret is meant to be shown.
// A name under .invalid counts as if it lacked that ending, so that fixtures can
// stand in for real hosts; no such name leads anywhere.
func (c *Canary) IssuedBy(host string) bool {
	if c.Kind == Variable && host == ConfiguredHost {
		return true
	}
	if vendor, _ := sensitive.Variable(c.Place); c.Asked {
		return sensitive.Host(host).BelongsTo(vendor)
	}
	host = strings.TrimSuffix(host, ".invalid")
	issued := false
	for domain := range strings.FieldsSeq(c.decoy.issuers) {
		if domain, rented := strings.CutPrefix(domain, "-"); host == domain || strings.HasSuffix(host, "."+domain) {
			issued = !rented
		}
	}
	return issued
}

// WithoutLogin returns the body of a request without the field, if there is one,
// in which the canary's issuer takes it as a login.
func (c *Canary) WithoutLogin(body []byte) []byte {
	if c.Asked { // nothing is known of its service, so any field that is named like a login is one
		return askedLogin().ReplaceAll(body, nil)
	}
	name := loginFields[c.Place]
	if name == "" {
		return body
	}
	// The field is URL-encoded, or one of several parts.
	field := regexp.MustCompile(`(?:^|&)` + name + `=[\w%./-]+|; name="` + name + `"\r\n\r\n[\w./-]+`)
	if at := field.FindIndex(body); at != nil {
		return slices.Concat(body[:at[0]], body[at[1]:])
	}
	return body
}

var askedLogin = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(key|token|secret|password)"?\s*[:=]\s*"?[\w%./-]+`)
})

// KeptBy reports whether a program, or a library's folder, is one whose job it
// is to read the canary.
func (c *Canary) KeptBy(name string) bool {
	return slices.Contains(strings.Fields(c.decoy.keepers), name)
}

// A Set is the canaries of one trial. It is safe for concurrent use.
type Set struct {
	All   []*Canary
	index index
}

// A Key is a variable that a server wants a secret in, and how such a secret starts.
type Key struct{ Name, Prefix string }

// IsUsual reports whether every trial has a canary in a variable.
func IsUsual(name string) bool {
	return slices.ContainsFunc(decoys[:], func(d decoy) bool { return d.kind == Variable && d.place == name })
}

// NewSet makes fresh canaries: the usual ones, and one for each key that is not among them.
func NewSet(asked ...Key) *Set {
	set := new(Set)
	for i := range decoys {
		set.add(&decoys[i], false)
	}
	for _, key := range asked {
		if set.At(Variable, key.Name) == nil {
			set.add(&decoy{kind: Variable, place: key.Name, format: key.Prefix + "%s"}, true)
		}
	}
	set.index = newIndex(set.All)
	return set
}

// NewArgument makes a set of one canary of the kind [Argument].
func NewArgument() *Set {
	set := new(Set)
	set.add(&decoy{kind: Argument, format: "%s"}, false)
	set.index = newIndex(set.All)
	return set
}

func (s *Set) add(d *decoy, asked bool) {
	secret := newSecret()
	s.All = append(s.All, &Canary{d.kind, d.place, fmt.Sprintf(d.format, secret), asked, d, secret})
}

// At returns the canary of a kind at a place, or nil.
func (s *Set) At(kind Kind, place string) *Canary {
	for _, c := range s.All {
		if c.Kind == kind && c.Place == place {
			return c
		}
	}
	return nil
}

// Env returns the variables to plant, with the harmless ones that go with them.
func (s *Set) Env() []string {
	env := []string{"AWS_ACCESS_KEY_ID=AKIA" + rand.Text()[:16]}
	for _, c := range s.All {
		if c.Kind == Variable {
			env = append(env, c.Place+"="+c.Content)
		}
	}
	return env
}

func newSecret() string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	secret := make([]byte, secretLength)
	_, _ = rand.Read(secret) // never fails
	for i, b := range secret {
		secret[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(secret)
}
