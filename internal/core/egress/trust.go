package egress

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// bundlePath is where [Gateway.Trust] puts the certificates inside.
const bundlePath = "/tmp/.airlock/ca-certificates.crt"

// bundleVariables each name a file of CA certificates.
var bundleVariables = [...]string{
	"SSL_CERT_FILE",        // OpenSSL, Go, Python, uv, Ruby
	"NODE_EXTRA_CA_CERTS",  // Node, Bun, Claude Code
	"REQUESTS_CA_BUNDLE",   // Python's requests
	"CURL_CA_BUNDLE",       // curl
	"GIT_SSL_CAINFO",       // git
	"PIP_CERT",             // pip
	"NPM_CONFIG_CAFILE",    // npm
	"CARGO_HTTP_CAINFO",    // Cargo
	"AWS_CA_BUNDLE",        // the AWS tools
	"CODEX_CA_CERTIFICATE", // Codex
}

// systemBundles are where systems keep their own certificates.
var systemBundles = [...]string{
	"/etc/ssl/certs/ca-certificates.crt", // Debian, Arch, Gentoo
	"/etc/pki/tls/certs/ca-bundle.crt",   // Fedora
	"/etc/ssl/ca-bundle.pem",             // openSUSE
	"/etc/ssl/cert.pem",                  // Alpine, macOS
}

// trust is the certificates that the host's variables name, as PEM.
type trust []byte

// Trust returns the files and variables with which programs inside accept the
// certificates that the host's own do, such as a company proxy's, and
// the gateway's own. Both are empty if the system's certificates are all there is.
func (g *Gateway) Trust() (files []sandbox.File, env []string) {
	bundle := slices.Clone(g.trust())
	if g.authority != nil {
		bundle = append(bundle, g.authority.PEM()...)
	}
	if len(bundle) == 0 {
		return nil, nil
	}
	// Most of the variables replace the system's list, so it has to come along.
	for _, path := range systemBundles {
		if system, err := textfile.Read(path, maxBundle); err == nil {
			bundle = append(bundle, system...)
			break
		}
	}
	return trusting(bundle)
}

// Trust returns the files and variables with which programs inside accept this
// authority's certificates in place of the system's.
func (a *Authority) Trust() (files []sandbox.File, env []string) { return trusting(a.PEM()) }

func trusting(bundle []byte) (files []sandbox.File, env []string) {
	for _, name := range bundleVariables {
		env = append(env, name+"="+bundlePath)
	}
	return []sandbox.File{{Path: bundlePath, Mode: 0o444, Data: bundle}}, env
}

func (g *Gateway) readTrust(getenv func(string) string) trust {
	var bundle trust
	var read []string
	for _, name := range bundleVariables {
		path := getenv(name)
		if path == "" || slices.Contains(read, path) {
			continue
		}
		read = append(read, path)
		certificates, err := readCertificates(path)
		if err != nil {
			err = hint.Wrap(fmt.Errorf("ignoring %s: %w", name, err), "point it at a PEM file, or unset it")
			g.report.notice(Notice{Kind: Failed, Text: hint.Text(err)})
		}
		bundle = append(bundle, certificates...)
	}
	for _, dir := range filepath.SplitList(getenv("SSL_CERT_DIR")) {
		entries, _ := os.ReadDir(dir) // OpenSSL too passes over a missing folder
		for _, entry := range entries {
			certificates, _ := readCertificates(filepath.Join(dir, entry.Name())) // and over other files
			bundle = append(bundle, certificates...)
		}
	}
	return bundle
}

// readCertificates leaves out all else, as a private key often shares the file.
func readCertificates(path string) ([]byte, error) {
	rest, err := textfile.Read(path, maxBundle)
	if err != nil {
		return nil, err
	}
	var certificates []byte
	for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
	if certificates == nil {
		return nil, errors.New("it holds no certificate")
	}
	return certificates, nil
}

// roots returns what the gateway itself trusts; nil means the system's list.
func (g *Gateway) roots() *x509.CertPool { return g.trust().roots() }

func (t trust) roots() *x509.CertPool {
	if len(t) == 0 {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(t)
	return pool
}
