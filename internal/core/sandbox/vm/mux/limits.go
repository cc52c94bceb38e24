package mux

const (
	// maxPayload is the most that Linux's virtio console takes in one write.
	maxPayload = 32<<10 - headerSize
	// window is how much of one stream may be sent and not yet read.
	window = 128 << 10
	// MaxStreams bounds the open streams of each end. With window, it lets a peer make this
	// end hold 256 MiB of unread data.
	MaxStreams = 2048
)
