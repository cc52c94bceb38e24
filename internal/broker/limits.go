package broker

import (
	"time"

	"github.com/airlock/airlock/internal/broker/schema"
	"github.com/airlock/airlock/internal/broker/store"
)

// DefaultListen is the broker's address unless the config names another.
const DefaultListen = "127.0.0.1:7400"

// What a channel gets for a setting that it leaves out. The caps on one
// message are [schema.DefaultCaps].
const (
	defaultRate        = 5000   // a second for each sender: no agent is slowed, and a flood is
	defaultBacklog     = 10_000 // 640 MB on disk if every message is as large as it may be
	defaultMaxDead     = 10_000
	defaultAckWait     = 30 * time.Second // one turn of a model
	defaultMaxAttempts = 5
)

// The most that a channel may ask for.
const (
	// MaxMessageBytes is what fits one JetStream message.
	MaxMessageBytes = store.MaxBody

	// MaxDepth is far beyond any schema, and far below what strains a parser's stack.
	MaxDepth = 100

	maxBacklog = 1_000_000 // each waiting message takes about 300 bytes of memory
	maxFilters = 8
	maxLabels  = 32 // on one relayed message
)

// Limits on one request.
const (
	// MaxBatch bounds the messages of one send, receive or ack. Their receipts
	// fit one write to the ledger.
	MaxBatch = 1000

	// MaxBatchBytes bounds their bytes.
	MaxBatchBytes = 4 << 20

	// MaxWait is below the idle limit of common proxies. A longer wait is cut to it.
	MaxWait = 55 * time.Second

	maxKeyBytes = 256

	// maxLease bounds a nack's delay and one extension, so that a slip cannot hide a message for good.
	maxLease = 12 * time.Hour
)

const (
	// agentBufferBytes bounds the request bodies of one agent that are in
	// memory together, and likewise the messages that it is slow to read. More
	// requests wait, and hold up nobody else.
	agentBufferBytes = 32 << 20

	// Each refusal costs a receipt, so past this many a second an agent's
	// refusals are answered more slowly. Strangers share one allowance.
	refusalsPerSecond = 1000
	refusalBurst      = 2 * MaxBatch

	// sweepInterval is how often dead letters are moved and old records removed.
	sweepInterval = 500 * time.Millisecond

	maxConfigBytes = 1 << 20
	maxLabelsBytes = 16 << 20
)

// Limits on the calls of an MCP server's tools.
const (
	defaultToolTimeout  = 5 * time.Minute  // a build or a long query
	defaultAskWait      = 50 * time.Second // MCP clients commonly give up after a minute
	defaultBudgetPeriod = 24 * time.Hour

	// MaxToolWait bounds a server's timeout, and its ask_wait.
	MaxToolWait = time.Hour

	// approvalLifetime is how long a question, or an answer that no call has used, is kept.
	approvalLifetime = time.Hour

	// maxHeldCalls, of one agent at one server, is as many as a person will read.
	maxHeldCalls = 16

	// listingLifetime is how long calls rely on a server's list of tools if it
	// announces no change. Asking before every call would double their cost.
	listingLifetime = time.Second

	maxServerKeyBytes = 16 << 10
	maxPinsBytes      = 64 << 20
)

// toolCaps fit the arguments of a call that writes a large file.
func toolCaps() schema.Caps {
	return schema.Caps{Bytes: MaxMessageBytes, Depth: 32, Fields: 16 << 10, Cost: 1_000_000}
}
