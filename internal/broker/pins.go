package broker

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/broker/upstream"
	"github.com/airlock/airlock/internal/core/ledger"
)

const pinsVersion = 1

// pins are the definitions of tools that agents may be shown: those that a
// server listed first, and those that an operator has accepted since.
type pins struct {
	path    string
	mu      sync.Mutex
	servers map[string]map[string]upstream.Tool // an inner map is replaced, never changed
}

type pinsFile struct {
	Version int                            `json:"version"`
	Servers map[string]map[string]mcp.Tool `json:"servers"`
}

func loadPins(path string) (*pins, error) {
	p := &pins{path: path, servers: map[string]map[string]upstream.Tool{}}
	text, err := textfile.Read(path, maxPinsBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if err != nil {
		return nil, err
	}
	var file pinsFile
	if err := json.Unmarshal(text, &file); err != nil || file.Version != pinsVersion {
		return nil, hint.Wrap(fmt.Errorf("%s is damaged or from a newer airlock-broker", path),
			"restore it, or remove it to trust the tools as they are now")
	}
	for server, tools := range file.Servers {
		p.servers[server] = map[string]upstream.Tool{}
		for name, tool := range tools {
			p.servers[server][name] = upstream.Tool{Tool: &tool, Digest: upstream.Digest(&tool)}
		}
	}
	return p, nil
}

// save returns once the tools are pinned on disk. The caller holds mu.
func (p *pins) save(server string, tools map[string]upstream.Tool) error {
	next := maps.Clone(p.servers)
	next[server] = map[string]upstream.Tool{}
	maps.Copy(next[server], p.servers[server])
	maps.Copy(next[server], tools)
	file := pinsFile{pinsVersion, map[string]map[string]mcp.Tool{}}
	for server, tools := range next {
		file.Servers[server] = map[string]mcp.Tool{}
		for name, tool := range tools {
			file.Servers[server][name] = *tool.Tool
		}
	}
	text, err := json.Marshal(file)
	if err == nil && len(text) >= maxPinsBytes {
		err = fmt.Errorf("they are over %d bytes", maxPinsBytes)
	}
	if err == nil {
		err = atomicfile.Write(p.path, append(text, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot save the pinned tools: %w", err)
	}
	p.servers = next
	return nil
}

// pinned returns a server's pins. If it has none yet, the listed tools become them.
func (b *Broker) pinned(server string, listed map[string]upstream.Tool) (map[string]upstream.Tool, error) {
	b.pins.mu.Lock()
	defer b.pins.mu.Unlock()
	if b.pins.servers[server] != nil || len(listed) == 0 {
		return b.pins.servers[server], nil
	}
	var entries []ledger.Entry
	for _, name := range sortedKeys(listed) {
		entries = append(entries, pinEntry(allow, server, listed[name], "first_use"))
	}
	if _, err := b.record(entries...); err != nil {
		return nil, err
	}
	return listed, b.pins.save(server, listed)
}

func pinEntry(decision, server string, tool upstream.Tool, rule string) ledger.Entry {
	return ledger.Entry{
		Kind: kindPin, Decision: decision, Subject: map[string]string{"definition": "sha256:" + tool.Digest},
		Context: details{"server": server, "tool": tool.Name, "rule": rule},
	}
}

// offerToPin asks the operators about a definition that is new or has changed.
func (b *Broker) offerToPin(server string, pinned, listed upstream.Tool) error {
	waiting := &approval{
		Approval: Approval{Server: server, Tool: listed.Name, Pinned: pinned.Tool, Definition: listed.Tool},
		key:      approvalKey{server: server, tool: listed.Name},
		subject:  map[string]string{"definition": "sha256:" + listed.Digest},
		onAllow: func() error {
			b.pins.mu.Lock()
			defer b.pins.mu.Unlock()
			return b.pins.save(server, map[string]upstream.Tool{listed.Name: listed})
		},
	}
	_, err := b.approvals.open(waiting, upstream.MaxTools, func() error {
		b.log.Warn("a tool is stopped until its new definition is approved", "server", server, "tool", listed.Name)
		_, err := b.record(pinEntry(deny, server, listed, "tool_changed"))
		return err
	})
	return err
}
