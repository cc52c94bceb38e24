package model

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/airlock/airlock/internal/base/hint"
)

// ErrNotConfigured means that the environment names no model. A command that can
// work without one goes on; any other error from [FromEnv] is a mistake to report.
var ErrNotConfigured = hint.New("no model is configured",
	"set AIRLOCK_MODEL_URL, AIRLOCK_MODEL and AIRLOCK_MODEL_KEY for OpenAI, Anthropic or a compatible server, "+
		"or GOOGLE_API_KEY for Gemini")

const (
	geminiURL = "https://generativelanguage.googleapis.com/v1beta/openai"
	// geminiModel is an alias, which outlives the model that it points to.
	geminiModel = "gemini-flash-latest"
)

// A Config names a model.
type Config struct {
	URL     string        // the base, up to and including /v1
	Model   string        // may be empty for a server that has only one
	Key     string        // may be empty for a server that wants none
	API     string        // "chat", "responses" or "messages"; empty goes by the URL
	Window  int           // in tokens; 0 leaves it to be learnt
	Timeout time.Duration // for the server's silence; 0 means five minutes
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
	if text := get("AIRLOCK_MODEL_WINDOW"); text != "" {
		tokens, err := strconv.ParseInt(text, 10, 32)
		if config.Window = int(tokens); err != nil || tokens < minWindow {
			return nil, hint.Wrap(fmt.Errorf("AIRLOCK_MODEL_WINDOW is %q, which is no number from %d up", text,
				minWindow),
				"give it in tokens, such as 32768")
		}
	}
	config.API = strings.ToLower(get("AIRLOCK_MODEL_API"))
	return New(config)
}

// endpoint returns the server's base address, and the protocol to begin with.
func (c Config) endpoint() (*url.URL, *protocol, error) {
	u, err := c.checkedURL()
	if err != nil {
		return nil, nil, err
	}
	u.Path = strings.TrimRight(u.Path, "/")
	var named, routed, hosted *protocol
	for _, p := range protocols() {
		// People often paste the whole address of the route.
		if base, ok := strings.CutSuffix(u.Path, p.path); ok && routed == nil {
			u.Path, routed = base, p
		}
		if strings.EqualFold(u.Hostname(), p.host) {
			hosted = p
		}
		if c.API == p.name {
			named = p
		}
	}
	if c.API != "" && named == nil {
		return nil, nil, hint.Wrap(fmt.Errorf("AIRLOCK_MODEL_API is %q, which names no protocol", c.API),
			"write chat, responses or messages, or leave it out")
	}
	if hosted != nil && u.Path == "" { // as Anthropic's own libraries take it
		u.Path = "/v1"
	}
	return u, cmp.Or(named, routed, hosted, &chatCompletions), nil
}

// checkedURL's errors quote neither the key nor the URL, which may hold one.
func (c Config) checkedURL() (*url.URL, error) {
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
	private := []string{
		"", ".localhost", ".local", ".internal", ".lan", ".home", ".corp", ".arpa", ".svc", ".test", ".invalid",
	}
	return !slices.Contains(private, ending)
}
