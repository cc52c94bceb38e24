package agent

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	stored "github.com/airlock/airlock/internal/core/credential"
)

// A renewer keeps a login usable. It has the agent's own program renew it on the
// host, so that the agent's file stays the only place with a refresh token.
type renewer struct {
	profile Profile
	host    host
	login   Login

	mu    sync.Mutex // held over a renewal, for which other requests wait
	tried time.Time
}

func (r *renewer) headers() (http.Header, error) {
	c, err := r.credential()
	if err != nil {
		return nil, hint.Wrap(err, "%s", r.profile.loginHint())
	}
	return r.login.headers(c), nil
}

// credential reads the login afresh, so that one renewed on the host works at once.
func (r *renewer) credential() (credential, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	name := r.profile.Name
	c, err := r.login.read(r.host)
	var failure error
	for try := 0; try < renewTries && err == nil && r.login.Renew != nil && c.expiresWithin(renewMargin); try++ {
		pause := renewPause - time.Since(r.tried)
		if pause > 0 && !c.expiresWithin(0) {
			break // it will still do for this request
		}
		time.Sleep(pause)
		failure, r.tried = r.renew(), time.Now()
		c, err = r.login.read(r.host)
	}
	switch {
	case err != nil:
		return c, fmt.Errorf("cannot read the login for %s: %w", name, err)
	case c.token == "":
		return c, fmt.Errorf("the login for %s has expired or is gone from this machine", name)
	case !c.expiresWithin(0):
		return c, nil
	}
	err = fmt.Errorf("the login for %s expired at %s", name, c.expires.Local().Format("2006-01-02 15:04"))
	if failure != nil {
		return c, fmt.Errorf("%w, and renewing it failed: %w", err, failure)
	} else if r.login.Renew != nil {
		return c, fmt.Errorf("%w, and %s could not renew it", err, name)
	}
	return c, err
}

func (r *renewer) renew() error {
	// With a key in its environment, the agent would not look at the login.
	env := slices.DeleteFunc(slices.Clone(r.host.Environ), func(entry string) bool {
		return slices.ContainsFunc(r.profile.Logins,
			func(l Login) bool { return strings.HasPrefix(entry, l.Variable+"=") })
	})
	return stored.Environ(env).Run(slices.Concat(r.profile.Command, r.login.Renew)...)
}

// helperKey returns a function that yields what a shell command prints.
func helperKey(command string, env stored.Environ) func() (string, error) {
	source := stored.Cached(env.Shell(command))
	return func() (string, error) {
		secret, err := source()
		if err != nil {
			return "", fmt.Errorf("apiKeyHelper failed: %w", err)
		}
		return secret.Token, nil
	}
}
