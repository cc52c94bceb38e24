package broker

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/airlock/airlock/internal/core/ledger"
)

// The kinds of the broker's receipts.
const (
	kindSend     = "broker-send"
	kindReceive  = "broker-receive"
	kindAck      = "broker-ack"
	kindNack     = "broker-nack"
	kindExtend   = "broker-extend"
	kindReply    = "broker-reply"
	kindCollect  = "broker-collect"
	kindDead     = "broker-dead-letter"
	kindRetry    = "broker-retry"
	kindDrop     = "broker-drop"
	kindConfig   = "broker-config"
	kindLabels   = "broker-labels"
	kindTool     = "broker-tool"
	kindPin      = "broker-pin"
	kindApproval = "broker-approval"
	kindAccess   = "broker-access"
)

const (
	allow = "allow"
	ask   = "ask"
	deny  = "deny"
)

// details are a receipt's context. They hold the config's names and the
// broker's own words, and never a sender's text.
type details = map[string]any

// ErrLedger is wrapped by the error of a call that did nothing because its
// receipt could not be written.
var ErrLedger = errors.New("cannot write to the ledger")

// record returns once the receipts are on disk.
func (b *Broker) record(entries ...ledger.Entry) ([]ledger.Receipt, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	receipts, err := b.ledger.AppendBatch(entries)
	if failedBefore := b.unrecorded.Swap(err != nil); err != nil {
		if !failedBefore {
			b.log.Error("nothing moves until the ledger can be written", "cause", err)
		}
		return nil, fmt.Errorf("%w: %w", ErrLedger, err)
	}
	b.metrics.count(entries, b.log)
	return receipts, nil
}

// shown returns what an agent may see of a receipt. A receipt's index counts
// everyone's doings, so the sender of a one_way channel gets only the hash.
func (a *agent) shown(receipt ledger.Receipt) json.RawMessage {
	if a.blind {
		return json.RawMessage(`{"hash":"` + receipt.Hash.String() + `"}`)
	}
	return receipt.Line()
}
