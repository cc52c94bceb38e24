package gate

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/airlock/airlock/internal/base/textfile"
)

// A BatchVerdict is the verdict on one row of a batch.
type BatchVerdict struct {
	ID json.RawMessage `json:"id"` // as the row had it
	Verdict
}

// CheckBatch decides on JSON Lines of {id, lang, code}, and hands over each
// verdict as soon as its row is read. A row without a language has lang. One
// that cannot be read is denied, so that no row's answer is lost.
func (p *Policy) CheckBatch(rows io.Reader, lang Lang, place Place, each func(BatchVerdict) error) error {
	lines := bufio.NewReaderSize(transform.NewReader(rows, unicode.BOMOverride(transform.Nop)), 64<<10)
	for number := 1; ; number++ {
		line, whole, err := readRow(lines)
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("cannot read line %d of the batch: %w", number, err)
		}
		if len(bytes.TrimSpace(line)) > 0 {
			if err := each(p.checkRow(line, whole, number, lang, place)); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}

// readRow returns the next line, or its start if it is longer than a row may be.
func readRow(lines *bufio.Reader) (line []byte, whole bool, err error) {
	for {
		part, err := lines.ReadSlice('\n')
		if len(line) <= maxRow {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, len(line) <= maxRow, err
		}
	}
}

func (p *Policy) checkRow(line []byte, whole bool, number int, lang Lang, place Place) BatchVerdict {
	members, err := membersOf(textfile.Decode(line))
	id := members["id"]
	if !whole {
		return BatchVerdict{
			id, Refusal("limit", fmt.Sprintf("line %d of the batch is longer than %d bytes; split its code up",
				number, maxRow)),
		}
	}
	var code *string
	switch {
	case err != nil:
	case json.Unmarshal(members["code"], &code) != nil || code == nil:
		err = errors.New(`it has no string under "code"`)
	case members["lang"] != nil && json.Unmarshal(members["lang"], &lang) != nil:
		err = errors.New(`its "lang" is not a string`)
	}
	if err != nil {
		return BatchVerdict{
			id,
			Refusal("row", fmt.Sprintf(`line %d of the batch: %v; write one {"id", "lang", "code"} on each line`,
				number, err)),
		}
	}
	return BatchVerdict{id, p.Check(lang, CleanCode(*code), place)}
}

// membersOf returns an object's members, and with an error those before the
// fault. Keys match exactly and only once: decoding into a struct would judge
// "Code", or a second "code", where the caller goes on to run the first.
func membersOf(line []byte) (map[string]json.RawMessage, error) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, errors.New("it is not a JSON object")
	}
	members := map[string]json.RawMessage{}
	for decoder.More() {
		var value json.RawMessage
		token, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		key, _ := token.(string)
		if members[key] != nil {
			return members, fmt.Errorf("it has the key %.40q twice", key)
		}
		members[key] = value
	}
	return members, json.Unmarshal(line, new(json.RawMessage))
}

// CleanCode returns code without what an editor added: a byte order mark, and
// carriage returns at the ends of lines. [Gate.Exec] checks and runs this form.
// A lone CR stays, since it ends no line in Bash.
func CleanCode(code string) string {
	return strings.ReplaceAll(string(textfile.Decode([]byte(code))), "\r\n", "\n")
}
