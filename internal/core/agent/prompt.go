package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Prompts picks new prompts out of an agent's requests to its model, in the
// protocols of Anthropic, OpenAI and Google. Its zero value is ready.
type Prompts struct {
	last     string
	position int  // of the last prompt in its conversation, from 1
	hasTools bool // the agent has offered tools, so a request without is no turn of its work
}

// A modelRequest has the fields of all those protocols that tell of a prompt.
type modelRequest struct {
	Messages, Contents []turn
	Input              json.RawMessage // a string, or turns
	Tools              []struct{}
	MaxTokens          int                        `json:"max_tokens"`
	OutputConfig       struct{ Format *struct{} } `json:"output_config"`
}

type turn struct {
	Role           string
	Tools          []struct{}      // where some of OpenAI's models are offered them
	Content, Parts json.RawMessage // a string, or blocks
}

// Next returns the prompt with which a request ends. There is none in one that
// brings a tool's result, is a retry, or only counts tokens or asks for a title.
func (p *Prompts) Next(path string, body []byte) (prompt string, ok bool) {
	var r modelRequest
	if strings.Contains(strings.ToLower(path), "tokens") || json.Unmarshal(body, &r) != nil {
		return "", false
	}
	turns := slices.Concat(r.Messages, r.Contents)
	if len(r.Input) > 0 && json.Unmarshal(r.Input, &turns) != nil {
		turns = []turn{{Role: "user", Content: r.Input}}
	}
	offers := len(r.Tools) > 0 || slices.ContainsFunc(turns, func(t turn) bool { return len(t.Tools) > 0 })
	if p.hasTools = p.hasTools || offers; !offers && (p.hasTools || r.MaxTokens == 1 || r.OutputConfig.Format != nil) {
		return "", false
	}
	for len(turns) > 0 && (turns[len(turns)-1].Role == "system" || turns[len(turns)-1].Role == "developer") {
		turns = turns[:len(turns)-1]
	}
	if len(turns) == 0 {
		return "", false
	}
	prompt, ok = turns[len(turns)-1].prompt()
	if !ok || prompt == p.last && len(turns) == p.position {
		return "", false
	}
	p.last, p.position = prompt, len(turns)
	return prompt, true
}

// prompt returns what a person said in a turn, less the agent's own reminders.
func (t turn) prompt() (text string, ok bool) {
	if t.Role != "user" {
		return "", false
	}
	content := []byte(cmp.Or(string(t.Content), string(t.Parts)))
	var blocks []struct{ Type, Text string }
	if json.Unmarshal(content, &text) == nil {
		blocks = append(blocks, struct{ Type, Text string }{Text: text})
	} else if json.Unmarshal(content, &blocks) != nil {
		return "", false
	}
	for _, block := range blocks {
		if block.Text != "" && !strings.HasPrefix(strings.TrimSpace(block.Text), "<system-reminder>") {
			text, ok = block.Text, true
			if _, said, dated := strings.Cut(text, "</current_datetime>"); dated { // by Copilot
				text = strings.TrimSpace(said)
			}
		}
	}
	return text, ok
}
