// Package witness sends a ledger's checkpoints to independent witnesses, by the
// protocol of c2sp.org/tlog-witness, and keeps their cosignatures.
//
// A signature does not stop the holder of the key from rewriting history and
// signing again. A witness does: it cosigns a checkpoint only with a proof that
// it extends the last one that it cosigned.
//
// No action waits for a witness. A long-lived program runs [Follow]; a short one
// leaves the work to a background process, which [SyncInBackground] starts when there is news.
package witness

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/core/ledger"
)

// ErrNone is the error for asking of witnesses when the settings name none.
var ErrNone = hint.New("the settings name no witnesses",
	"add a [[ledger.witness]] table with url and key; see airlock witness --help")

// Settings are the [ledger] section of the user's settings.
type Settings struct {
	Quorum    int       `toml:"quorum"` // 0 means more than half
	Witnesses []Address `toml:"witness"`
}

// An Address says where a witness is, and how to know its cosignature.
type Address struct {
	URL string `toml:"url"` // the prefix of its routes
	Key string `toml:"key"` // its verifier key
}

// A Group is the witnesses of a ledger, and how many of them make a quorum.
type Group struct {
	Policy  ledger.Policy
	members []member
}

type member struct {
	ledger.Witness
	url *url.URL
}

// Load returns the group that the user's settings name, or [ErrNone].
func Load() (Group, error) {
	var section Settings
	if err := settings.Section("ledger", &section); err != nil {
		return Group{}, err
	}
	group, err := section.Group()
	if err != nil && !errors.Is(err, ErrNone) {
		return Group{}, fmt.Errorf("%s: [ledger]: %w", settings.Path(), err)
	}
	return group, err
}

// Group checks the settings.
func (s Settings) Group() (Group, error) {
	if len(s.Witnesses) == 0 && s.Quorum == 0 {
		return Group{}, ErrNone
	}
	keys := make([]string, len(s.Witnesses))
	for i, address := range s.Witnesses {
		keys[i] = strings.TrimSpace(address.Key)
	}
	policy, err := ledger.NewPolicy(keys, s.Quorum)
	if err != nil {
		return Group{}, err
	}
	group := Group{Policy: policy}
	for i, w := range policy.Witnesses() {
		prefix, err := url.Parse(strings.TrimSpace(s.Witnesses[i].URL))
		if err != nil || prefix.Host == "" || prefix.Scheme != "http" && prefix.Scheme != "https" {
			return Group{}, fmt.Errorf("the witness %q needs a url that starts with https:// or http://", w.Name())
		}
		group.members = append(group.members, member{w, prefix})
	}
	return group, nil
}
