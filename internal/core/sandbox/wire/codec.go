package wire

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed reports a message that its sender's own code did not write.
var ErrMalformed = errors.New("malformed message")

// A Message lists its fields once, for both directions.
type Message interface{ Fields(*Codec) }

// A Codec writes the fields that it is shown, or reads into them. Writing never changes
// a field, so many goroutines may send one message.
type Codec struct {
	data    []byte
	reading bool
	err     error
}

// Append adds m's encoding to data.
func Append(data []byte, m Message) []byte {
	c := Codec{data: data}
	m.Fields(&c)
	return c.data
}

// Decode fills m from the start of data and returns what follows.
func Decode(data []byte, m Message) (rest []byte, err error) {
	c := Codec{data: data, reading: true}
	m.Fields(&c)
	return c.data, c.err
}

func (c *Codec) fail() { c.data, c.err = nil, ErrMalformed }

// Int is an integer field.
func Int[T ~int | ~int64 | ~uint8 | ~uint16 | ~uint32](c *Codec, field *T) {
	if !c.reading {
		c.data = binary.AppendVarint(c.data, int64(*field))
		return
	}
	value, n := binary.Varint(c.data)
	if n <= 0 || int64(T(value)) != value {
		c.fail()
		return
	}
	*field, c.data = T(value), c.data[n:]
}

// Bool is a boolean field.
func Bool(c *Codec, field *bool) {
	var n uint8
	if *field {
		n = 1
	}
	if Int(c, &n); c.reading {
		*field = n != 0
	}
}

// Bytes is a field of bytes. A decoded []byte shares the message's memory.
func Bytes[T ~string | ~[]byte](c *Codec, field *T) {
	n := length(c, len(*field))
	if c.reading {
		*field, c.data = T(c.data[:n]), c.data[n:]
	} else {
		c.data = append(c.data, *field...)
	}
}

// List is a field of many items, each of which takes at least one byte.
func List[T any](c *Codec, field *[]T, item func(*Codec, *T)) {
	n := length(c, len(*field))
	if c.reading {
		*field = nil
		if n > 0 {
			*field = make([]T, n)
		}
	}
	for i := range *field {
		item(c, &(*field)[i])
	}
}

// length codes a count, and refuses one that the rest could not hold.
func length(c *Codec, n int) int {
	Int(c, &n)
	if c.reading && (c.err != nil || n < 0 || n > len(c.data)) {
		c.fail()
		return 0
	}
	return n
}

// Verbatim writes fields that are already encoded.
func Verbatim(c *Codec, encoded []byte) { c.data = append(c.data, encoded...) }
