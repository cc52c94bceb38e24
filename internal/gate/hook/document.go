package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/plainjson"
)

const jsonSpace = " \t\r\n"

// A document is a JSON object that is edited by splicing its bytes, so that
// its order, spacing and line ends stay as its owner left them.
type document struct {
	data  []byte
	start int // past a byte order mark and blank lines
}

// A container is an object or an array in a document.
type container struct {
	open, shut int // the offsets of its brackets
	children   []child
}

// A child is a member or an item.
type child struct {
	key               string
	start, value, end int // of its key, of its value, and just past both
}

// A place is one child of a container.
type place struct {
	parent container
	index  int
}

func (p place) key() string { return p.parent.children[p.index].key }

func parseDocument(data []byte) (*document, error) {
	body := bytes.TrimLeft(bytes.TrimPrefix(data, []byte("\ufeff")), jsonSpace)
	if len(body) == 0 {
		return &document{data: []byte("{}\n")}, nil
	}
	doc := &document{data: slices.Clone(data), start: len(data) - len(body)}
	err := json.Unmarshal(body, new(json.RawMessage))
	if malformed, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not JSON in UTF-8: %w",
			1+bytes.Count(data[:doc.start+int(malformed.Offset)], []byte("\n")), err)
	}
	if body[0] != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return doc, err
}

// containerAt reads the value at an offset. Anything but a container has no children.
func (d *document) containerAt(offset int) container {
	c := container{open: offset}
	decoder := json.NewDecoder(bytes.NewReader(d.data[offset:]))
	opener, _ := decoder.Token() // the document is valid JSON
	if _, ok := opener.(json.Delim); !ok {
		return c
	}
	next := func() int {
		return len(d.data) - len(bytes.TrimLeft(d.data[offset+int(decoder.InputOffset()):], jsonSpace+",:"))
	}
	for decoder.More() {
		item := child{start: next()}
		if opener == json.Delim('{') {
			key, _ := decoder.Token()
			item.key, _ = key.(string)
		}
		item.value = next()
		if decoder.Decode(new(json.RawMessage)) != nil {
			break
		}
		item.end = offset + int(decoder.InputOffset())
		c.children = append(c.children, item)
	}
	c.shut = next()
	return c
}

func (d *document) bytesOf(p place) []byte {
	item := p.parent.children[p.index]
	return d.data[item.value:item.end]
}

func (d *document) items(p place) []place {
	c := d.containerAt(p.parent.children[p.index].value)
	places := make([]place, len(c.children))
	for i := range places {
		places[i] = place{c, i}
	}
	return places
}

// follow goes down through objects to an array, as far as the keys exist.
func (d *document) follow(keys []string) ([]place, error) {
	var trail []place
	for offset := d.start; len(trail) < len(keys); {
		found := place{parent: d.containerAt(offset), index: -1}
		for i, item := range found.parent.children {
			if item.key == keys[len(trail)] {
				found.index = i // of two, the agents read the later
			}
		}
		if found.index < 0 {
			break
		}
		trail, offset = append(trail, found), found.parent.children[found.index].value
		opener, kind := byte('{'), "an object"
		if len(trail) == len(keys) {
			opener, kind = '[', "a list"
		}
		if d.data[offset] != opener {
			return nil, fmt.Errorf("%s is not %s", strings.Join(keys[:len(trail)], "."), kind)
		}
	}
	return trail, nil
}

// appendTo adds an item to the array under some keys, and makes what is missing.
func (d *document) appendTo(keys []string, item any) error {
	trail, err := d.follow(keys)
	if err != nil {
		return err
	}
	into, label := d.containerAt(d.start), ""
	if len(trail) > 0 {
		last := trail[len(trail)-1]
		into = d.containerAt(last.parent.children[last.index].value)
	}
	if missing := keys[len(trail):]; len(missing) > 0 {
		item, label = []any{item}, `"`+missing[0]+`": `
		for _, key := range slices.Backward(missing[1:]) {
			item = map[string]any{key: item}
		}
	}
	unit := d.indentUnit()
	margin := strings.Repeat(unit, len(trail)+1)
	var encoded bytes.Buffer
	encoder := plainjson.NewEncoder(&encoded)
	encoder.SetIndent(margin, unit)
	if err := encoder.Encode(item); err != nil {
		return err
	}
	text, from, to := "\n"+margin+label+strings.TrimSpace(encoded.String()), into.open+1, into.shut
	if count := len(into.children); count > 0 {
		text, from, to = ","+text, into.children[count-1].end, into.children[count-1].end
	} else {
		text += "\n" + margin[len(unit):]
	}
	if bytes.Contains(d.data, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	d.data = slices.Replace(d.data, from, to, []byte(text)...)
	return nil
}

func (d *document) indentUnit() string {
	if top := d.containerAt(d.start); len(top.children) > 0 {
		before := d.data[top.open+1 : top.children[0].start]
		if i := bytes.LastIndexByte(before, '\n'); i >= 0 && i+1 < len(before) {
			return string(before[i+1:])
		}
	}
	return "  "
}

// remove cuts a child out, with one comma.
func (d *document) remove(p place) {
	switch all := p.parent.children; {
	case len(all) == 1:
		d.data = slices.Delete(d.data, p.parent.open+1, p.parent.shut)
	case p.index > 0:
		d.data = slices.Delete(d.data, all[p.index-1].end, all[p.index].end)
	default:
		d.data = slices.Delete(d.data, all[0].start, all[1].start)
	}
}
