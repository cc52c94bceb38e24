package native

import "time"

// reapTime covers the kernel's freeing of a large sandbox's memory.
const reapTime = 30 * time.Second
