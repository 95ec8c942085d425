package edge

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
)

// MaxBody is the largest body taken, in bytes, on every route but an upload.
const MaxBody = 256 << 10

// A client that is cut off in mid-body sees a reset and not our answer, so this much of a refused body is read
// and dropped first.
const (
	maxDrain  = 16 << 20
	drainTime = time.Second
)

var errTooLarge = fiber.NewError(fiber.StatusRequestEntityTooLarge, fmt.Sprintf("The body is over %d KB.", MaxBody>>10))

// isUpload picks the routes whose handlers read the body themselves, as a stream, with [Upload].
func isUpload(c *fiber.Ctx) bool {
	path := c.Path()
	return c.Method() == fiber.MethodPost && strings.HasSuffix(path, "/statements") && !strings.HasPrefix(path, "/c/")
}

// Upload returns the body of an upload, and allows it the given time to arrive. The caller bounds its size.
func Upload(c *fiber.Ctx, allow time.Duration) io.Reader {
	_ = c.Context().Conn().SetReadDeadline(time.Now().Add(allow)) // A closed connection shows on reading.
	if stream := c.Request().BodyStream(); stream != nil {
		return stream
	}
	return strings.NewReader("")
}

func readBody(c *fiber.Ctx) error {
	stream, size := c.Request().BodyStream(), c.Request().Header.ContentLength()
	if stream == nil {
		return c.Next()
	}
	// Fiber would inflate a compressed body with no limit.
	if encoding := c.Get(fiber.HeaderContentEncoding); encoding != "" && !strings.EqualFold(encoding, "identity") {
		defer drain(c, stream)
		return fiber.NewError(fiber.StatusUnsupportedMediaType, "Send the body uncompressed.")
	}
	if isUpload(c) {
		defer drain(c, stream)
		return c.Next()
	}

	var body []byte
	var err error
	switch {
	case size > MaxBody:
		err = errTooLarge
	case size >= 0 && size <= maxHeader:
		body = make([]byte, size)
		_, err = io.ReadFull(stream, body)
	default: // It is chunked, or too large to set memory aside for on the client's word.
		counted := &budgeted{from: io.LimitReader(stream, MaxBody+1)}
		defer counted.release()
		if body, err = io.ReadAll(counted); len(body) > MaxBody {
			err = errTooLarge
		} else if err == nil && len(body) < size {
			err = io.ErrUnexpectedEOF
		}
	}
	if errors.Is(err, errTooLarge) || errors.Is(err, errCrowded) {
		drain(c, stream)
		return err
	} else if err != nil {
		c.Response().SetConnectionClose()
		return fiber.NewError(fiber.StatusBadRequest, "The body did not arrive whole.")
	}
	c.Request().SetBodyRaw(body)
	return c.Next()
}

// drain ends a request whose body may not have been read to its end.
func drain(c *fiber.Ctx, stream io.Reader) {
	c.Response().SetConnectionClose()
	_ = c.Context().Conn().SetReadDeadline(time.Now().Add(drainTime))
	_, _ = io.CopyN(io.Discard, stream, maxDrain)
}

// bodyBudget bounds the bytes of all the bodies in memory at once. A body's first maxHeader bytes are free, so a
// crowd of large ones turns away no real callback.
const bodyBudget = 48 << 20

var (
	bodyBytes  atomic.Int64
	errCrowded = fiber.NewError(fiber.StatusServiceUnavailable, "Too many large bodies are arriving at once. Try again.")
)

// budgeted charges what it reads to bodyBudget.
type budgeted struct {
	from io.Reader
	read int64
}

func (b *budgeted) Read(p []byte) (int, error) {
	n, err := b.from.Read(p)
	if b.read += int64(n); bodyBytes.Add(int64(n)) > bodyBudget && b.read > maxHeader {
		b.release()
		return 0, errCrowded
	}
	return n, err
}

func (b *budgeted) release() {
	bodyBytes.Add(-b.read)
	b.read = 0
}
