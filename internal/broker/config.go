package broker

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/broker/filter"
	"github.com/airlock/airlock/internal/broker/schema"
	"github.com/airlock/airlock/internal/core/ledger"
)

// Config is the broker's TOML file, with defaults filled in and paths resolved.
type Config struct {
	Server
	Agents   map[string]Agent      `toml:"agent"`
	Channels map[string]Channel    `toml:"channel"`
	Servers  map[string]ToolServer `toml:"server"`

	digest string
}

// Server holds the settings that only a restart changes.
type Server struct {
	Listen          string `toml:"listen"`
	NATS            string `toml:"nats"`
	NATSCredentials string `toml:"nats_credentials"`
	NATSCA          string `toml:"nats_ca"`
	NATSReplicas    int64  `toml:"nats_replicas"`
	TLS             TLS    `toml:"tls"`
}

// TLS names PEM files.
type TLS struct {
	Cert     string `toml:"cert"`
	Key      string `toml:"key"`
	ClientCA string `toml:"client_ca"`
}

// An Agent is someone who may call the broker.
type Agent struct {
	TokenSHA256 string   `toml:"token_sha256"`
	CertSHA256  string   `toml:"cert_sha256"` // of its certificate in DER
	CertName    string   `toml:"cert_name"`   // in a certificate from [TLS.ClientCA]
	Labels      []string `toml:"labels"`      // that it has from the start
	Operator    bool     `toml:"operator"`    // may read metrics, reload, clear labels and answer approvals
	Relay       bool     `toml:"relay"`       // may add labels to what it sends
}

// A Channel is a queue with its rules.
type Channel struct {
	From []string `toml:"from"`
	To   []string `toml:"to"`

	Schema        string        `toml:"schema"`
	Message       string        `toml:"message"`
	ShadowSchema  string        `toml:"shadow_schema"`
	ShadowMessage string        `toml:"shadow_message"`
	Reply         string        `toml:"reply"`
	ReplyMessage  string        `toml:"reply_message"`
	Rules         []schema.Rule `toml:"rule"`
	ReplyRules    []schema.Rule `toml:"reply_rule"`
	ZeroValues    bool          `toml:"zero_values"`
	JSONNames     bool          `toml:"json_names"`
	AllowBreaking bool          `toml:"allow_breaking"`
	Filters       []Filter      `toml:"filter"`

	MaxBytes   int64   `toml:"max_bytes"`
	MaxDepth   int64   `toml:"max_depth"`
	MaxFields  int64   `toml:"max_fields"`
	MaxCost    int64   `toml:"max_cost"`
	Rate       float64 `toml:"rate"`
	Burst      int64   `toml:"burst"`
	MaxBacklog int64   `toml:"max_backlog"`

	Labels           []string `toml:"labels"`
	RefuseLabels     []string `toml:"refuse_labels"`
	ClearLabels      []string `toml:"clear_labels"`
	ReplyClearLabels []string `toml:"reply_clear_labels"`
	Traceparent      bool     `toml:"traceparent"`
	OneWay           bool     `toml:"one_way"`
	Tick             Duration `toml:"tick"`

	AckWait     Duration `toml:"ack_wait"`
	MaxAttempts int64    `toml:"max_attempts"`
	MaxDead     int64    `toml:"max_dead"`
}

// A Filter is a WebAssembly module, pinned by its digest.
type Filter struct {
	Module    string `toml:"module"`
	SHA256    string `toml:"sha256"`
	Fuel      int64  `toml:"fuel"`
	MaxMemory int64  `toml:"max_memory"`
}

// A Duration is written like "30s". It is a struct so that a bare number,
// which would be nanoseconds, is refused.
type Duration struct{ time.Duration }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil || d.Duration <= 0 {
		return fmt.Errorf(`%q is not a time such as "30s"`, text)
	}
	return nil
}

