package delivery

import (
	"io"
	"net/http"
	"strings"
)

// PracticeURL is an endpoint for a shop that has no backend yet. In test mode Pokea answers it in process, so it
// works on a laptop that nothing can reach. Its name is reserved, and can never resolve.
const PracticeURL = "https://practice.invalid"

// Practice reports whether the endpoint is answered by Pokea itself.
func (e *Endpoint) Practice() bool { return !e.Live && e.URL == PracticeURL }

// practice answers [PracticeURL], and passes on every other request.
type practice struct{ others http.RoundTripper }

func (p practice) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.String() != PracticeURL {
		return p.others.RoundTrip(r)
	}
	answer := io.NopCloser(strings.NewReader(`{"received_by":"Pokea","practice":true}`))
	return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: answer, Request: r}, r.Body.Close()
}
