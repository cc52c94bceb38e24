package broker

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"slices"
)

// Credentials are what a caller has shown. They are the only source of a
// message's sender.
type Credentials struct {
	Token string

	// Certificates start with one whose key the caller has proved to hold.
	Certificates []*x509.Certificate
}

// The prefixes that keep the kinds of credential apart in one map.
const (
	byToken       = "token:"
	byCertificate = "certificate:"
	byName        = "name:"
)

// TokenDigest returns the token_sha256 of a bearer token.
func TokenDigest(token string) string { return hexDigest([]byte(token)) }

func hexDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// identify returns the one agent that all the credentials point to, or nil.
// Only digests are compared, so timing tells nothing about a token.
func (p *policy) identify(who Credentials) *agent {
	var found []*agent
	for _, identity := range p.identitiesOf(who.Certificates) {
		if a := p.identities[identity]; a != nil {
			found = append(found, a)
		}
	}
	if who.Token != "" {
		found = append(found, p.identities[byToken+TokenDigest(who.Token)])
	}
	if found = slices.Compact(found); len(found) != 1 {
		return nil
	}
	return found[0]
}

// identitiesOf returns the identities that a chain proves.
func (p *policy) identitiesOf(chain []*x509.Certificate) []string {
	if len(chain) == 0 {
		return nil
	}
	leaf := chain[0]
	identities := []string{byCertificate + hexDigest(leaf.Raw)}
	if p.clientCA == nil {
		return identities
	}
	options := x509.VerifyOptions{
		Roots: p.clientCA, Intermediates: x509.NewCertPool(), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	if _, err := leaf.Verify(options); err != nil {
		return identities
	}
	identities = append(identities, byName+leaf.Subject.CommonName)
	for _, name := range leaf.DNSNames {
		identities = append(identities, byName+name)
	}
	for _, uri := range leaf.URIs {
		identities = append(identities, byName+uri.String())
	}
	return identities
}
