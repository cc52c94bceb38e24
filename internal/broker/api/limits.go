package api

import (
	"time"

	"github.com/airlock/airlock/internal/broker"
)

const (
	// maxConnections bounds memory under a flood. More wait in the kernel.
	maxConnections = 4096

	// maxHeaderBytes fits any token, key and labels.
	maxHeaderBytes = 16 << 10

	// maxDiscardBytes of a body that is too long are read and thrown away,
	// because many clients look at no answer until they have sent it all.
	maxDiscardBytes = 64 << 20

	// A client that is slower than these gives up its connection.
	headerTimeout = 10 * time.Second
	bodyTimeout   = 30 * time.Second
	writeTimeout  = broker.MaxWait + time.Minute
	proxyTimeout  = 2*broker.MaxToolWait + writeTimeout // an approval, and then the call
	idleTimeout   = 2 * time.Minute

	// shutdownTimeout is how long requests under way may take to finish.
	shutdownTimeout = 10 * time.Second

	// defaultReceive is how many messages a receiver gets unless it says.
	defaultReceive = 100

	// defaultToolReceive is lower, since a model takes its time over each.
	defaultToolReceive = 10

	// defaultReplyWait is how long a request waits unless it says.
	defaultReplyWait = 30 * time.Second

	// maxAckBytes fits [broker.MaxBatch] ids.
	maxAckBytes = 64 << 10

	// The MCP library parses a request before a channel's caps can apply, so
	// these come first: the largest message, and room for JSON-RPC around it.
	maxMCPBytes = broker.MaxMessageBytes + 16<<10
	maxMCPDepth = broker.MaxDepth + 4

	// maxMCPRequests bounds the requests of one agent that are served at once.
	maxMCPRequests = 32
)
