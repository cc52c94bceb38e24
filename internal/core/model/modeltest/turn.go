package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
)

// A Turn is the model's answer to one request.
type Turn struct {
	Text  string
	Calls []Call

	// These are for chat completions only.
	Finish  string // the finish_reason, such as "length"; by default the fitting one
	Refusal string
	Tokens  int // reported for the input and for the output; by default 10

	// A Status sends Body as it is, in place of all the above.
	Status int
	Body   string
	Header http.Header

	// Hang answers nothing until the client gives up.
	Hang bool

	pastTheEnd bool
}

// A Call is the use of a tool.
type Call struct {
	Name      string
	Arguments any            // made into JSON; a string is sent as it is
	Provider  map[string]any // further members of a chat completion's call

	id      string
	command string // in place of a name and arguments, for the agent's shell
}

// Say is a turn of plain text.
func Say(text string) Turn { return Turn{Text: text} }

// SayJSON is a turn whose text is v as JSON.
func SayJSON(v any) Turn { return Say(toJSON(v)) }

// Use is a turn that calls one tool.
func Use(tool string, arguments any) Turn {
	return Turn{Calls: []Call{{Name: tool, Arguments: arguments}}}
}

// Shell is a turn that runs command with the shell tool of whichever agent asks.
func Shell(command string) Turn { return Turn{Calls: []Call{{command: command}}} }

// Fail is a turn that is an HTTP error.
func Fail(status int, message string) Turn {
	return Turn{
		Status: status, Body: toJSON(object{
			"type": "error", "error": object{"type": "scripted_error", "message": message},
		}),
	}
}

// Script returns a responder that gives each turn once, and then errors.
func Script(turns ...Turn) func(Request) Turn {
	var given atomic.Int64
	return func(Request) Turn {
		if i := given.Add(1) - 1; i < int64(len(turns)) {
			return turns[i]
		}
		end := Fail(http.StatusBadRequest, "the script has ended")
		end.pastTheEnd = true
		return end
	}
}

type object = map[string]any

func toJSON(v any) string {
	doc, err := json.Marshal(v)
	if err != nil {
		panic(err) // a mistake in a test's script
	}
	return string(doc)
}

func (c Call) arguments() string {
	if text, ok := c.Arguments.(string); ok {
		return text
	}
	if c.Arguments == nil {
		return "{}"
	}
	return toJSON(c.Arguments)
}

// serve answers request, which is the server's number-th.
func (t Turn) serve(w http.ResponseWriter, r *http.Request, request Request, number int) {
	maps.Copy(w.Header(), t.Header)
	w.Header().Set("Content-Type", cmp.Or(t.Header.Get("Content-Type"), "application/json"))
	t.Tokens = cmp.Or(t.Tokens, 10)
	t.Calls = slices.Clone(t.Calls)
	for i := range t.Calls {
		call := &t.Calls[i]
		call.id = fmt.Sprintf("call_%d_%d", number, i)
		if call.command != "" && request.Protocol == Responses {
			call.Name, call.Arguments = "exec_command", object{"cmd": call.command}
		} else if call.command != "" {
			call.Name, call.Arguments = "Bash", object{"command": call.command}
		}
	}
	switch id := fmt.Sprintf("answer_%d", number); {
	case t.Hang:
		<-r.Context().Done()
	case t.Status != 0:
		w.WriteHeader(t.Status)
		_, _ = io.WriteString(w, t.Body) // a client that has left needs no answer
	case request.Protocol == Chat && request.stream:
		t.streamCompletion(w, id)
	case request.Protocol == Chat:
		fmt.Fprint(w, toJSON(t.completion(id)))
	case request.Protocol == Messages && !request.stream:
		fmt.Fprint(w, toJSON(t.message(id)))
	case request.Protocol == Messages:
		stream(w, t.messageEvents(id))
	default:
		stream(w, t.responseEvents(id))
	}
}
