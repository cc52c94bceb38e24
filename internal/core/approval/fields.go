package approval

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/airlock/airlock/internal/base/visible"
)

// fieldsOf reads a body as a form. It is plain only if the fields account for
// every byte, so that a server cannot find more in it than a person was shown.
func fieldsOf(header http.Header, body []byte) (fields []Field, plain bool) {
	kind, parameters, err := mime.ParseMediaType(header.Get("Content-Type"))
	charset := strings.ToLower(parameters["charset"])
	switch {
	case err != nil, len(header["Content-Type"]) > 1, header.Get("Content-Encoding") != "", charset != "" &&
		charset != "utf-8":
	case kind == "application/x-www-form-urlencoded":
		fields, plain = encodedFields(string(body))
	case kind == "multipart/form-data":
		fields, plain = multipartFields(body, parameters["boundary"])
	}
	if !plain {
		return nil, false
	}
	for i, f := range fields {
		fields[i] = Field{visible.UTF8(f.Name), visible.UTF8(f.Value), visible.UTF8(f.File)}
	}
	return fields, true
}

func encodedFields(body string) (fields []Field, plain bool) {
	if body == "" || strings.Contains(body, ";") { // at which some servers split
		return nil, body == ""
	}
	for pair := range strings.SplitSeq(body, "&") {
		key, text, found := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(key)
		value, valueErr := url.QueryUnescape(text)
		if !found || nameErr != nil || valueErr != nil {
			return nil, false
		}
		fields = append(fields, Field{Name: name, Value: value})
	}
	return fields, true
}

// multipartFields writes the fields again as a browser would, and compares.
func multipartFields(body []byte, boundary string) (fields []Field, plain bool) {
	var again bytes.Buffer
	for reader := multipart.NewReader(bytes.NewReader(body), boundary); ; {
		part, err := reader.NextRawPart()
		if err != nil {
			fmt.Fprintf(&again, "--%s--\r\n", boundary)
			return fields, bytes.Equal(again.Bytes(), body)
		}
		value, err := io.ReadAll(part)
		if err != nil || bytes.Contains(value, []byte("--"+boundary)) {
			return nil, false
		}
		field := Field{Name: part.FormName(), Value: string(value), File: part.FileName()}
		fmt.Fprintf(&again, "--%s\r\nContent-Disposition: form-data; name=\"%s\"", boundary, field.Name)
		if kind, _, err := mime.ParseMediaType(part.Header.Get("Content-Type")); err == nil {
			fmt.Fprintf(&again, "; filename=\"%s\"\r\nContent-Type: %s", field.File, kind)
		}
		fmt.Fprintf(&again, "\r\n\r\n%s\r\n", value)
		fields = append(fields, field)
	}
}
