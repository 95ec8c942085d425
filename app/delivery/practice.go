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

// OpenPractice has the Store answer [PracticeURL]. The first call must come before anything is sent.
func (s *Store) OpenPractice() {
	client := s.clients[false]
	if _, open := client.Transport.(practice); !open {
		client.Transport = practice{client.Transport}
	}
}

type practice struct{ others http.RoundTripper }

func (p practice) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.String() != PracticeURL {
		return p.others.RoundTrip(r)
	}
	answer := io.NopCloser(strings.NewReader(`{"received_by":"Pokea","practice":true}`))
	return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: answer, Request: r}, r.Body.Close()
}
