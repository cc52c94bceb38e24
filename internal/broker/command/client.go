package command

import (
	"crypto/tls"
	"net/http"
	"net/url"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/pemfile"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/broker/api"
)

// maxTokenBytes is what the broker takes of headers.
const maxTokenBytes = 16 << 10

// clientFlags say how to call a running broker.
type clientFlags struct{ broker, tokenFile, ca string }

func (f *clientFlags) client() (*api.Client, error) {
	if u, err := url.Parse(f.broker); err != nil || u.Scheme != "http" && u.Scheme != "https" || f.tokenFile == "" {
		return nil, hint.New("a broker needs a URL and a token",
			"--broker http://127.0.0.1:7400 --token-file FILE")
	}
	token, err := textfile.Read(f.tokenFile, maxTokenBytes)
	if err != nil {
		return nil, hint.Wrap(err, "name the file that holds the token with --token-file")
	}
	transport := new(http.Transport)
	if f.ca != "" {
		authorities, err := pemfile.Authorities(f.ca)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: authorities}
	}
	client := &http.Client{Transport: transport}
	return &api.Client{URL: f.broker, Token: strings.TrimSpace(string(token)), HTTP: client}, nil
}
