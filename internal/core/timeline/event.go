// Package timeline records what happened inside a sandbox.
//
// The timeline is a witness and never a wall: a second thread can change a
// path after it was read, and every string in it was chosen by the sandbox.
//
// A [Writer] keeps events in a file of bounded size. [Events], [Follow] and
// [Index] read it back, and a [Tree] arranges it by process. The file is JSON
// Lines: the header {"timeline":1}, then one [Event] a line. A last line
// without its newline is not yet written, or was torn by a crash.
package timeline

import "time"

// Kind says what an [Event] records.
type Kind string

// The kinds of event.
const (
	Exec    Kind = "exec"    // a process started the program Path with Argv
	Fork    Kind = "fork"    // a process that ran no program of its own, named so that its children have a parent
	Write   Kind = "write"   // Path was opened for writing, made (as a hard link to From, if set), or had its mode changed
	Delete  Kind = "delete"  // Path was removed
	Rename  Kind = "rename"  // From became Path
	Read    Kind = "read"    // Path was opened for reading; if Refused, it is not there
	DNS     Kind = "dns"     // Host was looked up
	Connect Kind = "connect" // a connection to Host and Port was asked for
	Listen  Kind = "listen"  // a server began to listen on Port
	Prompt  Kind = "prompt"  // the agent sent its model the new prompt Reason
	Call    Kind = "call"    // the model asked for a [ToolCall]
	Step    Kind = "step"    // a door's own step, described by Reason
	Dropped Kind = "dropped" // Count events were not kept
)

// Event is one thing that a process did. Process ids and paths are as seen
// inside the sandbox.
type Event struct {
	Time    time.Time `json:"time"`
	Kind    Kind      `json:"kind"`
	PID     int       `json:"pid"`
	PPID    int       `json:"ppid"`
	Argv    []string  `json:"argv,omitempty"`
	Path    string    `json:"path,omitempty"`
	From    string    `json:"from,omitempty"`
	Host    string    `json:"host,omitempty"`
	Port    int       `json:"port,omitempty"`
	Flagged bool      `json:"flagged"`
	Refused bool      `json:"refused,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Count   int       `json:"count,omitempty"`
	// Live marks a step in a sandbox that goes on. After any other, process ids start again.
	Live bool `json:"live,omitempty"`
}

// Kinds lists every kind of event.
func Kinds() []Kind {
	return []Kind{
		Exec, Fork, Write, Delete, Rename, Read, DNS, Connect, Listen, Request, Sent, Placeholder,
		Prompt, Call, Step, Dropped,
	}
}
