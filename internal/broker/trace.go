package broker

import "regexp"

// TraceBits is what a traceparent lets a sender say beside its message.
const TraceBits = 128 + 64 + 8

var (
	traceparent = regexp.MustCompile(`^00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)
	zeroTraceID = regexp.MustCompile(`-0{16,}-`)
)

// trace returns a W3C traceparent if it is valid and the channel carries them.
// Any other is dropped and not refused: HTTP libraries add the header unasked.
func (c *channel) trace(header string) string {
	if c.Traceparent && traceparent.MatchString(header) && !zeroTraceID.MatchString(header) {
		return header
	}
	return ""
}
