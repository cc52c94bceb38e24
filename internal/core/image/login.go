package image

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/credentials"
	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

// savedLogin returns what `docker login` has stored for a registry.
//
// [authn.DefaultKeychain] would take a file with a byte order mark for a broken
// one, and would let a credential helper that is missing stop a public pull.
func savedLogin(registry string) (authn.Authenticator, error) {
	dir := cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(os.Getenv("HOME"), ".docker"))
	if dir == ".docker" { // which would be the project's
		return authn.Anonymous, nil
	}
	path := filepath.Join(dir, config.ConfigFileName)
	data, readErr := textfile.Read(path, maxDocument)
	if errors.Is(readErr, fs.ErrNotExist) {
		return authn.Anonymous, nil
	}
	saved, err := config.LoadFromReader(bytes.NewReader(data))
	if err = cmp.Or(readErr, err); err != nil {
		return authn.Anonymous, hint.Wrap(fmt.Errorf("cannot read the logins in %s: %w", path, err),
			"mend that file, or name another folder in DOCKER_CONFIG")
	}
	if registry == dockerHub {
		registry = authn.DefaultAuthKey
	}
	who, err := saved.GetAuthConfig(registry)
	if err != nil || who.Password+who.IdentityToken == "" {
		who, _ = credentials.NewFileStore(saved).Get(registry) // which only looks in a map
	}
	return authn.FromConfig(authn.AuthConfig{
		Username: who.Username, Password: who.Password, IdentityToken: who.IdentityToken,
	}), nil
}
