package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/lazyregexp"
	"github.com/airlock/airlock/internal/core/timeline"
)

// WatchCalls returns a model's answer unchanged, and tells found of each tool call
// in it before the reader gets that call's end. It reads the protocols of
// Anthropic, OpenAI and Google, streamed or not.
func WatchCalls(answer io.ReadCloser, found func(timeline.ToolCall)) io.ReadCloser {
	return &callWatcher{ReadCloser: answer, found: found, open: map[int]*toolUse{}}
}

type callWatcher struct {
	io.ReadCloser
	found func(timeline.ToolCall)

	pending  []byte // the unfinished line of a stream, or all so far of any other answer
	streamed bool
	open     map[int]*toolUse // calls that come in pieces, by their index
}

func (w *callWatcher) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	for line := range bytes.Lines(p[:n]) {
		if len(w.pending) < maxAnswer {
			w.pending = append(w.pending, line...)
		}
		if line[len(line)-1] != '\n' || !w.streamed && bytes.IndexAny(w.pending[:1], "{[") == 0 {
			continue
		}
		if data, ok := bytes.CutPrefix(w.pending, []byte("data:")); ok {
			w.streamed = true
			w.take(data)
		}
		w.pending = w.pending[:0]
	}
	if err != nil {
		w.take(bytes.TrimPrefix(w.pending, []byte("data:")))
		w.pending = nil
		w.flush()
	}
	return n, err
}

// An answerPart has the fields of all those protocols that tell of a tool call.
type answerPart struct {
	Type  string
	Index int
	// Anthropic's messages.
	Content []toolUse
	Block   toolUse `json:"content_block"`
	Delta   struct {
		JSON string `json:"partial_json"`
	}
	// OpenAI's responses, and its chat completions.
	Output  []toolUse
	Item    toolUse
	Choices []struct {
		Message, Delta struct {
			Calls []struct {
				Index    int
				Function toolUse
			} `json:"tool_calls"`
		}
		Finish string `json:"finish_reason"`
	}
	// Google's.
	Candidates []struct {
		Content struct {
			Parts []struct{ FunctionCall toolUse }
		}
	}
}

type toolUse struct {
	Type, Name, Namespace string
	Arguments             string
	Input, Args, Action   json.RawMessage
	pieces                []byte // of the arguments, from a stream
}

func (w *callWatcher) take(data []byte) {
	var part answerPart
	_ = json.Unmarshal(data, &part) // a field of another shape is another protocol's
	whole := slices.Concat(part.Content, part.Output)
	switch open := w.open[part.Index]; {
	case part.Type == "content_block_start" && part.Block.Name != "":
		w.open[part.Index] = &part.Block
	case part.Type == "content_block_delta" && open != nil:
		open.pieces = append(open.pieces, part.Delta.JSON...)
	case part.Type == "content_block_stop" && open != nil:
		whole = append(whole, *open)
		delete(w.open, part.Index)
	case part.Type == "response.output_item.done":
		whole = append(whole, part.Item)
	}
	for _, choice := range part.Choices {
		for _, call := range choice.Message.Calls {
			whole = append(whole, call.Function)
		}
		for _, piece := range choice.Delta.Calls {
			if open := w.open[piece.Index]; open != nil {
				open.pieces = append(open.pieces, piece.Function.Arguments...)
			} else {
				w.open[piece.Index] = &piece.Function
			}
		}
		if choice.Finish != "" {
			w.flush()
		}
	}
	for _, candidate := range part.Candidates {
		for _, p := range candidate.Content.Parts {
			whole = append(whole, p.FunctionCall)
		}
	}
	for _, use := range whole {
		w.tell(use)
	}
}

func (w *callWatcher) flush() {
	for _, index := range slices.Sorted(maps.Keys(w.open)) {
		w.tell(*w.open[index])
	}
	clear(w.open)
}

// patchedFile finds the files in a patch of Codex's format.
var patchedFile = lazyregexp.New(`(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$`)

func (w *callWatcher) tell(use toolUse) {
	name := use.Name
	if strings.HasSuffix(use.Type, "shell_call") {
		name = use.Type
	}
	if name == "" {
		return
	}
	tool := strings.Join(strings.Fields(use.Namespace+" "+name), ".")
	input := cmp.Or(use.Arguments+string(use.pieces), string(use.Input), string(use.Args), string(use.Action))
	_ = json.Unmarshal([]byte(input), &input) // a custom tool takes plain text
	var fields document
	_ = json.Unmarshal([]byte(input), &fields) // and then it has no fields

	command := commandIn(fields)
	file := cmp.Or(textAt(fields, "file_path"), textAt(fields, "filePath"), textAt(fields, "notebook_path"))
	if fields["pattern"] == nil { // beside which it is a folder to search
		file = cmp.Or(file, textAt(fields, "path"))
	}
	patch := cmp.Or(textAt(fields, "patchText"), textAt(fields, "input"), input)
	switch {
	case slices.Contains(shellTools, strings.ToLower(name)) && command != "":
		w.found(timeline.ToolCall{Tool: tool, Command: command})
	case name == "apply_patch" && patchedFile().MatchString(patch):
		for _, match := range patchedFile().FindAllStringSubmatch(patch, -1) {
			w.found(timeline.ToolCall{Tool: tool, Path: strings.TrimSpace(match[1])})
		}
	case file != "":
		w.found(timeline.ToolCall{Tool: tool, Path: file})
	default:
		w.found(timeline.ToolCall{Tool: tool, Input: input})
	}
}

// shellTools are the names under which agents offer a shell.
var shellTools = []string{
	"bash", "shell", "exec_command", "shell_command", "run_shell_command", "local_shell_call", "shell_call", "monitor",
}

// commandIn returns the command among a shell tool's arguments.
func commandIn(fields document) string {
	for key, between := range map[string]string{"command": " ", "commands": "\n"} {
		if list, ok := fields[key].([]any); ok {
			words := texts(list)
			if key == "command" && len(words) == 3 && (words[1] == "-c" || words[1] == "-lc") {
				return words[2]
			}
			return strings.Join(words, between)
		}
	}
	return cmp.Or(textAt(fields, "command"), textAt(fields, "cmd"))
}

// texts returns the strings in a list of JSON or TOML.
func texts(value any) (found []string) {
	list, _ := value.([]any)
	for _, item := range list {
		if text, ok := item.(string); ok {
			found = append(found, text)
		}
	}
	return found
}
