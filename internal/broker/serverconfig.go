package broker

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/airlock/airlock/internal/broker/schema"
)

// A ToolServer is an MCP server that agents reach through the broker.
type ToolServer struct {
	Command  []string          `toml:"command"`
	Env      map[string]string `toml:"env"`
	EnvFiles map[string]string `toml:"env_files"` // variables whose values are keys, in files

	URL         string `toml:"url"`
	TokenFile   string `toml:"token_file"`
	TokenHeader string `toml:"token_header"` // in place of Authorization: Bearer

	From  []string `toml:"from"`
	Allow []string `toml:"allow"` // patterns of tools' names, as for [path.Match]
	Ask   []string `toml:"ask"`
	Deny  []string `toml:"deny"`

	Rate    float64  `toml:"rate"`
	Burst   int64    `toml:"burst"`
	Timeout Duration `toml:"timeout"`
	AskWait Duration `toml:"ask_wait"`

	ToolPolicy                       // for every tool
	Tools      map[string]ToolPolicy `toml:"tool"` // for those that match a pattern, as well

	dir string
}

// A ToolPolicy is the conditions on calls of some tools.
type ToolPolicy struct {
	Labels       []string      `toml:"labels"`
	RefuseLabels []string      `toml:"refuse_labels"`
	Rules        []schema.Rule `toml:"rule"`
	MaxCalls     int64         `toml:"max_calls"` // by one agent
	Per          Duration      `toml:"per"`
}

func (s ToolServer) withDefaults() ToolServer {
	s.Rate = cmp.Or(s.Rate, defaultRate)
	s.Burst = cmp.Or(s.Burst, max(int64(s.Rate), 1))
	s.Timeout = cmp.Or(s.Timeout, Duration{defaultToolTimeout})
	s.AskWait = cmp.Or(s.AskWait, Duration{defaultAskWait})
	return s
}

// matches reports whether a tool's name fits one of the patterns.
func matches(tool string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, tool) // the config's patterns are checked
		return matched
	})
}

func (s ToolServer) offers(tool string) bool {
	return !matches(tool, s.Deny...) && (matches(tool, s.Allow...) || matches(tool, s.Ask...))
}

// policies returns the server's policies by pattern. Its own has the empty one.
func (s ToolServer) policies(applies func(pattern string) bool) map[string]ToolPolicy {
	policies := map[string]ToolPolicy{"": s.ToolPolicy}
	for pattern, p := range s.Tools {
		if applies(pattern) {
			policies[pattern] = p
		}
	}
	return policies
}

// merged returns the labels and rules of all the policies together.
func merged(policies map[string]ToolPolicy) (all ToolPolicy) {
	for _, pattern := range sortedKeys(policies) {
		p := policies[pattern]
		all.Labels, all.RefuseLabels = union(all.Labels, p.Labels), union(all.RefuseLabels, p.RefuseLabels)
		all.Rules = append(all.Rules, p.Rules...)
	}
	return all
}

func everyPattern(string) bool { return true }

func (c *Config) checkServer(name string) error {
	s := c.Servers[name]
	if err := c.checkAgentsExist(s.From); err != nil {
		return err
	}
	for _, pattern := range slices.Concat(s.Allow, s.Ask, s.Deny, sortedKeys(s.Tools)) {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return fmt.Errorf(`%q is not a tool's name or a pattern such as "read_*"`, pattern)
		}
	}
	for _, variable := range slices.Concat(sortedKeys(s.Env), sortedKeys(s.EnvFiles)) {
		if variable == "" || strings.Contains(variable, "=") {
			return fmt.Errorf("%q is not the name of a variable", variable)
		}
	}
	policies := s.policies(everyPattern)
	for _, p := range policies {
		if p.MaxCalls == 0 && p.Per.Duration != 0 {
			return fmt.Errorf("per = %q needs max_calls", p.Per)
		}
	}
	all, local := merged(policies), len(s.Command) > 0
	address, badURL := url.Parse(s.URL)
	hasOperator := slices.ContainsFunc(sortedKeys(c.Agents), func(name string) bool { return c.Agents[name].Operator })
	return cmp.Or(firstUnmet(
		requirement{validName(name), "the name " + nameRule},
		requirement{local != (s.URL != ""), "needs either command or url"},
		requirement{local || badURL == nil && address.Host != "" &&
			(address.Scheme == "https" || address.Scheme == "http"),
			"url must start with https:// or http://"},
		requirement{local || len(s.Env)+len(s.EnvFiles) == 0, "env and env_files need command"},
		requirement{!local || s.TokenFile == "", "token_file needs url; a command gets its key from env_files"},
		requirement{s.TokenHeader == "" || s.TokenFile != "" && httpguts.ValidHeaderFieldName(s.TokenHeader),
			"token_header must be a header's name, and needs token_file"},
		requirement{len(s.From) > 0, "needs from, the agents that may call it"},
		requirement{
			len(s.Allow)+len(s.Ask) > 0, `needs allow or ask, the tools that may be called, such as ["read_*"]`,
		},
		requirement{len(s.Ask) == 0 || hasOperator, "ask needs an agent with operator = true, to answer"},
		requirement{validNames(all.Labels) && validNames(all.RefuseLabels), "a label " + nameRule},
		requirement{s.Timeout.Duration <= MaxToolWait && s.AskWait.Duration <= MaxToolWait,
			fmt.Sprintf("timeout and ask_wait must be at most %v", MaxToolWait)},
	), schema.CheckRules(all.Rules))
}
