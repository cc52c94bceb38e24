package run

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/core/timeline"
)

// recordVersion is the format of run.json; see docs/formats/runs.md.
const recordVersion = 2

// A Record is what is stored about a run.
type Record struct {
	Version int       `json:"version"`
	ID      string    `json:"id"`
	Name    string    `json:"name,omitempty"`
	Created time.Time `json:"created"`
	// Kind is set for an [Job], and names its command.
	Kind string `json:"kind,omitempty"`
	// ForkOf is the id of the run that this one was forked from.
	ForkOf string `json:"fork_of,omitempty"`
	// Project is the folder that was copied, and Dir the folder in it where the
	// run was started.
	Project string `json:"project"`
	Dir     string `json:"dir"`
	// Argv is the command as the user gave it.
	Argv []string `json:"argv"`
	// Agent names the profile that Argv selected, if any.
	Agent   string  `json:"agent,omitempty"`
	Options Options `json:"options"`
	// Sessions has one entry for the start and one for each resume.
	Sessions []Session `json:"sessions"`
}

// Options are the walls that a user asked for. A resume keeps them.
type Options struct {
	Sandbox tiers.Choice `json:"sandbox"`
	// Net is "public" or "none"; empty leaves it to the settings.
	Net string `json:"net,omitempty"`
	// Allow locks the run to these hosts.
	Allow []string `json:"allow,omitempty"`
	// HostPorts are single ports of the host or its network that the sandbox may reach.
	HostPorts []string `json:"host_ports,omitempty"`
	// Grants name the credentials that are lent to the run, and ApprovalTime is how
	// long a request that they hold waits for the user.
	Grants       []string      `json:"grants,omitempty"`
	ApprovalTime time.Duration `json:"approval_time_ns,omitempty"`
	// Env holds NAME, for the host's value, or NAME=VALUE.
	Env []string `json:"env,omitempty"`
	// Withheld names the variables whose given values looked too secret to store.
	Withheld []string `json:"withheld,omitempty"`
	// Mounts are host paths, shown read-only at the same place.
	Mounts []string `json:"mounts,omitempty"`
	// Also lists more projects, which are copied and reviewed like the first.
	Also []string `json:"also,omitempty"`
	// Reads adds reads to the timeline.
	Reads bool `json:"reads,omitempty"`
	// Secrets says what to do about files that look like secrets: "mask",
	// "exclude", "warn" or "keep". Empty leaves it to the settings.
	Secrets string `json:"secrets,omitempty"`
}

// A Session is one sandbox's time on a run's copy.
type Session struct {
	Started time.Time `json:"started"`
	// Ended is zero while the session lasts, and for ever if Airlock was killed.
	Ended   time.Time       `json:"ended,omitzero"`
	Argv    []string        `json:"argv"`
	Tier    string          `json:"tier"`
	Network string          `json:"network"` // "public", "locked" or "none"
	Limits  sandbox.Limits  `json:"limits"`
	Result  *sandbox.Result `json:"result,omitempty"`
	Totals  timeline.Totals `json:"timeline,omitzero"`
	// Changes sums up the copy as the session left it.
	Changes *Changes `json:"changes,omitempty"`
	// Error says why the sandbox itself failed.
	Error string `json:"error,omitempty"`
	// Receipts holds the ledger's indexes for the session's start and end.
	Receipts []int64 `json:"receipts,omitempty"`
}

// Last returns the newest session, or a zero one.
func (r *Record) Last() Session {
	if len(r.Sessions) == 0 {
		return Session{}
	}
	return r.Sessions[len(r.Sessions)-1]
}

// Started returns when the run was last started or resumed.
func (r *Record) Started() time.Time {
	if len(r.Sessions) == 0 {
		return r.Created
	}
	return r.Last().Started
}

// Ref returns the shortest way for a person to name the run.
func (r *Record) Ref() string {
	if r.Name != "" {
		return r.Name
	}
	return r.ID
}

// save replaces the stored record. It does not wait for the disk: the receipts
// are what must survive a power cut, and the copy would not.
func (r *Run) save() error {
	data, err := json.Marshal(r.mapped(escapeBytes))
	if err == nil {
		err = atomicfile.WriteUnsynced(filepath.Join(r.folder, recordFile), append(data, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot record the run: %w", err)
	}
	return nil
}

func load(folder string) (*Run, error) {
	data, err := os.ReadFile(filepath.Join(folder, recordFile))
	if err != nil {
		return nil, err
	}
	record, err := parseRecord(data)
	if err != nil {
		return nil, err
	}
	record.ID = filepath.Base(folder)
	return &Run{Record: record, folder: folder}, nil
}

// A newerError says that a later release wrote a record.
type newerError int

func (e newerError) Error() string {
	return fmt.Sprintf("it has format %d, and this Airlock reads up to %d", int(e), recordVersion)
}

func parseRecord(data []byte) (Record, error) {
	var record Record
	err := json.Unmarshal(data, &record)
	if record.Version > recordVersion {
		return Record{}, newerError(record.Version)
	}
	if err != nil {
		return Record{}, fmt.Errorf("its %s is damaged: %w", recordFile, err)
	}
	record = record.mapped(unescapeBytes)
	if record.Version < 1 || !filepath.IsAbs(record.Project) || !filepath.IsAbs(record.Dir) || len(record.Argv) == 0 {
		return Record{}, fmt.Errorf("its %s is damaged: the version, project or command is missing", recordFile)
	}
	return record, nil
}

// mapped returns a copy with f applied to every path and argument.
func (r *Record) mapped(f func(string) string) Record {
	each := func(list []string) []string {
		list = slices.Clone(list)
		for i := range list {
			list[i] = f(list[i])
		}
		return list
	}
	out := *r
	out.Project, out.Dir, out.Argv = f(r.Project), f(r.Dir), each(r.Argv)
	out.Options.Env, out.Options.Mounts = each(r.Options.Env), each(r.Options.Mounts)
	out.Options.Also = each(r.Options.Also)
	out.Sessions = append([]Session{}, r.Sessions...)
	for i := range out.Sessions {
		out.Sessions[i].Argv = each(out.Sessions[i].Argv)
	}
	return out
}

// escapeBytes keeps a string that is not UTF-8 exact in JSON, as a NUL and
// then base64. No path or argument holds a NUL.
func escapeBytes(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return "\x00" + base64.StdEncoding.EncodeToString([]byte(s))
}

func unescapeBytes(s string) string {
	if encoded, ok := strings.CutPrefix(s, "\x00"); ok {
		if raw, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			return string(raw)
		}
	}
	return s
}
