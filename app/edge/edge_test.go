package edge_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/edge"
)

// exchange writes raw bytes to a server that echoes each request's client and the size of its body, and returns the
// answer's status and body. The status is 0 if the server just closed the connection.
func exchange(t *testing.T, proxies edge.Proxies, request string) (int, string) {
	t.Helper()
	app := edge.New(slog.New(slog.DiscardHandler))
	app.Post("/", func(c *fiber.Ctx) error { return c.SendString(fmt.Sprint(proxies.Client(c), " ", len(c.Body()))) })
	app.Post("/panic", func(*fiber.Ctx) error { panic("a secret") })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	go func() { _ = app.Listener(listener) }()
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	go func() { _, _ = io.WriteString(conn, request) }()
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if failure, ok := err.(net.Error); ok && failure.Timeout() { //nolint:errorlint // It is not wrapped.
		t.Fatal("the server kept the connection open")
	} else if err != nil {
		return 0, ""
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body)
	return answer.StatusCode, string(body)
}

const head = "POST / HTTP/1.1\r\nHost: pokea\r\n"

func TestSlowAndOversizedRequestsAreCutOff(t *testing.T) {
	t.Parallel()
	chunk := "1000\r\n" + strings.Repeat("x", 4096) + "\r\n"
	cases := map[string]struct {
		request string
		status  int
	}{
		"a client that says nothing":    {"", 0},
		"headers that never end":        {head, http.StatusRequestTimeout},
		"a body that never ends":        {head + "Content-Length: 100000\r\n\r\n" + strings.Repeat("x", 50_000), http.StatusBadRequest},
		"headers over 16 KB":            {head + "Cookie: " + strings.Repeat("x", 16<<10) + "\r\n\r\n", http.StatusRequestHeaderFieldsTooLarge},
		"a body said to be enormous":    {head + "Content-Length: 10000000000\r\n\r\n" + strings.Repeat("x", 50_000), http.StatusRequestEntityTooLarge},
		"a chunked body past the limit": {head + "Transfer-Encoding: chunked\r\n\r\n" + strings.Repeat(chunk, 65), http.StatusRequestEntityTooLarge},
		"a chunked body at the limit":   {head + "Transfer-Encoding: chunked\r\n\r\n" + strings.Repeat(chunk, 64) + "0\r\n\r\n", http.StatusOK},
		"a handler that panics":         {"POST /panic HTTP/1.1\r\nHost: pokea\r\nContent-Length: 0\r\n\r\n", http.StatusInternalServerError},
	}
	done := make(chan bool) // They all wait out the same ten seconds, however few tests may run in parallel.
	for name, c := range cases {
		go func() {
			done <- t.Run(name, func(t *testing.T) {
				status, body := exchange(t, nil, c.request)
				if closed := status == 0 || status == http.StatusRequestTimeout; status != c.status && (c.status != 0 || !closed) || strings.Contains(body, "secret") {
					t.Errorf("got %d %s, want %d", status, body, c.status)
				}
			})
		}()
	}
	for range cases {
		<-done
	}
}

func TestTheClientCannotChooseItsAddress(t *testing.T) {
	t.Parallel()
	trusted := edge.Proxies{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("10.0.0.0/8")}
	for _, c := range []struct {
		proxies         edge.Proxies
		forwarded, want string
	}{
		{nil, "192.0.2.1", "127.0.0.1"},
		{trusted, "192.0.2.1", "192.0.2.1"},
		{trusted, "192.0.2.1, 198.51.100.7:4711, 10.0.0.2", "198.51.100.7"},
		{trusted, "192.0.2.1\r\nX-Forwarded-For: 198.51.100.7", "198.51.100.7"},
		{trusted, "192.0.2.1, unknown", "invalid IP"},
	} {
		if _, got := exchange(t, c.proxies, head+"X-Forwarded-For: "+c.forwarded+"\r\nContent-Length: 2\r\n\r\n{}"); got != c.want+" 2" {
			t.Errorf("%q: got %q, want %s", c.forwarded, got, c.want)
		}
	}
}
