package e2b

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A description is what a listing says of a sandbox.
type description struct {
	ID       string            `json:"sandboxID"`
	Template string            `json:"templateID"`
	Client   string            `json:"clientID"`
	Version  string            `json:"envdVersion"`
	State    string            `json:"state"`
	Started  time.Time         `json:"startedAt"`
	Ends     time.Time         `json:"endAt"`
	CPUs     int               `json:"cpuCount"`
	MemoryMB int64             `json:"memoryMB"`
	DiskMB   int64             `json:"diskSizeMB"`
	Metadata map[string]string `json:"metadata,omitempty"`
	// These are about paused sandboxes, and must be there all the same.
	Retention *int       `json:"pausedRetentionSeconds"`
	Expires   *time.Time `json:"expiresAt"`
}

func (b *box) description() description {
	return description{
		ID: b.id, Template: b.asked.Template, Client: "airlock", Version: daemonVersion, State: "running",
		Started: b.started.UTC(), Ends: b.endsAt().UTC(), CPUs: cmp.Or(int(math.Ceil(b.Limits.CPUs)), runtime.NumCPU()),
		MemoryMB: int64(b.Limits.Memory / sandbox.MiB), DiskMB: int64(b.Limits.Disk / sandbox.MiB),
		Metadata: b.asked.Metadata,
	}
}

// access is a description with what it takes to use the sandbox.
type access struct {
	description
	// Without a domain, the SDKs would send previews to E2B's.
	Domain       string       `json:"domain"`
	Token        string       `json:"envdAccessToken"`
	TrafficToken string       `json:"trafficAccessToken,omitempty"`
	Internet     *bool        `json:"allowInternetAccess,omitempty"`
	Network      networkRules `json:"network"`
}

func (s *server) access(b *box) access {
	return access{b.description(), s.domain, b.token, b.trafficToken, b.asked.Internet, b.asked.Network}
}

func (s *server) describe(b *box, w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, s.access(b))
}

func kill(b *box, w http.ResponseWriter, _ *http.Request) error {
	b.end()
	<-b.released
	if err := b.Err(); err != nil {
		return asOwnFault(err)
	}
	return noContent(w)
}

func (s *server) connect(b *box, w http.ResponseWriter, r *http.Request) error {
	var q struct {
		Timeout            *int64
		MemoryMB, CPUCount int
	}
	if err := readJSON(r, &q); err != nil {
		return err
	}
	if q.MemoryMB != 0 || q.CPUCount != 0 {
		return hint.Wrap(invalid.errorf("Airlock cannot resize a sandbox"), "give its size when you create it")
	}
	life, err := lifeOf(q.Timeout)
	if err != nil {
		return err
	}
	b.expireIn(life, true)
	return s.describe(b, w, r)
}

func setTimeout(b *box, w http.ResponseWriter, r *http.Request) error {
	var q struct{ Timeout *int64 }
	if err := readJSON(r, &q); err != nil {
		return err
	}
	life, err := lifeOf(q.Timeout)
	if err != nil {
		return err
	}
	b.expireIn(life, false)
	return noContent(w)
}

// position orders sandboxes by their start. It is also the token for the page after one.
func (b *box) position() string { return fmt.Sprintf("%020d%s", b.started.UnixNano(), b.ID) }

func (s *server) list(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	matches, err := filterOf(query)
	if err != nil {
		return err
	}
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(maxPage)))
	if err != nil || limit < 1 || limit > maxPage {
		return invalid.errorf("the limit %.20q is not a number from 1 to %d", query.Get("limit"), maxPage)
	}
	direction, after := -1, query.Get("nextToken")
	if query.Get("order") == "asc" {
		direction = 1
	}
	boxes := slices.DeleteFunc(s.all(), func(b *box) bool {
		return !matches(b) || after != "" && direction*strings.Compare(b.position(), after) <= 0
	})
	slices.SortFunc(boxes, func(a, b *box) int { return direction * strings.Compare(a.position(), b.position()) })
	if len(boxes) > limit && strings.HasPrefix(r.URL.Path, "/v2/") { // the first version has no pages
		boxes = boxes[:limit]
		w.Header().Set("X-Next-Token", boxes[limit-1].position())
	}
	page := []description{}
	for _, b := range boxes {
		page = append(page, b.description())
	}
	return writeJSON(w, http.StatusOK, page)
}

// parseMetadata reads a query in which the SDKs have escaped each name and value once more.
func parseMetadata(query string) (map[string]string, error) {
	escaped, err := url.ParseQuery(query)
	metadata := map[string]string{}
	for key := range escaped {
		name, nameErr := url.PathUnescape(key)
		value, valueErr := url.PathUnescape(escaped.Get(key))
		metadata[name], err = value, cmp.Or(err, nameErr, valueErr)
	}
	return metadata, err
}

func filterOf(query url.Values) (func(*box) bool, error) {
	metadata, err := parseMetadata(query.Get("metadata"))
	if err != nil {
		return nil, invalid.errorf("cannot read the metadata to look for: %w", err)
	}
	var since time.Time
	if query.Has("startedAfter") {
		if since, err = time.Parse(time.RFC3339, query.Get("startedAfter")); err != nil {
			return nil, invalid.errorf("cannot read startedAfter: %w", err)
		}
	}
	template := query.Get("template")
	running := !query.Has("state") || strings.Contains(strings.Join(query["state"], ","), "running")
	return func(b *box) bool {
		for name, wanted := range metadata {
			if value, has := b.asked.Metadata[name]; !has || value != wanted {
				return false
			}
		}
		return running && !b.started.Before(since) && (template == "" || template == b.asked.Template)
	}, nil
}
