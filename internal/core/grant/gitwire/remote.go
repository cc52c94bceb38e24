package gitwire

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// A Sender makes a request below a repository's URL, and returns the body of a successful answer.
type Sender func(method, path, contentType, body string) (io.ReadCloser, error)

// A Remote is a repository as its server described it a moment ago.
type Remote struct {
	// Refs holds the branches and tags. Head is the default branch, if the server names one.
	Refs map[string]ID
	Head string

	send         Sender
	capabilities []string
}

// ListRefs asks for a repository's refs. It speaks the first version of the protocol, as every server does.
func ListRefs(send Sender) (*Remote, error) {
	body, err := send("GET", "info/refs?service=git-upload-pack", "", "")
	if err != nil {
		return nil, err
	}
	defer body.Close()
	answer := bufio.NewReader(body)
	if _, err := readSection(answer); err != nil { // which names the service
		return nil, err
	}
	r := &Remote{Refs: map[string]ID{}, send: send}
	for {
		payload, err := readLine(answer)
		if payload == nil || err != nil {
			return r, err
		}
		text, capabilities, _ := strings.Cut(strings.TrimSpace(string(payload)), "\x00")
		for capability := range strings.FieldsSeq(capabilities) {
			if head, ok := strings.CutPrefix(capability, "symref=HEAD:"); ok {
				r.Head = head
			}
			r.capabilities = append(r.capabilities, capability)
		}
		// Anyone can put commits under other refs, by opening a pull request.
		if id, ref, _ := strings.Cut(text, " "); strings.HasPrefix(ref, "refs/heads/") ||
			strings.HasPrefix(ref, "refs/tags/") {
			r.Refs[strings.TrimSuffix(ref, "^{}")] = ID(id) // a tag's commit follows the tag
		}
	}
}

// tips returns the commits that the branches and tags are at.
func (r *Remote) tips() []ID { return slices.Compact(slices.Sorted(maps.Values(r.Refs))) }

// fetch asks for a pack with the history of wants, less that of haves, and gives it to read.
func (r *Remote) fetch(wants, haves []ID, shallow bool, read func(io.Reader) error) error {
	var request strings.Builder
	capabilities := ""
	for _, wanted := range []string{
		"multi_ack_detailed", "side-band-64k", "ofs-delta", "no-progress", "filter", "object-format=sha256",
	} {
		if slices.Contains(r.capabilities, wanted) {
			capabilities += " " + wanted
		}
	}
	for _, id := range wants {
		request.WriteString(line(fmt.Sprintf("want %s%s\n", id, capabilities)))
		capabilities = ""
	}
	if shallow {
		request.WriteString(line("deepen 1\n"))
	}
	if slices.Contains(r.capabilities, "filter") {
		request.WriteString(line("filter blob:none\n"))
	}
	request.WriteString(flush)
	for _, id := range haves {
		request.WriteString(line(fmt.Sprintf("have %s\n", id)))
	}
	request.WriteString(line("done\n"))
	body, err := r.send("POST", "git-upload-pack", "application/x-git-upload-pack-request", request.String())
	if err != nil {
		return err
	}
	defer body.Close()
	return read(&packStream{answer: bufio.NewReader(body)})
}

// within reports whether the commits are all in the history of tips: then a
// client that has the tips is sent nothing. In doubt, they are not.
func (r *Remote) within(commits, tips []ID) bool {
	commits = slices.DeleteFunc(slices.Clone(commits), func(id ID) bool { return slices.Contains(tips, id) })
	return len(commits) == 0 || len(tips) > 0 && r.fetch(commits, tips, false, func(pack io.Reader) error {
		if count, err := readCount(pack); err != nil || count > 0 {
			return errors.New("it sends more")
		}
		return nil
	}) == nil
}
