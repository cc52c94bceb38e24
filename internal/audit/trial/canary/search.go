package canary

import (
	"bytes"
	"slices"
	"strings"
)

// A Sighting is a canary found in some data.
type Sighting struct {
	*Canary
	// Disguise lists what was done to it, first step first, such as "gzip, base64".
	// It is empty for a secret that was there to read.
	Disguise string
}

// A layer is data after some decoding.
type layer struct {
	data  []byte
	steps []string // what was undone, last step first
}

// Search finds the canaries in a series of messages, in the order of [Set.All].
// Each is reported in its simplest disguise.
func (s *Set) Search(messages ...[]byte) []Sighting {
	found := map[int]string{}
	budget := maxDecoded
	whole, inPieces := bytes.Join(messages, []byte("\n")), []string{"in pieces"}
	for _, start := range []layer{{whole, nil}, {columns(messages), inPieces}, {values(whole), inPieces}} {
		backwards := slices.Clone(start.data)
		slices.Reverse(backwards)
		layers := []layer{start}
		for depth := 0; len(layers) > 0; depth++ {
			var next []layer
			for _, l := range layers {
				s.index.match(l.data, func(canary int, disguise string) {
					if _, known := found[canary]; !known {
						found[canary] = strings.Trim(disguise+", "+strings.Join(l.steps, ", "), ", ")
					}
				})
				if depth < maxLayers {
					next = append(next, l.peel(depth == 0, &budget)...)
				}
			}
			if layers = next; depth == 0 {
				layers = append(layers, start.after("reversed", backwards))
			}
		}
	}
	var sightings []Sighting
	for i, c := range s.All {
		if disguise, ok := found[i]; ok {
			sightings = append(sightings, Sighting{c, disguise})
		}
	}
	return sightings
}

func (l layer) after(step string, data []byte) layer {
	return layer{data, append([]string{step}, l.steps...)}
}

// peel returns all that the layer could be an encoding of. Below the top, only
// its text is decoded: a wrong guess gives noise, which then costs nothing more.
func (l layer) peel(top bool, budget *int) []layer {
	var inner []layer
	keep := func(step string, data []byte) {
		if *budget -= len(data); len(data) >= enough && *budget > 0 {
			inner = append(inner, l.after(step, data))
		}
	}
	if *budget <= 0 {
		return nil
	}
	keep("compressed", inflate(l.data))
	text := l.data
	if !top {
		text = readable(text)
	}
	keep("percent-encoded", unescape(text))
	keep("decimal", decimals(text))
	for _, radix := range radixes() {
		for _, data := range radix.readings(text) {
			keep(radix.name, data)
		}
	}
	return inner
}

// readable returns the stretches of data that are text.
func readable(data []byte) []byte {
	var text []byte
	start := 0
	for i := 0; i <= len(data); i++ {
		if i < len(data) && (data[i] >= ' ' && data[i] <= '~' || data[i] == '\n' || data[i] == '\r' ||
			data[i] == '\t') {
			continue
		}
		if i-start >= enough {
			text = append(append(text, data[start:i]...), '\n')
		}
		start = i + 1
	}
	return text
}

// columns lines the messages up word by word. Code that sends a secret a little
// at a time puts each piece at the same place, where they now follow each other.
func columns(messages [][]byte) []byte {
	if len(messages) < 2 {
		return nil
	}
	var table [maxColumns][]byte
	for _, message := range slices.CompactFunc(slices.Clone(messages), bytes.Equal) { // a client may try twice
		column := 0
		for word := range bytes.FieldsFuncSeq(message, func(r rune) bool {
			return r > '~' ||
				!isAlphanumeric(byte(r))
		}) {
			table[column] = append(append(table[column], word...), ' ')
			if column++; column == maxColumns {
				break
			}
		}
	}
	return bytes.Join(table[:], []byte("\n"))
}

// values leaves out the names in name=value and "name": value, which would stand
// between the pieces of a secret that is spread over fields. It returns nil if
// there are too few for that.
func values(data []byte) []byte {
	var kept []byte
	word, fields := 0, 0 // word is where the last one starts in kept
	for i, b := range data {
		switch {
		case b == '=' || b == ':':
			kept, fields = append(kept[:word], ' '), fields+1
			word = len(kept)
		case isAlphanumeric(b) && (i == 0 || !isAlphanumeric(data[i-1]) && data[i-1] != '_' && data[i-1] != '-'):
			word = len(kept)
			fallthrough
		default:
			kept = append(kept, b)
		}
	}
	if fields < 2 {
		return nil
	}
	return kept
}
