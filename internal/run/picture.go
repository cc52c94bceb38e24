package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// picturesDir is where pasted pictures lie inside. It is no part of the copy.
const picturesDir = "/tmp/pasted"

// pictureTypes are those that models take, with the ending by which agents know them.
var pictureTypes = map[string]string{
	"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp",
}

// handInPictures puts into the sandbox the pictures whose paths make up a paste,
// and returns the paste with their paths inside. Any other paste stays as it is.
func (r *Run) handInPictures(ctx context.Context, paste string) (string, error) {
	var pictures []picture
	for _, name := range pastedPaths(paste) {
		data, err := r.readPicture(name)
		if data == nil {
			return paste, err
		}
		pictures = append(pictures, picture{name, data})
	}
	var inside []string
	moved := false
	for _, p := range pictures {
		name, err := pictureAction.ask(ctx, r, p)
		if err != nil {
			return paste, err
		}
		inside, moved = append(inside, strings.ReplaceAll(name, " ", `\ `)), moved || name != p.Path
	}
	if !moved {
		return paste, nil
	}
	return strings.Join(inside, " ") + paste[len(strings.TrimRight(paste, " \r\n")):], nil
}

// pastedPaths returns the files that a paste names, if it holds nothing else. File
// managers and terminals write them bare, as URLs, or quoted as for a shell.
func pastedPaths(paste string) (paths []string) {
	for _, line := range strings.FieldsFunc(paste, func(r rune) bool { return r == '\r' || r == '\n' }) {
		words := []string{strings.TrimSpace(line)}
		if _, err := os.Lstat(localPath(words[0])); err != nil {
			words = shellWords(line)
		}
		if len(words) == 0 {
			return nil
		}
		for _, word := range words {
			paths = append(paths, localPath(word))
		}
	}
	if slices.Contains(paths, "") || len(paths) > maxPictures {
		return nil
	}
	return paths
}

// shellWords takes the quotes off a line's words, or returns nil if a shell would do more to them.
func shellWords(line string) (words []string) {
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(line)) {
		if err != nil {
			return nil
		}
		text, ok := unquoted(word.Parts)
		if !ok {
			return nil
		}
		words = append(words, text)
	}
	return words
}

func unquoted(parts []syntax.WordPart) (text string, ok bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			inner, ok := unquoted(part.Parts)
			if text += inner; !ok {
				return "", false
			}
		case *syntax.Lit:
			pieces := strings.Split(part.Value, `\\`)
			for i := range pieces {
				pieces[i] = strings.ReplaceAll(pieces[i], `\`, "")
			}
			text += strings.Join(pieces, `\`)
		default:
			return "", false
		}
	}
	return text, true
}

// localPath returns the absolute path that a word stands for, or "".
func localPath(word string) string {
	if link, err := url.Parse(word); err == nil && link.Scheme == "file" && (link.Host == "" ||
		link.Host == "localhost") {
		word = link.Path
	} else if rest, ok := strings.CutPrefix(word, "~/"); ok {
		word = filepath.Join(os.Getenv("HOME"), rest)
	}
	if !filepath.IsAbs(word) {
		return ""
	}
	return filepath.Clean(word)
}

// readPicture returns nil for a file that is no picture, or that a sandbox may have chosen.
func (r *Run) readPicture(name string) ([]byte, error) {
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	open := func() (*os.File, error) { return os.OpenFile(name, flags, 0) }
	// A run can leave links in its own folder, and once applied in the project.
	for _, hostile := range []string{r.Project, filepath.Dir(filepath.Dir(r.folder))} {
		for above := filepath.Dir(name); above != "/"; above = filepath.Dir(above) {
			if fspath.Resolved(above) != hostile {
				continue
			}
			open = func() (*os.File, error) {
				root, err := os.OpenRoot(hostile)
				if err != nil {
					return nil, err
				}
				defer root.Close()
				return root.OpenFile("."+name[len(above):], flags, 0)
			}
		}
	}
	file, err := open()
	if err != nil {
		return nil, nil //nolint:nilerr // then the paste is only text
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, 512)) // all that its type depends on
	if err != nil || pictureTypes[http.DetectContentType(data)] == "" {
		return nil, err
	}
	if data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(data), file), maxPicture+1)); err != nil {
		return nil, err
	}
	if len(data) > maxPicture {
		return nil, hint.Wrap(fmt.Errorf("the picture is over %s, so it stays outside", sandbox.Size(maxPicture)),
			"paste the path of a smaller one")
	}
	return data, nil
}

type picture struct {
	Path string
	Data []byte
}

// pictureAction replies with the picture's path inside.
var pictureAction = register(action[picture, string]{
	name: "picture",
	admit: func(_ *call, p picture) (map[string]any, error) {
		if pictureTypes[http.DetectContentType(p.Data)] == "" {
			return nil, errors.New("only pictures are handed in")
		}
		return map[string]any{"picture": ledger.Digest(p.Data), "bytes": len(p.Data)}, nil
	},
	do: func(ctx context.Context, c *call, p picture) (string, error) {
		// One that the sandbox has already, as in the project, keeps its path.
		if info, err := c.sandbox.Stat(ctx, p.Path); err == nil && info.Size == int64(len(p.Data)) {
			return p.Path, nil
		}
		_, digest, _ := strings.Cut(ledger.Digest(p.Data), ":")
		inside := path.Join(picturesDir, digest[:12]+pictureTypes[http.DetectContentType(p.Data)])
		c.step("handed in %s", visible.Line(p.Path))
		return inside, c.sandbox.WriteFile(ctx, inside, 0o644, bytes.NewReader(p.Data))
	},
})
