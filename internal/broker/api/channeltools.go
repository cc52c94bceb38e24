package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"

	"github.com/airlock/airlock/internal/broker"
)

type toolFunc func(ctx context.Context, arguments json.RawMessage) (any, error)

const (
	receiveInput = `{"type":"object","additionalProperties":false,"properties":{` +
		`"wait_seconds":{"type":"number","minimum":0,"description":"how long to wait for a first message"},` +
		`"max":{"type":"integer","minimum":1,"description":"how many messages to take at most"}}}`
	leaseInput = `{"type":"object","additionalProperties":false,"required":["id"],"properties":{` +
		`"id":{"type":"string"},"seconds":{"type":"integer","minimum":0}}}`
	ackInput = `{"type":"object","additionalProperties":false,"required":["id"],"properties":{"id":{"type":"string"}}}`
)

// A toolChannel is one agent's use of one channel.
type toolChannel struct {
	service *service
	who     broker.Credentials
	name    string
}

// offer adds the tools that the agent has for the channel.
func (c toolChannel) offer(access broker.ChannelAccess, add func(name, description string, input any, do toolFunc)) {
	replies := access.Reply != nil
	for _, tool := range []struct {
		offered           bool
		verb, description string
		input             any
		do                toolFunc
	}{
		{access.Send, "send", fmt.Sprintf("Send one %s.", access.Message), access.Schema, c.send},
		{access.Send && replies, "request", fmt.Sprintf("Send one %s and wait for the reply.", access.Message),
			access.Schema, c.request},
		{access.Send && replies, "await", "Wait again for the reply to a message.", json.RawMessage(ackInput), c.await},
		{access.Receive, "receive", fmt.Sprintf("Receive messages of type %s. Each comes again until it is acked.",
			access.Message), json.RawMessage(receiveInput), c.receive},
		{access.Receive, "ack", "Say that a message has been dealt with.", json.RawMessage(ackInput), c.ack},
		{access.Receive, "nack", "Give a message back, to come again after some seconds.",
			json.RawMessage(leaseInput), c.lease(c.service.Nack)},
		{access.Receive, "extend", "Keep a message for some more seconds before it comes again.",
			json.RawMessage(leaseInput), c.lease(c.service.Extend)},
		{access.Receive && replies, "reply", "Answer a message, which also acks it.", replyInput(access.Reply),
			c.reply},
	} {
		if tool.offered {
			add(tool.verb+"_"+c.name, fmt.Sprintf("On the channel %s: %s", c.name, tool.description),
				tool.input, tool.do)
		}
	}
}

// replyInput nests a reply's schema beside its id. Definitions stay at the root, where each $ref looks.
func replyInput(body map[string]any) map[string]any {
	body = maps.Clone(body)
	input := map[string]any{
		"type": "object", "additionalProperties": false, "required": []string{"id", "body"},
		"properties": map[string]any{"id": map[string]string{"type": "string"}, "body": body},
	}
	for _, keyword := range []string{"$schema", "$defs", "definitions"} {
		if value, ok := body[keyword]; ok {
			input[keyword] = value
			delete(body, keyword)
		}
	}
	return input
}

// decode reads a tool's arguments, or refuses them with usage.
func (c toolChannel) decode(arguments json.RawMessage, into any, usage string) error {
	if decodeStrictly(arguments, into) != nil {
		return c.service.Refuse(c.who, http.StatusBadRequest, "request", usage)
	}
	return nil
}

func (c toolChannel) request(ctx context.Context, arguments json.RawMessage) (any, error) {
	sending := broker.SendRequest{Channel: c.name, Body: bytes.NewReader(arguments)}
	return c.service.Request(ctx, c.who, sending, defaultReplyWait)
}

func (c toolChannel) await(ctx context.Context, arguments json.RawMessage) (any, error) {
	var input struct{ ID string }
	if err := c.decode(arguments, &input, "the one argument is id, a string"); err != nil {
		return nil, err
	}
	return c.service.AwaitReply(ctx, c.who, c.name, input.ID, defaultReplyWait)
}

func (c toolChannel) reply(ctx context.Context, arguments json.RawMessage) (any, error) {
	var input struct {
		ID   string
		Body json.RawMessage
	}
	if err := c.decode(arguments, &input, "the arguments are id, a string, and body"); err != nil {
		return nil, err
	}
	return c.service.Reply(ctx, c.who, input.ID, broker.SendRequest{Channel: c.name, Body: bytes.NewReader(input.Body)})
}

func (c toolChannel) lease(change leaseChange) toolFunc {
	return func(_ context.Context, arguments json.RawMessage) (any, error) {
		var input struct {
			ID      string
			Seconds int32
		}
		if err := c.decode(arguments, &input, "the arguments are id and seconds, a whole number"); err != nil {
			return nil, err
		}
		err := change(c.who, c.name, input.ID, time.Duration(input.Seconds)*time.Second)
		return map[string]string{"id": input.ID}, err
	}
}

func (c toolChannel) send(ctx context.Context, arguments json.RawMessage) (any, error) {
	return c.service.Send(ctx, c.who, broker.SendRequest{Channel: c.name, Body: bytes.NewReader(arguments)})
}

func (c toolChannel) receive(ctx context.Context, arguments json.RawMessage) (any, error) {
	var input struct {
		Wait float64 `json:"wait_seconds"`
		Max  int     `json:"max"`
	}
	if decodeStrictly(arguments, &input) != nil || input.Wait < 0 || input.Max < 0 {
		return nil, c.service.Refuse(c.who, http.StatusBadRequest, "request",
			"the arguments are wait_seconds and max, both optional numbers")
	}
	wait := time.Duration(min(input.Wait, broker.MaxWait.Seconds()) * float64(time.Second))
	receiving := broker.ReceiveRequest{Channel: c.name, Max: cmp.Or(input.Max, defaultToolReceive), Wait: wait}
	var answer deliveries // maxMCPRequests bounds how many are in memory
	err := c.service.Receive(ctx, c.who, receiving, func(messages []broker.Delivery) { answer.Messages = messages })
	return answer, err
}

func (c toolChannel) ack(_ context.Context, arguments json.RawMessage) (any, error) {
	var input struct {
		ID string `json:"id"`
	}
	if err := c.decode(arguments, &input, "the one argument is id, a string"); err != nil {
		return nil, err
	}
	return map[string]string{"acked": input.ID}, c.service.Ack(c.who, c.name, input.ID)
}
