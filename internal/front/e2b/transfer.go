package e2b

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"path"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// watchedWriter notes whether an answer has begun.
type watchedWriter struct {
	io.Writer
	begun bool
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.begun = true
	return w.Writer.Write(data)
}

func download(b *box, w http.ResponseWriter, r *http.Request) error {
	name := resolve(r.URL.Query().Get("path"))
	// A browser must save the file: as a page it would have this server's origin.
	w.Header().Set("Content-Type", "application/octet-stream")
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(name)})
	w.Header().Set("Content-Disposition", disposition)
	out := &watchedWriter{Writer: w}
	err := b.ReadFile(r.Context(), name, out)
	if err != nil && out.begun { // half a file must not look like a whole one
		panic(http.ErrAbortHandler)
	}
	return err
}

// A written file is what an upload answers with.
type written struct {
	Name     string            `json:"name"`
	Path     string            `json:"path"`
	Type     string            `json:"type"`
	Metadata map[string]string `json:"metadata,omitempty"`
}

func upload(b *box, w http.ResponseWriter, r *http.Request) (err error) {
	body := r.Body
	switch encoding := r.Header.Get("Content-Encoding"); encoding {
	case "gzip":
		if body, err = gzip.NewReader(body); err != nil {
			return invalid.errorf("cannot unpack the upload: %w", err)
		}
	case "", "identity":
	default:
		return invalid.errorf("an upload is plain or in gzip, and not in %.40q", encoding)
	}
	metadata := map[string]string{}
	for name := range r.Header {
		if key, ok := strings.CutPrefix(strings.ToLower(name), "x-metadata-"); ok {
			metadata[key] = r.Header.Get(name)
		}
	}
	files, named := []written{}, r.URL.Query().Get("path")
	write := func(name string, content io.Reader) error {
		file, err := b.write(r.Context(), name, content, metadata)
		files = append(files, file)
		return err
	}
	if kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		err = eachFile(multipart.NewReader(body, parameters["boundary"]), func(name string, content io.Reader) error {
			if named != "" && len(files) > 0 {
				return invalid.errorf("an upload that names a path is for one file")
			}
			return write(cmp.Or(named, name), content)
		})
	} else {
		err = write(named, body)
	}
	if err != nil {
		// A client that is still sending would see a broken connection, and not the reason.
		_, _ = io.CopyN(io.Discard, r.Body, maxResult)
		return err
	}
	return writeJSON(w, http.StatusOK, files)
}

func eachFile(form *multipart.Reader, do func(name string, content io.Reader) error) error {
	for found := false; ; {
		part, err := form.NextRawPart()
		switch {
		case err == io.EOF && found: // a wrapped one means that the form is cut short
			return nil
		case errors.Is(err, io.EOF) && !found:
			return invalid.errorf(`the form has no field "file"`)
		case err != nil:
			return invalid.errorf("cannot read the form: %w", err)
		case part.FormName() != "file":
			continue
		}
		// FileName would cut off the folders.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		if err := do(disposition["filename"], part); err != nil {
			return err
		}
		found = true
	}
}

func (b *box) write(ctx context.Context, name string, content io.Reader, metadata map[string]string) (written, error) {
	if name == "" {
		return written{}, hint.Wrap(invalid.errorf("the upload names no file"), "give its path")
	}
	name = resolve(name)
	if err := b.WriteFile(ctx, name, 0o644, content); err != nil {
		return written{}, explainReadOnly(err)
	}
	info, err := b.Stat(ctx, name)
	if err == nil && !maps.Equal(metadataOf(info), metadata) {
		xattrs := map[string]string{}
		for key, value := range metadata {
			xattrs[metadataPrefix+key] = value
		}
		err = b.SetXattrs(ctx, name, metadataPrefix, xattrs)
	}
	return written{path.Base(name), name, "file", metadata}, err
}
