package apptest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"
)

// HTTP is the tests' client. It follows no redirect and uses no proxy.
var HTTP = &http.Client{
	Timeout:       2 * Patience,
	Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// A Response is an answer that has been read whole. Its status is 0 if there was none.
type Response struct {
	Status int
	Header http.Header
	Body   []byte

	tb testing.TB
}

// Send makes a request, from any goroutine. A body that is not bytes or a string is sent as JSON.
func Send(tb testing.TB, method, url string, header http.Header, body any) Response {
	tb.Helper()
	var raw []byte
	switch body := body.(type) {
	case nil:
	case []byte:
		raw = body
	case string:
		raw = []byte(body)
	default:
		var err error
		if raw, err = json.Marshal(body); err != nil {
			tb.Error(err)
		}
	}
	request, err := http.NewRequest(method, url, bytes.NewReader(raw))
	if err != nil {
		tb.Error(err)
		return Response{tb: tb}
	}
	if header != nil {
		request.Header = header.Clone()
	}
	response, err := HTTP.Do(request)
	if err != nil {
		tb.Error(err)
		return Response{tb: tb}
	}
	defer response.Body.Close()
	if raw, err = io.ReadAll(response.Body); err != nil {
		tb.Error(err)
	}
	return Response{Status: response.StatusCode, Header: response.Header, Body: raw, tb: tb}
}

// Want fails the test unless the answer has this status and its body holds each of the texts.
func (r Response) Want(status int, texts ...string) Response {
	r.tb.Helper()
	if r.Status != status {
		r.tb.Fatalf("got status %d, want %d: %.1000s", r.Status, status, r.Body)
	}
	for _, text := range texts {
		if !bytes.Contains(r.Body, []byte(text)) {
			r.tb.Fatalf("the answer lacks %q: %.3000s", text, r.Body)
		}
	}
	return r
}

// JSON decodes the body of an answer that must be a success.
func JSON[T any](r Response) (value T) {
	r.tb.Helper()
	if err := json.Unmarshal(r.Body, &value); err != nil || r.Status/100 != 2 {
		r.tb.Fatalf("status %d, error %v: %.1000s", r.Status, err, r.Body)
	}
	return value
}

// Object is the body of a request, which tests also make wrong on purpose.
type Object = map[string]any
