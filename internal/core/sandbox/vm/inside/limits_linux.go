package inside

import "time"

const (
	// beatPause is well below the least that the host waits for a sign of life.
	beatPause = 500 * time.Millisecond
	// lingerTime is how long a connection's last bytes may wait for a reader.
	lingerTime = 2 * time.Second
	// writeDelay, in hundredths of a second, is how long a write to an open file
	// may stay in the machine, and how often the kernel looks for such writes.
	writeDelay = "50"
	// clockSlack is the lead that is left alone, so that time seldom steps back.
	clockSlack = 2 * time.Second
	// openFiles and maxOpenFiles replace the kernel's 1,024 and 4,096, which a
	// distribution's init would raise too.
	openFiles, maxOpenFiles = 1 << 16, 1 << 19
	// transferSize is the most that Linux's virtio transport moves in a 9P message.
	transferSize = "512000"
)
