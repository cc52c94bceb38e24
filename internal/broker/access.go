package broker

import "slices"

// Access is what an agent may do.
type Access struct {
	Agent    string          `json:"agent"`
	Labels   []string        `json:"labels"`
	Channels []ChannelAccess `json:"channels"`
	Servers  []string        `json:"servers,omitempty"` // each at /mcp/NAME
}

// ChannelAccess is what an agent may do on one channel.
type ChannelAccess struct {
	Name    string         `json:"name"`
	Send    bool           `json:"send"`
	Receive bool           `json:"receive"`
	Message string         `json:"message"`
	Schema  map[string]any `json:"schema"`          // a JSON Schema, which must not be changed
	Reply   map[string]any `json:"reply,omitempty"` // and that of its replies
}

// Access returns the caller's name, labels, channels and servers.
func (b *Broker) Access(who Credentials) (Access, error) {
	c, err := b.begin(kindAccess, who)
	if err != nil {
		return Access{}, err
	}
	access := Access{Agent: c.agent.name, Labels: b.labels.of(c.agent), Channels: []ChannelAccess{}}
	for _, name := range sortedKeys(c.policy.channels) {
		ch := c.policy.channels[name]
		send, receive := slices.Contains(ch.From, c.agent.name), slices.Contains(ch.To, c.agent.name)
		if send || receive {
			access.Channels = append(access.Channels,
				ChannelAccess{name, send, receive, ch.schema.Name(), ch.jsonSchema, ch.replyJSONSchema})
		}
	}
	for _, name := range sortedKeys(c.policy.servers) {
		if slices.Contains(c.policy.servers[name].From, c.agent.name) {
			access.Servers = append(access.Servers, name)
		}
	}
	return access, nil
}
