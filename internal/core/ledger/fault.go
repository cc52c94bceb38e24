package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/airlock/airlock/internal/base/hint"
)

// A Cause says which check of a record failed.
type Cause string

// The causes, in the order in which the checks are made.
const (
	CauseEncoding   Cause = "encoding"   // not a receipt in its one valid encoding
	CauseHash       Cause = "hash"       // the content does not give the hash
	CauseSignature  Cause = "signature"  // the signature does not fit the hash
	CauseOrder      Cause = "order"      // a receipt is missing, repeated or moved
	CauseLink       Cause = "link"       // prev is not the hash of the receipt before
	CauseKey        Cause = "key"        // signed, but not by the key trusted for that place
	CauseCheckpoint Cause = "checkpoint" // the checkpoint is malformed or not signed by the ledger
	CauseQuorum     Cause = "quorum"     // too few witnesses cosigned the checkpoint
	CauseTruncated  Cause = "truncated"  // receipts are missing at the end
	CauseHistory    Cause = "history"    // the checkpoint is of other receipts than these
)

// A Fault is the verdict that a record is not intact. Any other error from this
// package means that no verdict was reached.
type Fault struct {
	Cause   Cause  `json:"cause"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`

	// In a chain, Index is the place of the first bad or missing receipt, and
	// Line is where in the file the trouble is, from 1, if it is on one line.
	Index *int64 `json:"index,omitempty"`
	Line  int64  `json:"line,omitempty"`
}

func faultf(cause Cause, format string, args ...any) *Fault {
	return &Fault{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

func (f *Fault) hint(text string) *Fault {
	f.Hint = text
	return f
}

func (f *Fault) at(index, line int64) *Fault {
	f.Index, f.Line = &index, line
	return f
}

func (f *Fault) Error() string {
	text := f.Message
	if f.Index != nil && f.Line > 0 {
		text = fmt.Sprintf("receipt %d (line %d): %s", *f.Index, f.Line, text)
	} else if f.Index != nil {
		text = fmt.Sprintf("receipt %d: %s", *f.Index, text)
	}
	return hint.Join(text, f.Hint)
}

// Cure returns the hint.
func (f *Fault) Cure() string { return f.Hint }

// diagnose explains why line, which stops being a receipt at offset, is not
// one. It only chooses the words: the verdict has been reached.
func diagnose(line []byte, offset int) *Fault {
	if len(line) > MaxReceipt {
		return faultf(CauseEncoding, "it is longer than the %d bytes that a receipt may have", MaxReceipt)
	}
	generic, err := decodeGeneric(line)
	members, _ := generic.(map[string]any)
	version, _ := members["version"].(json.Number)
	switch _, isList := generic.([]any); {
	case len(line) == 0:
		return faultf(CauseEncoding, "there is no receipt, only blank space")
	case offset < len(line) && line[offset] == '\r':
		return faultf(CauseEncoding, "it has a carriage return at byte %d, and lines must end in LF or CRLF", offset+1).
			hint(`convert the line ends: tr '\r' '\n' < FILE`)
	case isList || string(line) == "[":
		return faultf(CauseEncoding, "it is a JSON list, and not a receipt").
			hint("put one receipt on each line: jq -c '.[]' FILE")
	case members["receipt"] != nil:
		return faultf(CauseEncoding, "it is a document that holds a receipt, and not the receipt itself").
			hint("take the receipt out: jq -c .receipt FILE")
	case version != "" && version != "1":
		return faultf(CauseEncoding, "it says that its format is version %.20s, and this Airlock reads version 1",
			version)
	case err == nil && json.Valid(line) && isReceiptOnceCompact(members):
		return faultf(CauseEncoding,
			"it was reformatted (its spacing, escapes or order of members changed at byte %d), and a receipt has "+
				"only one valid encoding", offset+1).
			hint(`write it compactly, and verify that: jq -cS . FILE, or in Python json.dumps(receipt, separators=(",", ":"), sort_keys=True)`)
	case string(line) == "{":
		return faultf(CauseEncoding, "it was reformatted over several lines, and a receipt is one line").
			hint("write one receipt on each line, and verify that: jq -cS . FILE")
	case offset == 0 && line[0] != '{':
		return faultf(CauseEncoding, "it is not a receipt: it starts with %.20q", line).
			hint("export whole receipts with: airlock receipts --json")
	case offset == len(line):
		return faultf(CauseEncoding, "it is cut off after %d bytes", len(line))
	}
	return faultf(CauseEncoding, "it was changed or rewritten: no receipt has %.32q at byte %d, after %q",
		line[offset:], offset+1, lastMember(line[:offset]))
}

// lastMember returns the end of text from its last name on, to say where it stops.
func lastMember(text []byte) []byte {
	const shown = 40
	return text[max(bytes.LastIndexAny(text, "{,"), len(text)-shown, 0):]
}

func isReceiptOnceCompact(members map[string]any) bool {
	compact, err := json.Marshal(members)
	_, s := scanReceipt(compact)
	return err == nil && !s.failed
}
