package broker

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/natsconn"
	"github.com/airlock/airlock/internal/broker/filter"
)

// A requirement is one thing that a config must meet.
type requirement struct {
	met       bool
	otherwise string
}

func firstUnmet(demands ...requirement) error {
	for _, d := range demands {
		if !d.met {
			return errors.New(d.otherwise)
		}
	}
	return nil
}

const nameRule = "must be 1 to 48 letters, digits, - and _"

// validName admits what is safe in a URL, a stream's name, a metric's label and an MCP tool's name.
func validName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return name != "" && len(name) <= 48 && strings.Trim(name, allowed) == ""
}

func validNames(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !validName(name) })
}

func validDigest(digest string) bool {
	raw, err := hex.DecodeString(digest)
	return err == nil && len(raw) == sha256.Size
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// checkNumbers demands that every number in the file is above 0. Once decoded,
// a 0 looks like a setting left out, and its author may have meant "none" or "no limit".
func checkNumbers(key string, value any) error {
	const highest = 1e15 // where float64 still counts in ones
	switch v := value.(type) {
	case map[string]any:
		for _, name := range sortedKeys(v) {
			if err := checkNumbers(strings.TrimPrefix(key+"."+name, "."), v[name]); err != nil {
				return err
			}
		}
	case []any:
		for _, item := range v {
			if err := checkNumbers(key, item); err != nil {
				return err
			}
		}
	case int64:
		return checkNumbers(key, float64(v))
	case float64:
		if inRange := 0 < v && v <= highest; !inRange {
			return hint.Wrap(fmt.Errorf("%s must be above 0 and at most 10^15", key),
				"leave it out for the default")
		}
	}
	return nil
}

func (c *Config) check() error {
	_, port, badListen := net.SplitHostPort(c.Listen)
	_, badPort := strconv.ParseUint(port, 10, 16)
	err := firstUnmet(
		requirement{badListen == nil && badPort == nil,
			`listen must be an address and a port, such as "` + DefaultListen + `"`},
		requirement{(c.TLS.Cert == "") == (c.TLS.Key == ""), "[tls] needs both cert and key"},
		requirement{c.TLS.ClientCA == "" || c.TLS.Cert != "", "[tls] client_ca needs cert and key"},
		requirement{c.NATS != "" || c.NATSCredentials+c.NATSCA == "" && c.NATSReplicas == 0,
			"the nats_ settings need nats, the cluster's URL"},
		atMost("nats_replicas", c.NATSReplicas, natsconn.MaxReplicas),
	)
	if err != nil {
		return err
	}
	if len(c.Channels)+len(c.Servers) == 0 {
		return hint.New("there is no [channel.NAME] or [server.NAME]", "airlock-broker init writes an example")
	}
	owners := map[string]string{}
	for _, name := range sortedKeys(c.Agents) {
		if err := c.checkAgent(name, owners); err != nil {
			return fmt.Errorf("agent %q: %w", name, err)
		}
	}
	for _, name := range sortedKeys(c.Channels) {
		if err := c.checkChannel(name); err != nil {
			return fmt.Errorf("channel %q: %w", name, err)
		}
	}
	for _, name := range sortedKeys(c.Servers) {
		if err := c.checkServer(name); err != nil {
			return fmt.Errorf("server %q: %w", name, err)
		}
	}
	return nil
}

// identities returns the credentials that prove someone to be the agent.
func (a Agent) identities() []string {
	all := []string{byToken + a.TokenSHA256, byCertificate + a.CertSHA256, byName + a.CertName}
	return slices.DeleteFunc(all, func(identity string) bool {
		return identity == byToken || identity == byCertificate || identity == byName
	})
}

func (c *Config) checkAgent(name string, owners map[string]string) error {
	const newToken = "airlock-broker token makes a token and its digest"
	agent := c.Agents[name]
	for _, identity := range agent.identities() {
		if other, taken := owners[identity]; taken {
			return hint.Wrap(fmt.Errorf("has the same credential as %q, so the two could not be told apart", other),
				newToken)
		}
		owners[identity] = name
	}
	if !validName(name) {
		return errors.New("the name " + nameRule)
	}
	err := firstUnmet(
		requirement{len(agent.identities()) > 0, "needs token_sha256, cert_sha256 or cert_name"},
		requirement{agent.TokenSHA256 == "" || validDigest(agent.TokenSHA256), "token_sha256 must be 64 hex digits"},
		requirement{agent.TokenSHA256 != TokenDigest(""), "token_sha256 is the digest of an empty token"},
	)
	if err != nil {
		return hint.Wrap(err, newToken)
	}
	return firstUnmet(
		requirement{agent.CertSHA256 == "" || validDigest(agent.CertSHA256), "cert_sha256 must be 64 hex digits"},
		requirement{agent.CertSHA256 == "" || c.TLS.Cert != "", "cert_sha256 needs [tls] cert and key"},
		requirement{agent.CertName == "" || c.TLS.ClientCA != "", "cert_name needs [tls] client_ca"},
		requirement{validNames(agent.Labels), "a label " + nameRule},
	)
}

func (c *Config) checkAgentsExist(names []string) error {
	for _, agent := range names {
		if _, ok := c.Agents[agent]; !ok {
			return hint.Wrap(fmt.Errorf("there is no agent %q", agent),
				"add [agent.%s], or name one of: %s", agent, strings.Join(sortedKeys(c.Agents), ", "))
		}
	}
	return nil
}

func (c *Config) checkChannel(name string) error {
	channel := c.Channels[name]
	if err := c.checkAgentsExist(slices.Concat(channel.From, channel.To)); err != nil {
		return err
	}
	for _, sender := range channel.From {
		if channel.OneWay && (slices.Contains(channel.To, sender) || c.Agents[sender].Operator) {
			return fmt.Errorf("is one_way, so its sender %q can be neither its receiver nor an operator", sender)
		}
	}
	for _, f := range channel.Filters {
		err := firstUnmet(
			requirement{f.Module != "", "a filter needs module, the path of a .wasm file"},
			atMost("a filter's max_memory", f.MaxMemory, filter.MaxMemory),
		)
		if err != nil {
			return err
		}
	}
	return firstUnmet(
		requirement{validName(name), "the name " + nameRule},
		requirement{len(channel.From) > 0, "needs from, the agents that may send"},
		requirement{len(channel.To) > 0, "needs to, the agents that may receive"},
		requirement{channel.Schema != "", "needs schema, the path of a .proto or .json file"},
		requirement{channel.Reply != "" || channel.ReplyMessage == "" && len(channel.ReplyRules) == 0 &&
			len(channel.ReplyClearLabels) == 0, "the reply_ settings need reply, the path of a schema"},
		requirement{channel.Reply == "" || !channel.OneWay, "is one_way, so it cannot have a reply"},
		requirement{channel.ShadowSchema != "" || channel.ShadowMessage == channel.Message,
			"shadow_message needs shadow_schema"},
		requirement{validNames(slices.Concat(channel.Labels, channel.RefuseLabels, channel.ClearLabels,
			channel.ReplyClearLabels)), "a label " + nameRule},
		atMost("max_bytes", channel.MaxBytes, MaxMessageBytes),
		atMost("max_depth", channel.MaxDepth, MaxDepth),
		atMost("max_backlog", channel.MaxBacklog, maxBacklog),
		atMost("max_dead", channel.MaxDead, maxBacklog),
		atMost("the number of filters", int64(len(channel.Filters)), maxFilters),
	)
}

func atMost(what string, value, limit int64) requirement {
	return requirement{value <= limit, fmt.Sprintf("%s must be at most %d", what, limit)}
}

// Warnings lists what is allowed but may not be meant.
func (c *Config) Warnings() []string {
	var warnings, given []string
	host, _, _ := net.SplitHostPort(c.Listen)
	if address, err := netip.ParseAddr(host); c.TLS.Cert == "" && host != "localhost" && (err != nil ||
		!address.IsLoopback()) {
		warnings = append(warnings, "listen is open to other machines without [tls], so tokens travel in the clear")
	}
	relayed := false
	for _, agent := range c.Agents {
		given, relayed = append(given, agent.Labels...), relayed || agent.Relay
	}
	refused := map[string][]string{}
	for name, channel := range c.Channels {
		given, refused["channel "+name] = append(given, channel.Labels...), channel.RefuseLabels
	}
	for name, server := range c.Servers {
		all := merged(server.policies(everyPattern))
		given, refused["server "+name] = append(given, all.Labels...), all.RefuseLabels
	}
	for _, who := range sortedKeys(refused) {
		for _, label := range refused[who] {
			if !relayed && !slices.Contains(given, label) {
				warnings = append(warnings,
					fmt.Sprintf("%s refuses the label %s, which no agent or channel gives", who, label))
			}
		}
	}
	return warnings
}
