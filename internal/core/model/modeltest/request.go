package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// A Protocol is a way of asking a model, named by the end of its route.
type Protocol string

// The protocols that the server speaks.
const (
	Chat      Protocol = "/chat/completions" // package model
	Messages  Protocol = "/messages"         // Claude Code
	Responses Protocol = "/responses"        // Codex
)

// A Request is one that the server has received.
type Request struct {
	Method, Host, Path string
	Query              string
	Header             http.Header
	Body               []byte // decompressed

	Protocol    Protocol // empty for any other route
	Model       string
	Text        string   // of the system prompt and all messages
	Tools       []string // the names of those on offer
	ToolResults []string // what the calls so far returned, oldest first

	stream bool
}

// scripted tells the conversation from an agent's errands, such as asking for a
// title, which offer no tools and must not use up a turn.
func (r Request) scripted() bool {
	return r.Protocol == Chat || r.Protocol != "" && len(r.Tools) > 0
}

// A node is a message, a block or an item of any of the three protocols.
type node struct {
	Type, Role, Text string
	Content, Output  nodes
	Tools            []tool // where Codex's newer models are offered them
}

// A tool is on offer by itself, or is a namespace of further ones.
type tool struct {
	Type, Name string
	Function   struct{ Name string }
	Tools      []tool
}

func toolNames(tools []tool) (names []string) {
	for _, t := range tools {
		names = append(append(names, cmp.Or(t.Name, t.Function.Name, t.Type)), toolNames(t.Tools)...)
	}
	return names
}

// nodes come as a list, or as a string that stands for one node of text.
type nodes []node

func (n *nodes) UnmarshalJSON(doc []byte) error {
	var text string
	if json.Unmarshal(doc, &text) == nil {
		*n = nodes{{Text: text}}
		return nil
	}
	_ = json.Unmarshal(doc, (*[]node)(n)) // what has another shape has no text
	return nil
}

func (n nodes) text() string {
	var parts []string
	for _, item := range n {
		parts = append(parts, item.Text, item.Content.text(), item.Output.text())
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

func (n nodes) toolResults() (results []string) {
	for _, item := range n {
		if item.Role == "tool" || item.Type == "tool_result" || item.Type == "function_call_output" {
			results = append(results, nodes{item}.text())
		} else {
			results = append(results, item.Content.toolResults()...)
		}
	}
	return results
}

func readRequest(r *http.Request, body []byte) Request {
	if r.Header.Get("Content-Encoding") == "zstd" { // as Codex sends to ChatGPT
		body, _ = zstd.DecodeTo(nil, body) // what cannot be read is no request for a turn
	}
	request := Request{Method: r.Method, Host: r.Host, Path: r.URL.Path, Query: r.URL.RawQuery,
		Header: r.Header.Clone(), Body: body}
	for _, protocol := range []Protocol{Chat, Messages, Responses} {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, string(protocol)) {
			request.Protocol = protocol
		}
	}
	var doc struct {
		System, Instructions, Messages, Input nodes
		Stream                                bool
		Tools                                 []tool
		Model                                 string
	}
	_ = json.Unmarshal(body, &doc) // a body that is not JSON is still logged
	conversation := slices.Concat(doc.System, doc.Instructions, doc.Messages, doc.Input)
	request.Text, request.ToolResults, request.stream = conversation.text(), conversation.toolResults(), doc.Stream
	request.Model, request.Tools = doc.Model, toolNames(doc.Tools)
	for _, item := range doc.Input {
		request.Tools = append(request.Tools, toolNames(item.Tools)...)
	}
	return request
}
