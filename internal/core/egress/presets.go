package egress

import (
	"slices"
	"strings"
	"sync"
)

// The groups of presets. Each is a preset too.
const (
	codeHosts  = "code-hosts"
	registries = "registries"
	models     = "models"
)

// presets lists the hosts that are not flagged. A wildcard appears only where
// one operator runs every name below it: *.github.io and *.amazonaws.com would
// let anyone's server pass for a known one.
var presets = [...]struct{ name, group, hosts string }{
	{"github", codeHosts,
		"github.com api.github.com codeload.github.com ssh.github.com gist.github.com uploads.github.com " +
			"raw.githubusercontent.com objects.githubusercontent.com release-assets.githubusercontent.com " +
			"gist.githubusercontent.com media.githubusercontent.com github-cloud.githubusercontent.com"},
	{"gitlab", codeHosts, "gitlab.com altssh.gitlab.com"},
	{"bitbucket", codeHosts, "bitbucket.org api.bitbucket.org"},
	{"codeberg", codeHosts, "codeberg.org"},
	{"sourcehut", codeHosts, "git.sr.ht"},
	{"googlesource", codeHosts, "*.googlesource.com"},

	{"npm", registries, "registry.npmjs.org registry.npmjs.com registry.yarnpkg.com repo.yarnpkg.com nodejs.org " +
		"jsr.io npm.jsr.io npm.pkg.github.com"},
	{"pypi", registries, "pypi.org pypi.python.org files.pythonhosted.org"},
	{"go", registries, "proxy.golang.org sum.golang.org vuln.go.dev go.dev golang.org"},
	{"crates", registries, "crates.io index.crates.io static.crates.io static.rust-lang.org"},
	{"rubygems", registries, "rubygems.org index.rubygems.org api.rubygems.org"},
	{"maven", registries, "repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org " +
		"services.gradle.org"},
	{"nuget", registries, "api.nuget.org globalcdn.nuget.org"},
	{"packagist", registries, "packagist.org repo.packagist.org"},
	{"hex", registries, "hex.pm repo.hex.pm builds.hex.pm"},
	{"pub", registries, "pub.dev"},
	{"conda", registries, "conda.anaconda.org repo.anaconda.com"},
	{"debian", registries, "deb.debian.org security.debian.org"},
	{"ubuntu", registries, "archive.ubuntu.com *.archive.ubuntu.com security.ubuntu.com ports.ubuntu.com"},
	{"alpine", registries, "dl-cdn.alpinelinux.org"},
	{"containers", registries, "registry-1.docker.io auth.docker.io index.docker.io production.cloudflare.docker.com " +
		"ghcr.io pkg-containers.githubusercontent.com quay.io"},

	{"anthropic", models, "api.anthropic.com"},
	{"openai", models, "api.openai.com chatgpt.com"},
	{"gemini", models, "generativelanguage.googleapis.com"},
	{"mistral", models, "api.mistral.ai"},
	{"openrouter", models, "openrouter.ai"},
}

// Presets lists the names that stand for several hosts in [Policy.Allow].
func Presets() []string {
	names := []string{registries, codeHosts, models}
	for _, preset := range presets {
		names = append(names, preset.name)
	}
	return names
}

// presetPatterns returns nil if there is no such preset.
func presetPatterns(name string) patterns {
	var found patterns
	for _, preset := range presets {
		if preset.name != name && preset.group != name {
			continue
		}
		for host := range strings.FieldsSeq(preset.hosts) {
			found = append(found, pattern{name: strings.TrimPrefix(host, "*")})
		}
	}
	return found
}

var wellKnown = sync.OnceValue(func() patterns {
	return slices.Concat(presetPatterns(codeHosts), presetPatterns(registries), presetPatterns(models))
})
