package queue

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/airlock/airlock/internal/base/hint"
)

// A blob names some bytes, and either holds them or says where they are.
type blob struct {
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
	Data   []byte `json:"data,omitempty"`
	Object string `json:"object,omitempty"`
}

// spool returns a file that has no name, and so cannot be left behind.
func spool() (*os.File, error) {
	file, err := os.CreateTemp("", "airlock-spool")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

// store keeps what write produces: in the blob itself if that is allowed and it
// is small, else in the object store.
func (c *Cluster) store(ctx context.Context, mayInline bool, write func(io.Writer) error) (b blob, err error) {
	file, err := spool()
	if err != nil {
		return b, err
	}
	defer file.Close()
	hash := sha256.New()
	if err := write(io.MultiWriter(file, hash)); err != nil {
		return b, err
	}
	if b.Size, err = file.Seek(0, io.SeekCurrent); err != nil {
		return b, err
	}
	b.Digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	if mayInline && b.Size <= maxInlineBytes {
		b.Data, err = io.ReadAll(io.NewSectionReader(file, 0, b.Size))
		return b, err
	}
	err = retry(ctx, b.Size, func(ctx context.Context) error {
		b.Object = rand.Text() // a try that failed half-way expires by itself
		_, err := c.objects.Put(ctx, jetstream.ObjectMeta{Name: b.Object}, io.NewSectionReader(file, 0, b.Size))
		return err
	})
	if err != nil {
		return b, hint.Wrap(fmt.Errorf("cannot put %d bytes in the object store: %w", b.Size, err),
			"see that the cluster is up and has room")
	}
	return b, nil
}

var errAltered = errors.New("the bytes from NATS are not those that were sent")

// load hands a blob's bytes to read, once all of them have matched its digest.
func (c *Cluster) load(ctx context.Context, b blob, limit int64, read func(io.Reader) error) error {
	if b.Size < 0 || b.Size > limit {
		return fmt.Errorf("it has %d bytes, and the limit is %d", b.Size, limit)
	}
	file, err := spool()
	if err != nil {
		return err
	}
	defer file.Close()
	if b.Object == "" {
		_, err = file.Write(b.Data)
	} else {
		err = retry(ctx, b.Size, func(ctx context.Context) error { return c.download(ctx, b, file) })
	}
	if err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, b.Size)); err != nil {
		return err
	}
	if fmt.Sprintf("sha256:%x", hash.Sum(nil)) != b.Digest {
		return errAltered
	}
	return read(io.NewSectionReader(file, 0, b.Size))
}

// download takes "not found" for a passing error, as a replica that lags says so too.
func (c *Cluster) download(ctx context.Context, b blob, file *os.File) error {
	object, err := c.objects.Get(ctx, b.Object)
	if err != nil {
		return err
	}
	defer object.Close()
	if info, err := object.Info(); err != nil || int64(info.Size) != b.Size {
		return permanentError{errAltered}
	}
	_, err = io.CopyN(io.NewOffsetWriter(file, 0), object, b.Size)
	return err
}

// discard frees a blob's room early. If that fails, it expires.
func (c *Cluster) discard(ctx context.Context, b blob) {
	if b.Object != "" {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pollPause)
		defer cancel()
		_ = c.objects.Delete(ctx, b.Object)
	}
}
