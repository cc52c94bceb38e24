package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/grant"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/share"
)

// The values of --net, and what a public network is called once it is locked.
const (
	netPublic = "public"
	netNone   = "none"
	netLocked = "locked"
)

// What to do about files that look like secrets.
const (
	secretsMask    = "mask"
	secretsWarn    = "warn"
	secretsExclude = "exclude"
	secretsKeep    = "keep"
)

// runSettings is the [run] section of the user's settings.
type runSettings struct {
	Net     string   `toml:"net"`
	Env     []string `toml:"env"`
	Mounts  []string `toml:"mounts"`
	Reads   bool     `toml:"reads"`
	Secrets string   `toml:"secrets"`
	Exclude []string `toml:"exclude"`
	Share   *bool    `toml:"share"`
	Install *bool    `toml:"install"`
}

// walls is what one session gets, from flags, the user's settings, the
// defaults and the project's own settings together.
type walls struct {
	tier    sandbox.Tier
	limits  sandbox.Limits
	offline bool
	// projectOffline says that the project's own settings ask for that.
	projectOffline bool
	policy         egress.Policy
	env            []string // NAME or NAME=VALUE
	mounts         []string
	reads          bool
	secrets        string // empty masks them if anything can leave
	exclude        exclusions
	install        bool
	share          bool // a large project's runs stand on one base
}

// CheckSettings reports a fault in the settings that every run reads.
func CheckSettings() error {
	_, err := userWalls(Options{})
	return cmp.Or(err, grant.CheckSettings(), settings.Section("template", new(map[string]template)))
}

// userWalls returns the walls that the user asked for.
func userWalls(o Options) (*walls, error) {
	var saved runSettings
	if err := settings.Section("run", &saved); err != nil {
		return nil, err
	}
	var exclude exclusions
	if err := cmp.Or(checkWords(saved.Net, saved.Secrets), exclude.add(".", saved.Exclude)); err != nil {
		return nil, fmt.Errorf("in [run] of %s: %w", settings.Path(), err)
	}
	if err := checkWords(o.Net, o.Secrets); err != nil {
		return nil, err
	}
	if o.Net == netNone && len(o.Allow) > 0 {
		return nil, hint.New("--net none leaves no network for --allow to lock",
			"--allow alone shuts out every other host")
	}
	tier, limits, err := o.Sandbox.Resolve()
	if err != nil {
		return nil, err
	}
	policy, err := egress.LoadPolicy()
	if err != nil {
		return nil, err
	}
	policy.Allow, policy.HostPorts = slices.Concat(policy.Allow, o.Allow), slices.Concat(policy.HostPorts, o.HostPorts)
	if err := policy.Check(); err != nil {
		return nil, err
	}
	w := &walls{
		tier: tier, limits: limits.Or(defaultLimits()), policy: policy,
		offline: cmp.Or(o.Net, saved.Net) == netNone && len(o.Allow) == 0,
		env:     slices.Concat(saved.Env, o.Env),
		mounts:  slices.Concat(saved.Mounts, o.Mounts),
		reads:   o.Reads || saved.Reads,
		secrets: cmp.Or(o.Secrets, saved.Secrets),
		exclude: exclude,
		share:   saved.Share == nil || *saved.Share,
		install: saved.Install == nil || *saved.Install,
	}
	if w.offline { // only a port that is named beside --net none stays open
		w.policy.HostPorts = o.HostPorts
	}
	return w, share.CheckEnv(w.env)
}

func checkWords(net, secrets string) error {
	if !slices.Contains([]string{"", netPublic, netNone}, net) {
		return hint.Wrap(fmt.Errorf("the network cannot be %q", net),
			"use public or none; --allow HOST locks it to some hosts")
	}
	if !slices.Contains([]string{"", secretsMask, secretsWarn, secretsExclude, secretsKeep}, secrets) {
		return hint.Wrap(fmt.Errorf("secrets cannot be %q", secrets), "use mask, exclude, warn or keep")
	}
	return nil
}

// network names what the sandbox can reach, beside its model's provider.
func (w *walls) network() string {
	switch {
	case w.offline:
		return netNone
	case len(w.policy.Allow) > 0 || w.policy.Within != nil:
		return netLocked
	}
	return netPublic
}
