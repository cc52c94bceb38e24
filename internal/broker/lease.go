package broker

import (
	"cmp"
	"net/http"
	"time"
)

// Nack gives back a message that the caller holds. It comes again after delay,
// and the attempt counts.
func (b *Broker) Nack(who Credentials, channel, id string, delay time.Duration) error {
	c, err := b.beginOn(kindNack, who, channel)
	if err != nil {
		return err
	}
	return c.reschedule(id, delay, "")
}

// Extend lets the caller hold a message for this long from now, or with 0 for the channel's ack_wait.
func (b *Broker) Extend(who Credentials, channel, id string, by time.Duration) error {
	c, err := b.beginOn(kindExtend, who, channel)
	if err != nil {
		return err
	}
	return c.reschedule(id, cmp.Or(by, min(c.channel.AckWait.Duration, maxLease)), c.agent.name)
}

func (c *call) reschedule(id string, after time.Duration, nextHolder string) error {
	if after < 0 || after > maxLease {
		return c.refuse(refusal(http.StatusBadRequest, "request", "the time must be from 0s to %v", maxLease))
	}
	if queue := c.channel.queue; queue.Holder(id) == c.agent.name {
		if _, err := c.record(c.entry(allow, "", details{"id": id, "after": after.String()})); err != nil {
			return err
		}
		c.channel.moving.RLock()
		done := queue.Reschedule(id, c.agent.name, nextHolder, after)
		c.channel.moving.RUnlock()
		if done {
			return nil
		}
	}
	return c.refuse(refusal(http.StatusConflict, "lease",
		"%s does not hold %.40q: it was acked, given back or handed to another", c.agent.name, id))
}
