package image

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

// A login is a user's name and password for one registry. It is zero for none.
type login struct{ Username, Secret string }

// tokenUser is the name of a login whose secret is an OAuth refresh token.
const tokenUser = "<token>"

// logIn answers the challenges of a 401.
func (r *registry) logIn(ctx context.Context, challenges []string) error {
	who, err := savedLogin(ctx, r.ref.Registry)
	if err != nil {
		return err
	}
	for _, challenge := range challenges {
		switch scheme, parameters := parseChallenge(challenge); {
		case scheme == "bearer":
			return r.fetchToken(ctx, who, parameters)
		case scheme == "basic" && who != login{}:
			r.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(who.Username+":"+who.Secret))
		}
	}
	return nil
}

var parameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\w+)\s*=\s*(?:"([^"]*)"|([^\s,]*))`) })

// parseChallenge reads a WWW-Authenticate header.
func parseChallenge(header string) (scheme string, parameters map[string]string) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(header), " ")
	parameters = map[string]string{}
	for _, match := range parameter().FindAllStringSubmatch(rest, -1) {
		parameters[strings.ToLower(match[1])] = match[2] + match[3]
	}
	return strings.ToLower(scheme), parameters
}

// fetchToken asks the registry's token service for leave to pull, and no more.
func (r *registry) fetchToken(ctx context.Context, who login, challenge map[string]string) error {
	request, err := tokenRequest(challenge["realm"], who, url.Values{
		"service": {challenge["service"]}, "scope": {"repository:" + r.ref.Repository + ":pull"},
	})
	if err != nil {
		return errors.New("the registry names no usable token service")
	}
	if err := r.mayVisit(request); err != nil {
		return err
	}
	response, err := r.do(ctx, request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return r.refusal(response)
	}
	defer response.Body.Close()
	var answer struct {
		Token       string
		AccessToken string `json:"access_token"`
	}
	data, err := readBounded(response.Body)
	if err != nil || json.Unmarshal(data, &answer) != nil || answer.Token+answer.AccessToken == "" {
		return hint.New("the registry's token service gave no token", "try again later")
	}
	r.authorization = "Bearer " + cmp.Or(answer.Token, answer.AccessToken)
	return nil
}

func tokenRequest(realm string, who login, form url.Values) (*http.Request, error) {
	if who.Username == tokenUser {
		form["grant_type"], form["refresh_token"], form["client_id"] = []string{"refresh_token"}, []string{who.Secret}, []string{"airlock"}
		request, err := http.NewRequest(http.MethodPost, realm, strings.NewReader(form.Encode()))
		if err == nil {
			request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			request.GetBody = nil // so that no redirect takes the secret along
		}
		return request, err
	}
	request, err := http.NewRequest(http.MethodGet, realm, nil)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&"+form.Encode(), "&")
	if who != (login{}) {
		request.SetBasicAuth(who.Username, who.Secret)
	}
	return request, nil
}

// savedLogin returns what `docker login` has stored for a registry.
func savedLogin(ctx context.Context, registry string) (login, error) {
	dir := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(os.Getenv("HOME"), ".docker"))
	path := filepath.Join(dir, "config.json")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || dir == ".docker" { // which would be the project's
		return login{}, nil
	}
	var saved struct {
		Auths map[string]struct {
			Auth                              []byte
			Username, Password, IdentityToken string
		}
		CredsStore  string
		CredHelpers map[string]string
	}
	data, err := textfile.Read(path, maxDocument)
	if err == nil && strings.TrimSpace(string(data)) != "" {
		err = json.Unmarshal(data, &saved)
	}
	if err != nil {
		return login{}, hint.Wrap(fmt.Errorf("cannot read the logins in %s: %w", path, err),
			"mend that file, or name another folder in DOCKER_CONFIG")
	}
	server := registry
	if registry == dockerHub {
		server = "https://index." + dockerHub + "/v1/"
	}
	if who := askHelper(ctx, cmp.Or(saved.CredHelpers[server], saved.CredHelpers[registry], saved.CredsStore), server); who.Secret != "" {
		return who, nil
	}
	for _, key := range []string{server, registry, "https://" + registry} {
		entry := saved.Auths[key]
		if entry.IdentityToken != "" {
			return login{tokenUser, entry.IdentityToken}, nil
		}
		name, password, _ := strings.Cut(string(entry.Auth), ":")
		if who := (login{cmp.Or(name, entry.Username), cmp.Or(password, entry.Password)}); who.Secret != "" {
			return who, nil
		}
	}
	return login{}, nil
}

// askHelper asks a Docker credential helper. It fails when it has no login, and
// a public image needs none.
func askHelper(ctx context.Context, name, server string) (who login) {
	if name == "" || strings.Contains(name, "/") {
		return who
	}
	ctx, cancel := context.WithTimeout(ctx, helperTime)
	defer cancel()
	helper := exec.CommandContext(ctx, "docker-credential-"+name, "get")
	helper.Stdin, helper.Dir = strings.NewReader(server), "/"
	if out, err := helper.Output(); err != nil || json.Unmarshal(out, &who) != nil {
		return login{}
	}
	return who
}
