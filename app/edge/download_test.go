package edge_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/gofiber/fiber/v2/middleware/compress"

	"github.com/pokea-gateway/pokea/app/edge"
)

// fetch serves one download, behind a compressing middleware, and starts to fetch it.
func fetch(t *testing.T, writeTimeout time.Duration, write func(context.Context, io.Writer) error) (status int, body io.ReadCloser) {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	app := edge.New(log)
	app.Server().WriteTimeout = writeTimeout
	app.Get("/", compress.New(), func(c *fiber.Ctx) error { return edge.Download(c, log, "a.csv", "text/csv", write) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = app.Listener(listener) }()
	response, err := http.Get("http://" + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = response.Body.Close(), listener.Close() })
	return response.StatusCode, response.Body
}

func lines(count int, then error) func(context.Context, io.Writer) error {
	return func(_ context.Context, w io.Writer) error {
		_, err := io.WriteString(w, strings.Repeat("line\n", count))
		return errors.Join(err, then)
	}
}

func TestADownloadOutlastsTheWriteTimeout(t *testing.T) {
	t.Parallel()
	_, body := fetch(t, time.Nanosecond, lines(100_000, nil))
	if file, err := io.ReadAll(body); err != nil || len(file) != 500_000 {
		t.Fatalf("got %d bytes (%v)", len(file), err)
	}
}

func TestADownloadThatFailsIsNeverTakenForWhole(t *testing.T) {
	t.Parallel()
	if status, _ := fetch(t, time.Minute, lines(10, errors.New("early"))); status != http.StatusInternalServerError {
		t.Errorf("an early failure got status %d", status)
	}
	_, body := fetch(t, time.Minute, lines(100_000, errors.New("late")))
	if _, err := io.ReadAll(body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a late failure ended with %v", err)
	}
}

func TestADownloadStopsWhenItsClientLeaves(t *testing.T) {
	t.Parallel()
	stopped := make(chan struct{})
	_, body := fetch(t, time.Minute, func(ctx context.Context, w io.Writer) (err error) {
		defer close(stopped)
		for err == nil {
			err = lines(1000, nil)(ctx, w)
		}
		return err
	})
	_ = body.Close()
	<-stopped
}
