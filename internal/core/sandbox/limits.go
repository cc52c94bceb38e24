package sandbox

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
)

// Limit names one of the [Limits].
type Limit string

// The limits, named as their flags are.
const (
	Memory  Limit = "memory"
	CPUs    Limit = "cpus"
	PIDs    Limit = "pids"
	Disk    Limit = "disk"
	Timeout Limit = "timeout"
)

// Limits bounds what a sandbox may use. A zero field sets no limit.
type Limits struct {
	Memory  Size     `toml:"memory" json:"memory,omitempty"`
	CPUs    float64  `toml:"cpus" json:"cpus,omitempty"`
	PIDs    int      `toml:"pids" json:"pids,omitempty"` // processes and threads
	Disk    Size     `toml:"disk" json:"disk,omitempty"` // growth of all writable places
	Timeout Duration `toml:"timeout" json:"timeout,omitempty"`
}

// Or fills l's zero fields from defaults.
func (l Limits) Or(defaults Limits) Limits {
	return Limits{
		Memory:  cmp.Or(l.Memory, defaults.Memory),
		CPUs:    cmp.Or(l.CPUs, defaults.CPUs),
		PIDs:    cmp.Or(l.PIDs, defaults.PIDs),
		Disk:    cmp.Or(l.Disk, defaults.Disk),
		Timeout: cmp.Or(l.Timeout, defaults.Timeout),
	}
}

// Lower returns the tighter of each pair of limits.
func (l Limits) Lower(other Limits) Limits {
	l, other = l.Or(other), other.Or(l)
	return Limits{
		Memory:  min(l.Memory, other.Memory),
		CPUs:    min(l.CPUs, other.CPUs),
		PIDs:    min(l.PIDs, other.PIDs),
		Disk:    min(l.Disk, other.Disk),
		Timeout: min(l.Timeout, other.Timeout),
	}
}

// Check reports a limit under which no program could start.
func (l Limits) Check() error {
	switch {
	case l.Memory != 0 && l.Memory < 4*MiB:
		return hint.Wrap(fmt.Errorf("a memory limit of %s is too small for any program", l.Memory),
			"give a unit, as in --memory 512M")
	case l.CPUs != 0 && !(l.CPUs >= 0.01 && l.CPUs <= 4096):
		return hint.Wrap(fmt.Errorf("a limit of %v CPUs is not between 0.01 and 4096", l.CPUs), "try --cpus 2")
	case l.PIDs != 0 && (l.PIDs < 2 || l.PIDs > 1<<21):
		return hint.Wrap(fmt.Errorf("a limit of %d processes is not between 2 and %d", l.PIDs, 1<<21),
			"try --pids 512")
	case l.Disk != 0 && l.Disk < 64*KiB:
		return hint.Wrap(fmt.Errorf("a disk limit of %s is too small for any program", l.Disk),
			"give a unit, as in --disk 10G")
	case l.Timeout < 0:
		return hint.Wrap(fmt.Errorf("a time limit of %s is in the past", l.Timeout), "try --timeout 30s")
	}
	return nil
}

// Explain says that a limit was hit and how to raise it, for a person.
func (l Limits) Explain(hit Limit) string {
	what := map[Limit]string{
		Memory:  "memory limit of " + l.Memory.String(),
		PIDs:    "limit of " + strconv.Itoa(l.PIDs) + " processes",
		Disk:    "disk limit of " + l.Disk.String(),
		Timeout: "time limit of " + l.Timeout.String(),
	}[hit]
	return fmt.Sprintf("hit the %s (raise it with --%s)", what, hit)
}

// Size is a number of bytes, written like 512M or 2G.
type Size int64

// Units of [Size].
const (
	KiB Size = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

const sizeUnits = "KMGT"

func (s Size) String() string {
	unit := -1
	for unit+1 < len(sizeUnits) && s >= KiB<<(10*(unit+1)) {
		unit++
	}
	if unit < 0 {
		return strconv.FormatInt(int64(s), 10) + "B"
	}
	number := strconv.FormatFloat(float64(s)/float64(KiB<<(10*unit)), 'f', 1, 64)
	return strings.TrimSuffix(number, ".0") + sizeUnits[unit:unit+1]
}

// Set parses a size. K, KB and KiB all mean 1024 bytes.
func (s *Size) Set(text string) error {
	number := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text)), "IB"), "B")
	scale := 1.0
	if n := len(number) - 1; n > 0 {
		if unit := strings.IndexByte(sizeUnits, number[n]); unit >= 0 {
			number, scale = strings.TrimSpace(number[:n]), float64(KiB<<(10*unit))
		}
	}
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || !(value*scale >= 1 && value*scale < math.MaxInt64/2) {
		return fmt.Errorf("%q is not a size: write it like 512M or 2G", text)
	}
	*s = Size(value * scale)
	return nil
}

// Type names the value in help texts.
func (*Size) Type() string { return "size" }

// UnmarshalText is [Size.Set].
func (s *Size) UnmarshalText(text []byte) error { return s.Set(string(text)) }

// MarshalText writes the exact number of bytes.
func (s Size) MarshalText() ([]byte, error) { return strconv.AppendInt(nil, int64(s), 10), nil }

// Duration is a length of time, written like 30s or 5m.
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// Set parses a duration.
func (d *Duration) Set(text string) error {
	value, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || value <= 0 {
		return fmt.Errorf("%q is not a length of time: write it like 30s or 5m", text)
	}
	*d = Duration(value)
	return nil
}

// Type names the value in help texts.
func (*Duration) Type() string { return "duration" }

// UnmarshalText is [Duration.Set].
func (d *Duration) UnmarshalText(text []byte) error { return d.Set(string(text)) }

// MarshalText is [Duration.String].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }
