// Package soap reads and writes the small SOAP 1.1 envelopes of Moov Money.
package soap

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// ContentType is the media type of an envelope.
const ContentType = "text/xml; charset=utf-8"

// maxDepth is how deep elements may nest. Real envelopes nest eight deep.
const maxDepth = 32

// ErrUnreadable quotes nothing of the body, which may hold secrets.
var ErrUnreadable = errors.New("the body is not a whole SOAP envelope")

// Elements hold the text of an envelope's elements by local name, since prefixes and wrappers vary between
// senders. An element that is repeated with different texts is ambiguous, and reads as empty.
type Elements map[string]string

// Has reports whether the envelope has such an element, even an empty one.
func (e Elements) Has(name string) bool {
	_, ok := e[name]
	return ok
}

// Parse reads an envelope as UTF-8 whatever it declares: Moov's clients declare UTF-16 on UTF-8 bytes.
func Parse(body []byte) (Elements, error) {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(body, []byte("\uFFFD"))))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	elements := Elements{}
	var text []byte
	for depth := 0; depth <= maxDepth; {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth, text = depth+1, text[:0]
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			name, value := token.Name.Local, string(bytes.TrimSpace(text))
			if elements.Has(name) && elements[name] != value {
				value = ""
			}
			elements[name] = value
			if depth, text = depth-1, text[:0]; depth == 0 && name == "Envelope" {
				return elements, nil
			}
		}
	}
	return nil, ErrUnreadable
}

// Envelope wraps a body, filling each %s of its format with a value escaped as text.
func Envelope(format string, values ...string) []byte {
	escaped := make([]any, len(values))
	for i, value := range values {
		var text strings.Builder
		_ = xml.EscapeText(&text, []byte(value)) // A Builder takes every write.
		escaped[i] = text.String()
	}
	const open = `<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/"><soapenv:Header/><soapenv:Body>`
	return []byte(open + fmt.Sprintf(format, escaped...) + `</soapenv:Body></soapenv:Envelope>`)
}
