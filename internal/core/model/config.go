package model

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/airlock/airlock/internal/base/hint"
)

// ErrNotConfigured means that the environment names no model. A door that can
// work without one goes on; any other error from [FromEnv] is a mistake to report.
var ErrNotConfigured = hint.New("no model is configured",
	"set AIRLOCK_MODEL_URL, AIRLOCK_MODEL and AIRLOCK_MODEL_KEY for any OpenAI-compatible endpoint, or GOOGLE_API_KEY for Gemini")

const (
	geminiURL = "https://generativelanguage.googleapis.com/v1beta/openai"
	// geminiModel is an alias, which outlives the model that it points to.
	geminiModel = "gemini-flash-latest"

	chatPath = "/chat/completions"
)

// A Config names a model.
type Config struct {
	URL     string        // the base, up to and including /v1
	Model   string        // may be empty for a server that has only one
	Key     string        // may be empty for a server that wants none
	Timeout time.Duration // for each attempt; 0 means two minutes
}

// FromEnv returns a client for the model that the environment names. Pass
// [os.Getenv]. GOOGLE_API_KEY is only ever sent to Google.
func FromEnv(getenv func(string) string) (*Client, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	config := Config{URL: get("AIRLOCK_MODEL_URL"), Model: get("AIRLOCK_MODEL"), Key: get("AIRLOCK_MODEL_KEY")}
	switch google := get("GOOGLE_API_KEY"); {
	case config.URL != "":
	case config.Key == "" && google != "":
		config = Config{URL: geminiURL, Model: cmp.Or(config.Model, geminiModel), Key: google}
	case config.Key == "" && config.Model == "":
		return nil, ErrNotConfigured
	default:
		return nil, hint.New("a model or its key is set, but not where to find it",
			"set AIRLOCK_MODEL_URL, up to and including /v1")
	}
	if text := get("AIRLOCK_MODEL_TIMEOUT"); text != "" {
		var err error
		if config.Timeout, err = time.ParseDuration(text); err != nil || config.Timeout <= 0 {
			return nil, hint.Wrap(fmt.Errorf("AIRLOCK_MODEL_TIMEOUT is %q, which is not a length of time", text),
				"write it like 90s or 5m")
		}
	}
	return New(config)
}

// endpoint checks the configuration, and returns where chat requests go. Its
// errors quote neither the key nor the URL, which may hold one.
func (c Config) endpoint() (*url.URL, error) {
	u, err := url.Parse(c.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, hint.New("the model's URL is not an http or https address",
			"set AIRLOCK_MODEL_URL like http://localhost:11434/v1")
	}
	if strings.ContainsFunc(c.Key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return nil, hint.New("the model's key has a space, a line break or a character that is not ASCII",
			"set AIRLOCK_MODEL_KEY to the key alone")
	}
	if u.Scheme == "http" && c.Key != "" && isOnInternet(u.Hostname()) {
		return nil, hint.New("the model's URL would send the key and your code across the internet unencrypted",
			"start AIRLOCK_MODEL_URL with https://; for a server on your own network, give its private address")
	}
	// People often paste the whole address of the route.
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), chatPath) + chatPath
	return u, nil
}

// isOnInternet reports whether a host is neither a private address nor a name
// that only a private network can resolve.
func isOnInternet(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		shared := netip.MustParsePrefix("100.64.0.0/10") // Tailscale and other overlays
		return address.IsGlobalUnicast() && !address.IsPrivate() && !shared.Contains(address)
	}
	ending := path.Ext(strings.ToLower(strings.TrimSuffix(host, ".")))
	private := []string{"", ".localhost", ".local", ".internal", ".lan", ".home", ".corp", ".arpa", ".svc", ".test", ".invalid"}
	return !slices.Contains(private, ending)
}
