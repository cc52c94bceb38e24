package gitwire

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// maxCommands bounds the lines before a push's pack. A person may have to read them all.
const maxCommands = 500

// An ID is an object's name, in lower-case hex.
type ID string

// IsZero reports whether the name stands for no object.
func (id ID) IsZero() bool { return strings.Trim(string(id), "0") == "" }

func isID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// An Update asks to move a ref.
type Update struct {
	Old, New ID
	Ref      string
}

// A Push is the head of a request to git-receive-pack.
type Push struct {
	Updates []Update
	// Options are those of git push -o.
	Options      []string
	capabilities []string
}

// ReadPush reads a request up to its pack. It takes only what git itself writes,
// so that a server cannot find more in it.
func ReadPush(r io.Reader) (*Push, error) {
	lines, err := readSection(r)
	if err != nil {
		return nil, err
	}
	p := new(Push)
	for _, text := range lines {
		text, capabilities, stated := strings.Cut(text, "\x00")
		fields := strings.Split(text, " ")
		switch {
		case len(fields) == 2 && fields[0] == "shallow" && isID(fields[1]) && !stated:
		case text == "push-cert":
			return nil, errors.New("a signed push cannot be checked")
		case len(fields) != 3 || !isID(fields[0]) || !isID(fields[1]) || len(fields[0]) != len(fields[1]),
			!strings.HasPrefix(fields[2], "refs/") || !gitfile.IsRefName(fields[2]), stated && p.Updates != nil:
			return nil, fmt.Errorf("%.200q is not a command of a push", text)
		default:
			p.Updates = append(p.Updates, Update{ID(fields[0]), ID(fields[1]), fields[2]})
			p.capabilities = append(p.capabilities, strings.Fields(capabilities)...)
		}
	}
	if p.has("push-options") {
		p.Options, err = readSection(r)
	}
	return p, err
}

func (p *Push) has(capability string) bool { return slices.Contains(p.capabilities, capability) }

func readSection(r io.Reader) (lines []string, err error) {
	for len(lines) <= maxCommands {
		payload, err := readLine(r)
		if payload == nil || err != nil {
			return lines, err
		}
		lines = append(lines, strings.TrimSuffix(string(payload), "\n"))
	}
	return nil, fmt.Errorf("it has more than %d refs or options", maxCommands)
}

// Reject answers as a server's hook would, since git shows no text that comes with a 403 here.
func (p *Push) Reject(w http.ResponseWriter, text string) {
	if !p.has("side-band-64k") || !p.has("report-status") && !p.has("report-status-v2") {
		http.Error(w, text, http.StatusForbidden)
		return
	}
	report := line("unpack ok\n")
	for _, update := range p.Updates {
		report += line(fmt.Sprintf("ng %.4000s refused by Airlock\n", update.Ref))
	}
	var answer strings.Builder
	for _, part := range []struct {
		band rune
		data string
	}{{messageBand, text + "\n"}, {dataBand, report + flush}} {
		for piece := range slices.Chunk([]byte(part.data), maxPayload-1) {
			answer.WriteString(line(string(part.band) + string(piece)))
		}
	}
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	_, _ = io.WriteString(w, answer.String()+flush) // fails only if git has gone
}