// LoadConfig reads and checks a config file. It opens none of the files that it names.
func LoadConfig(path string) (*Config, error) {
	text, err := textfile.Read(path, maxConfigBytes)
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot read the config: %w", err),
			"airlock-broker init writes an example")
	}
	config := &Config{digest: ledger.Digest(text)}
	if err := textfile.DecodeTOML(path, text, config); err != nil {
		return nil, err
	}
	var document map[string]any
	if err := textfile.DecodeTOML(path, text, &document); err != nil {
		return nil, err
	}
	config.complete(filepath.Dir(path))
	if err := cmp.Or(checkNumbers("", document), config.check()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

func (c *Config) complete(dir string) {
	resolve := func(paths ...*string) {
		for _, path := range paths {
			if *path != "" && !filepath.IsAbs(*path) {
				*path = filepath.Join(dir, *path)
			}
		}
	}
	c.Listen = cmp.Or(c.Listen, DefaultListen)
	resolve(&c.NATSCredentials, &c.NATSCA, &c.TLS.Cert, &c.TLS.Key, &c.TLS.ClientCA)
	for name, agent := range c.Agents {
		agent.TokenSHA256 = strings.ToLower(agent.TokenSHA256)
		agent.CertSHA256 = strings.ToLower(strings.ReplaceAll(agent.CertSHA256, ":", "")) // as openssl prints it
		c.Agents[name] = agent
	}
	for name, channel := range c.Channels {
		resolve(&channel.Schema, &channel.ShadowSchema, &channel.Reply)
		for i := range channel.Filters {
			f := &channel.Filters[i]
			resolve(&f.Module)
			f.Fuel = cmp.Or(f.Fuel, filter.DefaultFuel)
			f.MaxMemory = cmp.Or(f.MaxMemory, filter.DefaultMemory)
		}
		c.Channels[name] = channel.withDefaults()
	}
	for name, server := range c.Servers {
		server.dir = dir
		c.Servers[name] = server.withDefaults()
	}
}

func (c Channel) withDefaults() Channel {
	caps := schema.DefaultCaps()
	if filepath.Ext(c.ShadowSchema) != ".json" {
		c.ShadowMessage = cmp.Or(c.ShadowMessage, c.Message)
	}
	c.MaxBytes = cmp.Or(c.MaxBytes, int64(caps.Bytes))
	c.MaxDepth = cmp.Or(c.MaxDepth, int64(caps.Depth))
	c.MaxFields = cmp.Or(c.MaxFields, int64(caps.Fields))
	c.MaxCost = cmp.Or(c.MaxCost, int64(caps.Cost))
	c.Rate = cmp.Or(c.Rate, defaultRate)
	c.Burst = cmp.Or(c.Burst, max(int64(c.Rate), 1))
	c.MaxBacklog = cmp.Or(c.MaxBacklog, defaultBacklog)
	c.MaxDead = cmp.Or(c.MaxDead, defaultMaxDead)
	c.MaxAttempts = cmp.Or(c.MaxAttempts, defaultMaxAttempts)
	c.AckWait = cmp.Or(c.AckWait, Duration{defaultAckWait})
	return c
}

// Caps returns the channel's caps on one message.
func (c Channel) Caps() schema.Caps {
	return schema.Caps{
		Bytes: int(c.MaxBytes), Depth: int(c.MaxDepth), Fields: int(c.MaxFields), Cost: uint64(c.MaxCost),
	}
}

// Source returns the schema of the channel's messages.
func (c Channel) Source() schema.Source { return c.source(c.Schema, c.Message, c.Rules) }

// ReplySource returns the schema of its replies.
func (c Channel) ReplySource() schema.Source { return c.source(c.Reply, c.ReplyMessage, c.ReplyRules) }

func (c Channel) source(path, message string, rules []schema.Rule) schema.Source {
	form := schema.Form{ZeroValues: c.ZeroValues, JSONNames: c.JSONNames}
	return schema.Source{Path: path, Message: message, Rules: rules, Form: form, Caps: c.Caps()}
}
