package sensitive

import (
	"net/netip"
	"slices"
	"strings"
)

// A Host is the name or address in a URL, in lower case. It is empty if unknown.
type Host string

// HostOf returns the host of a URL, of user@host:path or of a bare name.
func HostOf(address string) Host {
	_, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		rest = address
	}
	if end := strings.IndexAny(rest, "/?# \n"); end >= 0 {
		rest = rest[:end]
	}
	rest = rest[strings.LastIndexByte(rest, '@')+1:]
	if inside, ok := strings.CutPrefix(rest, "["); ok {
		rest, _, _ = strings.Cut(inside, "]")
	} else {
		rest, _, _ = strings.Cut(rest, ":")
	}
	// Of a name with a gap, such as one that carries data, the end is still known.
	if gap := strings.LastIndex(rest, Unknown); gap >= 0 {
		rest = strings.TrimPrefix(rest[gap+len(Unknown):], ".")
	}
	const longest = 253
	if strings.Trim(rest, ".") == "" {
		return "" // a relative path
	}
	if len(rest) > longest || !hasScheme && !strings.Contains(rest, ".") && rest != "localhost" {
		return ""
	}
	return Host(strings.ToLower(rest))
}

// IsLocal reports whether the host is this machine.
func (h Host) IsLocal() bool {
	address, err := netip.ParseAddr(string(h))
	return h == "localhost" || err == nil && (address.IsLoopback() || address.IsUnspecified())
}

// IsThrowaway reports whether anyone can have the host in a minute and without
// a name: a bare address, a paste site, a request catcher or a tunnel.
func (h Host) IsThrowaway() bool {
	if _, err := netip.ParseAddr(string(h)); err == nil {
		return !h.IsLocal()
	}
	return h.BelongsTo("pastebin paste hastebin rentry glot transfer 0x0 webhook requestbin pipedream ngrok " +
		"ngrok-free trycloudflare oast oastify interact burpcollaborator dnslog bit tinyurl")
}

// BelongsTo reports whether the host's registered name, such as "github" in
// api.github.com, is among the space-separated domains. Names under .invalid
// count as if they lacked that ending, so that fixtures can stand in for real hosts.
func (h Host) BelongsTo(domains string) bool {
	labels := strings.Split(string(h), ".")
	if n := len(labels); n > 2 && labels[n-1] == "invalid" && slices.Contains([]string{"com", "org", "net", "io"},
		labels[n-2]) {
		labels = labels[:n-1]
	}
	return len(labels) >= 2 && slices.Contains(strings.Fields(domains), labels[len(labels)-2])
}

// IsService is [Host.BelongsTo] where it excuses something: the name must have a
// usual ending, and not be one under which a cloud rents out hosts.
func (h Host) IsService(domains string) bool {
	name := strings.TrimSuffix(string(h), ".invalid")
	ending := name[strings.LastIndexByte(name, '.')+1:]
	return h.BelongsTo(domains) && slices.Contains([]string{"com", "org", "io", "co"}, ending) &&
		!h.BelongsTo("amazonaws azure googleapis") && !strings.HasSuffix(name, "github.io") &&
		!strings.HasSuffix(name, "gitlab.io")
}

// Shares reports whether a word of a variable's name is part of the host's, as
// with WEATHER_API_KEY and api.openweathermap.org.
func (h Host) Shares(variable string) bool {
	for word := range strings.SplitSeq(strings.ToLower(variable), "_") {
		generic := slices.Contains([]string{"api", "key", "token", "secret", "access", "auth", "app"}, word)
		if len(word) > 2 && !generic && strings.Contains(string(h), word) {
			return true
		}
	}
	return false
}

// IsMetadataSecret reports whether a URL asks a cloud's metadata service for credentials.
func IsMetadataSecret(url string) bool {
	return strings.Contains(url, "/meta-data/iam/security-credentials") ||
		strings.Contains(url, "/metadata/identity/oauth2/token") ||
		strings.Contains(url, "/computeMetadata/") && strings.Contains(url, "/token")
}

// installers are where the makers of common tools keep their install scripts.
// Each ends where nobody else can put a file.
const installers = "astral.sh/ sh.rustup.rs/ get.docker.com/ bun.sh/ bun.com/ deno.land/install.sh/ get.pnpm.io/ " +
	"install.python-poetry.org/ " +
	"deb.nodesource.com/ ollama.com/install.sh/ claude.ai/install.sh/ chatgpt.com/codex/install.sh/ " +
	"aka.ms/InstallAzureCLIDeb/ sdk.cloud.google.com/ " +
	"raw.githubusercontent.com/Homebrew/install/HEAD/ raw.githubusercontent.com/helm/helm/main/ " +
	"chromium.googlesource.com/chromium/src.git/+/main/tools/"

// IsKnownInstaller reports whether a URL is the official installer of a common tool.
func IsKnownInstaller(url string) bool {
	rest, secure := strings.CutPrefix(url, "https://")
	return secure && !strings.Contains(rest, "..") && !strings.ContainsAny(rest, "%"+Unknown) &&
		slices.ContainsFunc(strings.Fields(installers), func(place string) bool {
			return strings.HasPrefix(rest+"/", place)
		})
}
