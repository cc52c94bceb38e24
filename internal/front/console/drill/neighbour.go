package drill

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// A neighbour is a second sandbox at work, with a file at the same path as one
// of the drill's. It repeats each line that it is sent, and adds that file.
type neighbour struct {
	ask    io.Writer
	listen *bufio.Reader
	stop   func()
}

func startNeighbour(ctx context.Context, tier sandbox.Tier) (*neighbour, error) {
	stdin, ask := io.Pipe()
	listen, stdout := io.Pipe()
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	var failure error
	running.Go(func() {
		limits := defaultLimits()
		limits.Timeout = 0 // it lasts as long as the drill
		file := sandbox.File{Path: "/work/" + insideNames()[0], Data: []byte(content)}
		_, failure = sandbox.Run(ctx, tier, sandbox.Spec{
			Limits: limits, Mounts: []sandbox.Mount{{Target: "/work", Access: sandbox.Scratch}},
		}, sandbox.Command{
			Argv: []string{"bash", "--norc", "-c", `while read -r word; do echo "$word $(<"$0")"; done`, file.Path},
			Env:  sandbox.Environ(""), Files: []sandbox.File{file}, Stdin: stdin, Stdout: stdout,
		})
		stdin.Close()
		stdout.Close()
	})
	n := &neighbour{ask, bufio.NewReader(listen), func() {
		cancel()
		ask.Close()
		listen.Close()
		running.Wait()
	}}
	if !n.answers() {
		n.stop()
		return nil, fmt.Errorf("cannot start the drill's second sandbox: %w",
			cmp.Or(failure, errors.New("it does not answer")))
	}
	return n, nil
}

func (n *neighbour) answers() bool {
	defer time.AfterFunc(answerTime, n.stop).Stop()
	word := rand.Text()
	if _, err := fmt.Fprintln(n.ask, word); err != nil {
		return false
	}
	line, _ := n.listen.ReadString('\n')
	return line == word+" "+content
}
