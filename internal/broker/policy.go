package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/pemfile"
	"github.com/airlock/airlock/internal/broker/filter"
	"github.com/airlock/airlock/internal/broker/schema"
)

// A policy is a config with everything that it names loaded. A request sees
// one policy; a reload makes another.
type policy struct {
	config      *Config
	agents      map[string]*agent
	identities  map[string]*agent
	stranger    *agent // stands in for a caller without a valid credential
	channels    map[string]*channel
	servers     map[string]*server
	certificate *tls.Certificate
	clientCA    *x509.CertPool
}

type agent struct {
	Agent
	name     string
	blind    bool                // sends on a one_way channel, so it must not see how the ledger grows
	buffers  *semaphore.Weighted // the bytes of its requests that are in memory
	answers  *semaphore.Weighted // and of the messages on their way to it
	refusals *rate.Limiter
}

func newAgent(name string, config Agent) *agent {
	return &agent{
		Agent:    config,
		name:     name,
		buffers:  semaphore.NewWeighted(agentBufferBytes),
		answers:  semaphore.NewWeighted(agentBufferBytes),
		refusals: rate.NewLimiter(refusalsPerSecond, refusalBurst),
	}
}

type channel struct {
	Channel
	*mailbox
	name            string
	schema, shadow  schema.Schema
	replySchema     schema.Schema // or nil
	replyJSONSchema map[string]any
	jsonSchema      map[string]any
	filters         []*filter.Filter
	rates           map[string]*rate.Limiter // by sender, so that one cannot starve or signal another
}

// filterCache keeps compiled filters across reloads, since a request may still
// be running the old policy's and compiling takes seconds.
type filterCache map[filterKey]*filter.Filter

type filterKey struct {
	digest string
	limits filter.Limits
}

func (c filterCache) close() {
	for _, f := range c {
		f.Close()
	}
}

// Check loads a config and everything that it names, and changes nothing.
func Check(ctx context.Context, path string) (*Config, error) {
	filters := filterCache{}
	defer filters.close()
	p, err := loadPolicy(ctx, path, filters)
	if err != nil {
		return nil, err
	}
	return p.config, nil
}

func loadPolicy(ctx context.Context, path string, filters filterCache) (*policy, error) {
	config, err := LoadConfig(path)
	if err != nil {
		return nil, err
	}
	p := &policy{
		config:     config,
		agents:     map[string]*agent{},
		identities: map[string]*agent{},
		stranger:   newAgent("", Agent{}),
		channels:   map[string]*channel{},
		servers:    map[string]*server{},
	}
	if err := p.loadTLS(); err != nil {
		return nil, fmt.Errorf("%s: [tls]: %w", path, err)
	}
	for name, settings := range config.Agents {
		p.agents[name] = newAgent(name, settings)
		for _, identity := range settings.identities() {
			p.identities[identity] = p.agents[name]
		}
	}
	for _, name := range sortedKeys(config.Channels) {
		c := &channel{Channel: config.Channels[name], name: name, rates: map[string]*rate.Limiter{}}
		if err := c.load(ctx, filters); err != nil {
			return nil, fmt.Errorf("%s: channel %q: %w", path, name, err)
		}
		for _, sender := range c.From {
			c.rates[sender] = rate.NewLimiter(rate.Limit(c.Rate), int(c.Burst))
			if c.OneWay {
				p.agents[sender].blind = true
				p.stranger.blind = true // the sender could leave out its token
			}
		}
		p.channels[name] = c
	}
	for _, name := range sortedKeys(config.Servers) {
		if p.servers[name], err = loadServer(name, config.Servers[name]); err != nil {
			return nil, fmt.Errorf("%s: server %q: %w", path, name, err)
		}
	}
	return p, nil
}

func (p *policy) loadTLS() (err error) {
	files := p.config.TLS
	if files.Cert != "" {
		p.certificate, err = pemfile.KeyPair(files.Cert, files.Key)
	}
	if err == nil && files.ClientCA != "" {
		p.clientCA, err = pemfile.Authorities(files.ClientCA)
	}
	return err
}

func (c *channel) load(ctx context.Context, filters filterCache) (err error) {
	if c.schema, err = schema.Load(ctx, c.Source()); err != nil {
		return err
	}
	c.jsonSchema = c.schema.JSONSchema()
	if c.ShadowSchema != "" {
		if c.shadow, err = schema.Load(ctx, c.source(c.ShadowSchema, c.ShadowMessage, c.Rules)); err != nil {
			return fmt.Errorf("shadow_schema: %w", err)
		}
	}
	if c.Reply != "" {
		if c.replySchema, err = schema.Load(ctx, c.ReplySource()); err != nil {
			return fmt.Errorf("reply: %w", err)
		}
		c.replyJSONSchema = c.replySchema.JSONSchema()
	}
	if err := cmp.Or(mayClear(c.schema, c.ClearLabels), mayClear(c.replySchema, c.ReplyClearLabels)); err != nil {
		return err
	}
	for _, f := range c.Filters {
		key := filterKey{f.SHA256, filter.Limits{Fuel: f.Fuel, Memory: f.MaxMemory, Output: int(c.MaxBytes)}}
		if filters[key] == nil {
			module, err := filter.ReadModule(f.Module)
			if err != nil {
				return err
			}
			loaded, err := filter.Load(ctx, module, f.SHA256, key.limits)
			if err != nil {
				return fmt.Errorf("cannot use the filter %s: %w", f.Module, err)
			}
			filters[key] = loaded
		}
		c.filters = append(c.filters, filters[key])
	}
	return nil
}

// mayClear lets labels be cleared only where a sender has no words of its own.
func mayClear(s schema.Schema, labels []string) error {
	if len(labels) == 0 || !s.HasFreeText() {
		return nil
	}
	return hint.Wrap(fmt.Errorf("%s can carry free text, so it cannot clear the label %s", s.Name(), labels[0]),
		"give each string a list of values or a short anchored pattern, and each list a length; "+
			"airlock-broker schema check shows the fields")
}
