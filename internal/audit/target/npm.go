package target

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// packument is the part of a registry's answer that is needed here.
type packument struct {
	Tags     map[string]string `json:"dist-tags"`
	Versions map[string]struct {
		Dist struct{ Tarball, Integrity, Shasum string }
	}
}

// fetchPackage gets a package's tarball without npm, so that no script can run.
func (t *Target) fetchPackage(ctx context.Context, spec string) error {
	name, wanted := spec, "latest"
	if at := strings.LastIndexByte(spec, '@'); at > 0 {
		name, wanted = spec[:at], spec[at+1:]
	}
	if !isPackageName(name) {
		return hint.Wrap(fmt.Errorf("%q is not the name of an npm package", name),
			"write npm:NAME, npm:@SCOPE/NAME or npm:NAME@VERSION")
	}
	settings := userNpmrc()
	registry := settings.registry(name)
	get := func(address, accept string, limit int64) ([]byte, error) {
		header := http.Header{"Accept": {accept}}
		if login := settings.authorization(address, registry); login != "" {
			header.Set("Authorization", login)
		}
		return download(ctx, address, header, limit)
	}
	data, err := get(registry+strings.Replace(name, "/", "%2f", 1),
		"application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8", maxMetadata)
	if errors.Is(err, errNotFound) {
		return hint.Wrap(err, "check the name with: npm view %s", name)
	}
	if err != nil {
		return err
	}
	var known packument
	if err := json.Unmarshal(data, &known); err != nil {
		return hint.Wrap(fmt.Errorf("the registry's answer is not a package's: %w", err),
			"check the registry with: npm config get registry")
	}
	t.Resolved = cmp.Or(known.Tags[wanted], wanted)
	version, ok := known.Versions[t.Resolved]
	if !ok {
		return hint.Wrap(fmt.Errorf("the registry has no version or tag %q, and ranges are not supported", wanted),
			"list them with: npm view %s versions", name)
	}
	if data, err = get(version.Dist.Tarball, "*/*", maxDownload); err != nil {
		return err
	}
	if !matches(data, version.Dist.Integrity, version.Dist.Shasum) {
		return hint.New("the tarball does not have the digest that the registry gives for it",
			"try again, and do not install it if this stays so")
	}
	err = t.place("package.tgz", data, 0o644)
	t.Kind = "npm"
	return err
}

// matches checks SHA-512, or for packages too old to have one, SHA-1.
func matches(data []byte, integrity, shasum string) bool {
	if strings.Contains(integrity, "sha512-") {
		sum := sha512.Sum512(data)
		return slices.Contains(strings.Fields(integrity), "sha512-"+base64.StdEncoding.EncodeToString(sum[:]))
	}
	sum := sha1.Sum(data)
	return shasum == hex.EncodeToString(sum[:])
}

func isPackageName(name string) bool {
	parts := strings.Split(name, "/")
	scope, scoped := strings.CutPrefix(parts[0], "@")
	if parts[0] = scope; len(parts) > 2 || scoped != (len(parts) == 2) {
		return false
	}
	return !slices.ContainsFunc(parts, func(part string) bool {
		return part == "" || part[0] == '.' ||
			strings.Trim(strings.ToLower(part), "abcdefghijklmnopqrstuvwxyz0123456789-._~") != ""
	})
}
