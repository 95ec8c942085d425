package table

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"
	"regexp"
	"strconv"
)

// tags steps through the tags of a sheet without allocating. A sheet is hundreds of megabytes of very plain
// XML, which encoding/xml reads several times too slowly.
type tags struct {
	scanner *bufio.Scanner
	text    []byte // what came before the tag, still escaped
	name    []byte // without its namespace
	rest    []byte // the attributes
	opens   bool
	closes  bool // a tag such as <v/> does both
}

func newTags(r io.Reader) *tags {
	t := &tags{scanner: bufio.NewScanner(r)}
	t.scanner.Buffer(make([]byte, headBytes), maxRecord)
	t.scanner.Split(t.split)
	return t
}

func (t *tags) next() bool { return t.scanner.Scan() }

func (t *tags) err() error {
	if errors.Is(t.scanner.Err(), bufio.ErrTooLong) {
		return errLongCell
	}
	return damaged(t.scanner.Err())
}

var cdataStart, cdataEnd = []byte("<![CDATA["), []byte("]]>")

func (t *tags) split(data []byte, _ bool) (advance int, token []byte, err error) {
	start := 0
	for ; start < len(data); start++ {
		if data[start] != '<' {
			continue
		}
		if start+1 == len(data) || data[start+1] != '!' || !bytes.HasPrefix(data[start:], cdataStart) {
			break
		}
		length := bytes.Index(data[start:], cdataEnd)
		if length < 0 {
			return 0, nil, nil
		}
		start += length
	}
	length := bytes.IndexByte(data[start:], '>')
	if length < 0 {
		return 0, nil, nil
	}
	tag := data[start+1 : start+length]
	if len(tag) < 1 {
		return 0, nil, errDamaged
	}
	t.text, t.opens = data[:start], tag[0] != '/'
	t.closes = !t.opens || tag[len(tag)-1] == '/'
	from, to := 0, 0
	if !t.opens {
		from, to = 1, 1
	}
	for ; to < len(tag) && tag[to] > ' ' && tag[to] != '/'; to++ {
		if tag[to] == ':' {
			from = to + 1
		}
	}
	t.name, t.rest = tag[from:to], tag[to:]
	return start + length + 1, tag, nil
}

// attribute returns the value of an attribute with a name of one letter, which all that matter have.
func (t *tags) attribute(name byte) []byte {
	for i := 1; i+2 < len(t.rest); i++ {
		if t.rest[i] == name && t.rest[i+1] == '=' && t.rest[i-1] <= ' ' {
			value := t.rest[i+3:]
			return value[:max(0, bytes.IndexByte(value, t.rest[i+2]))]
		}
	}
	return nil
}

// content appends the text of the cell or shared string that has just opened, and steps to its end. It joins
// the runs of formatted text, and leaves out formulas and phonetic guides.
func (t *tags) content(text []byte) ([]byte, error) {
	phonetic := false
	for done := t.closes; !done; {
		if !t.next() {
			return nil, errors.Join(t.err(), errDamaged)
		}
		switch string(t.name) {
		case "c", "si":
			done = true
		case "rPh":
			phonetic = !t.closes
		case "v", "t":
			if !t.opens && !phonetic {
				text = appendUnescaped(text, t.text)
			}
			if len(text) > MaxCell {
				return nil, errLongCell
			}
		}
	}
	return text, nil
}

// controlEscape is how a workbook spells a character that XML forbids.
var controlEscape = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

func appendUnescaped(text, escaped []byte) []byte {
	for len(escaped) > 0 {
		plain, rest, _ := bytes.Cut(escaped, cdataStart)
		if bytes.IndexByte(plain, '&') >= 0 {
			plain = []byte(html.UnescapeString(string(plain)))
		}
		if bytes.Contains(plain, []byte("_x")) {
			plain = controlEscape.ReplaceAllFunc(plain, func(escape []byte) []byte {
				code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
				return []byte(string(rune(code)))
			})
		}
		var literal []byte
		literal, escaped, _ = bytes.Cut(rest, cdataEnd)
		text = append(append(text, plain...), literal...)
	}
	return text
}
