// Package pemfile reads certificates and keys, however an editor saved them.
package pemfile

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

// maxBytes fits a system's whole bundle of authorities several times over.
const maxBytes = 1 << 20

// Authorities returns the certificates in a file.
func Authorities(path string) (*x509.CertPool, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, hint.Wrap(fmt.Errorf("%q holds no PEM certificate", path),
			"if it is DER, convert it with: openssl x509 -inform der")
	}
	return pool, nil
}

// KeyPair returns a certificate with its private key.
func KeyPair(certificatePath, keyPath string) (*tls.Certificate, error) {
	certificate, certificateErr := textfile.Read(certificatePath, maxBytes)
	key, keyErr := textfile.Read(keyPath, maxBytes)
	if err := errors.Join(certificateErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("cannot use %q with the key %q: %w", certificatePath, keyPath, err)
	}
	return &pair, nil
}
