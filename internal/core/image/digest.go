package image

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
)

// openChecked returns content that ends in an error unless it is what d says.
func openChecked(ctx context.Context, from source, d descriptor, isManifest bool) (io.ReadCloser, error) {
	if !isDigest(d.Digest) {
		return nil, fmt.Errorf("it names the digest %.80q, and only sha256 is understood", d.Digest)
	}
	body, err := from.open(ctx, d, isManifest)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{check(io.LimitReader(body, min(d.Size, maxBytes)), d.Digest), body}, nil
}

// A checked reader ends in an error unless its bytes had the wanted digest.
type checked struct {
	from   io.Reader
	sum    hash.Hash
	wanted string
}

func check(r io.Reader, digest string) io.Reader { return &checked{r, sha256.New(), digest} }

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	c.sum.Write(p[:n])
	if errors.Is(err, io.EOF) {
		if got := "sha256:" + hex.EncodeToString(c.sum.Sum(nil)); got != c.wanted {
			err = errMismatch(c.wanted, got)
		}
	}
	return n, err
}

var errDigest = errors.New("content does not match its digest")

func errMismatch(wanted, got string) error {
	return hint.Wrap(fmt.Errorf("%w: %.80s was asked for, and %s came", errDigest, visible.Line(wanted), got),
		"it was damaged or changed on the way; try again, or get it from elsewhere")
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}
