package e2b

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/run"
)

// defaultTemplates are those that the SDKs ask for by themselves. They need no settings.
var defaultTemplates = []string{"base", "code-interpreter-v1"}

type createRequest struct {
	Template string            `json:"templateID"`
	Timeout  *int64            `json:"timeout"`
	CPUs     uint16            `json:"cpuCount"`
	MemoryMB uint32            `json:"memoryMB"`
	Metadata map[string]string `json:"metadata"`
	Env      map[string]string `json:"envVars"`
	Internet *bool             `json:"allow_internet_access"`
	Network  networkRules      `json:"network"`

	idempotencyKey string
}

type networkRules struct {
	Allow    []string `json:"allowOut,omitempty"`
	Deny     []string `json:"denyOut,omitempty"`
	Public   *bool    `json:"allowPublicTraffic,omitempty"`
	HostMask string   `json:"maskRequestHost,omitempty"`
}

// Any other option is refused if it is set, since a program would count on it.
var (
	createOptions = []string{
		"templateID", "timeout", "cpuCount", "memoryMB", "metadata", "envVars", "allow_internet_access", "network",
		"secure",          // every sandbox has a token
		"autoPauseMemory", // it only qualifies autoPause
	}
	networkOptions = []string{
		"allowOut", "denyOut", "allowPublicTraffic", "maskRequestHost",
		"exposeLocalhostPorts", // previews reach those anyway
	}
)

func parseCreate(r *http.Request) (q createRequest, err error) {
	var body json.RawMessage
	var options map[string]any
	if err := cmp.Or(readJSON(r, &body), decode(body, &q), decode(body, &options)); err != nil {
		return q, err
	}
	q.Template, q.idempotencyKey = cmp.Or(q.Template, defaultTemplates[0]), r.Header.Get("Idempotency-Key")
	network, _ := options["network"].(map[string]any)
	return q, cmp.Or(checkOptions(options, createOptions), checkOptions(network, networkOptions))
}

func checkOptions(options map[string]any, known []string) error {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !slices.Contains(known, name) && isSet(options[name]) {
			return hint.Wrap(invalid.errorf("Airlock does not support the option %.80q", name),
				"create the sandbox without it")
		}
	}
	return nil
}

// isSet tells an option that is in use from what the SDKs send for one that is not.
func isSet(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		enabled, isSwitch := value["enabled"].(bool)
		return enabled || !isSwitch && len(value) > 0
	case []any:
		return len(value) > 0
	}
	return value != nil && value != false
}

// lock returns [run.SandboxRequest.Allow]. In E2B all is open that is not denied,
// and what is allowed beats that.
func (q createRequest) lock() ([]string, error) {
	isAll := func(entry string) bool { return entry == "0.0.0.0/0" }
	switch rules := q.Network; {
	case slices.ContainsFunc(rules.Allow, isAll):
		return nil, nil
	case slices.ContainsFunc(rules.Deny, isAll), q.Internet != nil && !*q.Internet:
		return append([]string{}, rules.Allow...), nil
	case len(rules.Deny) > 0:
		return nil, hint.Wrap(invalid.errorf("Airlock cannot deny single addresses such as %.80q", rules.Deny[0]),
			"private ones are closed already; for more, deny 0.0.0.0/0 and list what is allowed")
	case len(rules.Allow) > 0:
		return nil, hint.Wrap(invalid.errorf("allowOut restricts nothing by itself"),
			"also deny 0.0.0.0/0; Airlock's settings alone can open a private address")
	}
	return nil, nil
}

// lifeOf reads a timeout in seconds.
func lifeOf(seconds *int64) (time.Duration, error) {
	if seconds == nil {
		return defaultLife, nil
	}
	if *seconds < 0 || *seconds > int64(maxLife.Seconds()) {
		return 0, hint.Wrap(invalid.errorf("a timeout of %d seconds is not between 0 and %s", *seconds, maxLife),
			"set the timeout again before it runs out")
	}
	return time.Duration(*seconds) * time.Second, nil
}

func (s *server) create(w http.ResponseWriter, r *http.Request) error {
	q, err := parseCreate(r)
	if err != nil {
		return err
	}
	var b any
	if q.idempotencyKey == "" {
		b, err = s.open(r.Context(), q)
	} else { // a client that gave up asks again
		b, err, _ = s.creating.Do(q.idempotencyKey, func() (any, error) { return s.openOnce(q) })
	}
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusCreated, s.access(b.(*box)))
}

func (s *server) openOnce(q createRequest) (*box, error) {
	for _, b := range s.all() {
		if b.asked.idempotencyKey == q.idempotencyKey {
			return b, nil
		}
	}
	return s.open(s.life, q)
}

func (s *server) open(ctx context.Context, q createRequest) (*box, error) {
	life, lifeErr := lifeOf(q.Timeout)
	allow, err := q.lock()
	if err := cmp.Or(lifeErr, err); err != nil {
		return nil, err
	}
	if err := s.reserve(); err != nil {
		return nil, err
	}
	opened, err := run.OpenSandbox(ctx, s.Ledger, run.SandboxRequest{
		Template: q.Template, Optional: slices.Contains(defaultTemplates, q.Template), Flags: s.Flags, Env: q.Env,
		Limits: sandbox.Limits{CPUs: float64(q.CPUs), Memory: sandbox.Size(q.MemoryMB) * sandbox.MiB}, Allow: allow,
	})
	if err != nil {
		s.release("")
		return nil, asOwnFault(err)
	}
	b := &box{
		Sandbox: opened, id: opened.ID + strings.ToLower(rand.Text()), token: rand.Text(), asked: q,
		started: time.Now(), processes: map[int]*process{}, pollers: map[string]*poller{},
	}
	if q.Network.Public != nil && !*q.Network.Public {
		b.trafficToken = rand.Text()
	}
	b.previews, b.contexts = newPreviews(b), []*codeContext{newContext(run.SandboxHome)}
	s.keep(b, life)
	return b, nil
}
