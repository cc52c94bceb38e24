package broker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

const labelsVersion = 1

// labels are what agents have picked up by receiving. They are kept in a file
// and not in JetStream, where whoever runs the cluster could roll them back.
type labels struct {
	path string
	mu   sync.RWMutex
	file labelsFile
}

type labelsFile struct {
	Version int                 `json:"version"`
	Agents  map[string][]string `json:"agents"`
}

func loadLabels(path string) (*labels, error) {
	l := &labels{path: path}
	text, err := textfile.Read(path, maxLabelsBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &l.file); err != nil || l.file.Version != labelsVersion {
		return nil, hint.Wrap(fmt.Errorf("%s is damaged or from a newer airlock-broker", path),
			"restore it; without it, every agent would lose its labels")
	}
	return l, nil
}

// union returns the labels of all the sets, sorted and each once.
func union(sets ...[]string) []string {
	all := append([]string{}, slices.Concat(sets...)...)
	slices.Sort(all)
	return slices.Compact(all)
}

// without splits labels into those that are not in toClear and those that are.
func without(labels, toClear []string) (kept, cleared []string) {
	kept = []string{}
	for _, label := range labels {
		if slices.Contains(toClear, label) {
			cleared = append(cleared, label)
		} else {
			kept = append(kept, label)
		}
	}
	return kept, cleared
}

// of returns the labels on whatever the agent sends now.
func (l *labels) of(a *agent) []string { return union(a.Labels, l.held(a.name)) }

// held returns the labels that an agent or a server has picked up.
func (l *labels) held(holder string) []string {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.file.Agents[holder]
}

// add returns once the agent has the labels on disk.
func (l *labels) add(agent string, more []string) error {
	return l.update(agent, func(old []string) []string { return union(old, more) })
}

func (l *labels) clear(agent string) error {
	return l.update(agent, func([]string) []string { return []string{} })
}

func (l *labels) update(agent string, change func(old []string) []string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	changed := change(l.file.Agents[agent])
	if slices.Equal(changed, l.file.Agents[agent]) {
		return nil
	}
	next := labelsFile{labelsVersion, map[string][]string{}}
	maps.Copy(next.Agents, l.file.Agents)
	next.Agents[agent] = changed
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(l.path, append(text, '\n'), 0o600); err != nil {
		return fmt.Errorf("cannot save labels: %w", err)
	}
	l.file = next
	return nil
}
