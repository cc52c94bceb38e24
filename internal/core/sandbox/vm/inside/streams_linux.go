package inside

import (
	"errors"
	"sync"

	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// pipes holds those of each request that has no answer yet.
type pipes struct {
	mu   sync.Mutex
	byID map[uint32][]*stdio.Pipe
}

// finish ends the pipes of the requests that match.
func (p *pipes) finish(matches func(id uint32) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, pipes := range p.byID {
		if matches(id) {
			for _, pipe := range pipes {
				pipe.Finish()
			}
			delete(p.byID, id)
		}
	}
}

// passPiped gives the guest a request, with a pipe in the place of each stream.
func (r *relay) passPiped(frame wire.Frame) error {
	var piped vmwire.Piped
	var request wire.Ref
	if err := frame.Decode(&piped); err != nil {
		return err
	}
	if _, err := wire.Decode(piped.Body, &request); err != nil {
		return err
	}
	var files []int
	for _, wanted := range piped.Streams {
		pipe, err := stdio.NewPipe(wanted.Inward, r.boot.UID, r.boot.GID)
		if err != nil {
			return err
		}
		defer pipe.Inside.Close()
		files = append(files, int(pipe.Inside.Fd())) // which also makes it blocking
		r.pipes.mu.Lock()
		r.pipes.byID[request.ID] = append(r.pipes.byID[request.ID], pipe)
		r.pipes.mu.Unlock()
		r.join(pipe, wanted)
	}
	_ = r.guest.Send(piped.Kind, vmwire.Raw(piped.Body), files...) // if the guest has gone, follow says why
	return nil
}

// join relays between a pipe and its stream. Each end hears when the other has gone.
func (r *relay) join(pipe *stdio.Pipe, wanted vmwire.PipeStream) {
	stream := r.session.Claim(wanted.ID)
	if wanted.Inward {
		go func() { _ = errors.Join(stdio.Copy(pipe, stream), pipe.Close(), stream.Close()) }()
		return
	}
	r.outputs.RLock()
	go func() {
		defer r.outputs.RUnlock()
		_ = errors.Join(stdio.Copy(stream, pipe), pipe.Close(), stream.Close())
	}()
}
