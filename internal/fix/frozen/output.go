package frozen

import (
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// Output is what came of a job. Its text is hostile.
type Output struct {
	sandbox.Result
	// A stream whose middle is missing says so, and is longer than [Job.Keep].
	Stdout, Stderr string

	// Limits are those that it ran under.
	Limits sandbox.Limits
}

// Stopped says which limit the job ran into, or returns "".
func (o Output) Stopped() string {
	if o.Hit == "" {
		return ""
	}
	return o.Limits.Explain(o.Hit)
}

// Failure says how the job failed, with the last of its output, or returns "".
func (o Output) Failure() string {
	if o.Hit != "" || o.ExitCode == 0 {
		return o.Stopped()
	}
	said := strings.TrimSpace(o.Stdout + "\n" + o.Stderr)
	return fmt.Sprintf("exited with %d: %s", o.ExitCode, said[max(0, len(said)-maxSaid):])
}

// A Clip keeps the start and the end of what is written to it, Keep bytes in all.
type Clip struct {
	Keep       int
	head, tail []byte
	total      int64
}

func (c *Clip) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	n := min(len(p), c.Keep/2-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if len(c.tail) > 2*c.Keep {
		c.tail = append(c.tail[:0], c.end()...)
	}
	return len(p), nil
}

func (c *Clip) end() []byte { return c.tail[max(0, len(c.tail)-(c.Keep-len(c.head))):] }

// lost counts the bytes that were not kept.
func (c *Clip) lost() int64 { return max(0, c.total-int64(c.Keep)) }

func (c *Clip) String() string {
	if c.lost() == 0 {
		return string(c.head) + string(c.tail)
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", c.head, c.lost(), c.end())
}
