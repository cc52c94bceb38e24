package grant

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/credential"
)

// A registry serves packages below a path.
type registry struct {
	root  path
	rules rules
}

var readOnly = rules{{"GET", "/**", read, ""}}

func (g *registry) claims(r *request) bool {
	_, ok := r.path.below(g.root)
	return ok
}

func (g *registry) judge(r *request) verdict {
	rest, ok := r.path.below(g.root)
	if !ok {
		return verdict{}
	}
	v := g.rules.judge(r, rest)
	if v.action == refuse && v.deed == "" {
		v.deed = "the grant " + r.lender.name + " only reads"
	}
	return v
}

// addRegistry lends the credential for a registry's URL. That is its own, or else the first of the usual ones.
func (s *Set) addRegistry(kind string, address *url.URL, g *registry, usual ...credential.Source) error {
	if address.Scheme != "https" {
		return hint.Wrap(fmt.Errorf("%s is not reached by HTTPS", address.Host), "write its URL with https://")
	}
	host, err := parseHost(address.Host)
	if err != nil {
		return err
	}
	header := authorization
	if user := address.User; user != nil {
		password, paired := user.Password()
		if !paired { // the token stands in the user's place
			header = func(secret credential.Secret) http.Header {
				if secret == (credential.Secret{Token: user.Username()}) {
					return basic(secret.Token)(credential.Secret{})
				}
				return authorization(secret)
			}
			usual = append(usual, credential.Fixed(credential.Secret{Token: user.Username()}))
		} else {
			usual = []credential.Source{credential.Fixed(credential.Secret{User: user.Username(), Token: password})}
		}
	}
	source, err := s.source(kind, host,
		fmt.Sprintf("log in to it outside Airlock, or name a source under [credential.%s] in the settings",
			kind), usual...)
	if err == nil {
		s.add(&lender{name: kind, host: host, public: true, service: g, rules: s.saved[kind].rules}, source, header)
	}
	return err
}

// hasLogin reports whether a registry's URL or the user's .netrc has a login for it.
func (s *Set) hasLogin(address *url.URL) bool {
	secret, _ := s.config.Environ.Netrc(address.Host)() // one that cannot be read is no login
	return address.User != nil || secret.Token != ""
}

// parseURL reads a registry's, whose scheme may be left out. Its error does not quote what may hold a password.
func parseURL(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + strings.TrimPrefix(text, "//")
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" && address.Scheme != "file" {
		return nil, hint.New("a registry's URL cannot be read", "write it like https://packages.example.com/path")
	}
	return address, nil
}

// bare returns a URL without its login.
func bare(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path, RawPath: address.RawPath}).String()
}

// under reports whether a URL is at or below another.
func under(address, root *url.URL) bool {
	_, below := pathOf(address.Path).below(pathOf(root.Path))
	return below && strings.EqualFold(address.Host, root.Host)
}

// readINI returns the values of a file like .npmrc or pip.conf, whichever section they are in. A missing file has none.
func readINI(file string, values map[string]string) error {
	text, err := textfile.Read(file, maxSettings)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	last := ""
	for line := range strings.Lines(string(text)) {
		trimmed := strings.TrimSpace(line)
		key, value, found := strings.Cut(trimmed, "=")
		switch {
		case trimmed == "" || strings.ContainsRune("#;[", rune(trimmed[0])):
		case strings.HasPrefix(trimmed, "http") && last != "": // pip's lists go on over several lines
			values[last] += " " + trimmed
		case found:
			last = strings.TrimSpace(key)
			values[last] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return err
}

// selectURLs returns the known URLs that are at or below a target, or the target
// itself if none is. An empty target stands for all, or else for the fallback.
func selectURLs(known, targets []string, fallback string) (selected []*url.URL, err error) {
	for _, target := range targets {
		root, err := parseURL(cmp.Or(target, fallback))
		if err != nil {
			return nil, err
		}
		before := len(selected)
		for _, text := range known {
			address, err := parseURL(text)
			if err != nil {
				return nil, err
			}
			// A login for a registry on localhost is no reason to refuse the others.
			if _, err := parseHost(address.Host); target == "" && err == nil || under(address, root) {
				selected = append(selected, address)
			}
		}
		if len(selected) == before {
			selected = append(selected, root)
		}
	}
	return selected, nil
}
