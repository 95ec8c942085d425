package edge

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
)

// downloadBuffer is how much of a file is made before any is sent.
const downloadBuffer = 32 << 10

// Download answers with a file of any size, which is sent as it is written. write outlives the handler, so it must
// not use c.
//
// If write fails early, that is Download's error. If it fails later the connection is dropped before the last
// chunk, so the browser reports a failed download and no one takes part of a file for the whole.
func Download(c *fiber.Ctx, log *slog.Logger, name, contentType string, write func(context.Context, io.Writer) error) error {
	// Compressing here also keeps a middleware from doing it, which would end a broken stream as if it were whole.
	compress := strings.Contains(c.Get(fiber.HeaderAcceptEncoding), "gzip")
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.UserContext()))
	from, to := io.Pipe()
	go func() { to.CloseWithError(produce(ctx, to, compress, write)) }()

	body := &download{buffered: bufio.NewReader(from), pipe: from, cancel: cancel, conn: c.Context().Conn(), log: log}
	if _, err := body.buffered.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return errors.Join(err, body.Close())
	}
	if compress {
		c.Set(fiber.HeaderContentEncoding, "gzip")
	}
	c.Set(fiber.HeaderContentType, contentType)
	c.Set(fiber.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	c.Set(fiber.HeaderCacheControl, "no-store")
	c.Response().SetBodyStream(body, -1)
	return nil
}

func produce(ctx context.Context, to io.Writer, compress bool, write func(context.Context, io.Writer) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	finish := func() error { return nil }
	if compress {
		packer := gzip.NewWriter(to)
		to, finish = packer, packer.Close
	}
	buffer := bufio.NewWriterSize(to, downloadBuffer)
	if err := write(ctx, buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	return finish()
}

type download struct {
	buffered *bufio.Reader
	pipe     io.Closer
	cancel   context.CancelFunc
	conn     net.Conn
	log      *slog.Logger
}

// Read gives each piece a whole write timeout, so that only a client that has stopped reading runs out of time.
func (d *download) Read(p []byte) (int, error) {
	n, err := d.buffered.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		d.log.Error("a download was cut short", "error", err)
	}
	_ = d.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // A closed connection shows on writing.
	return n, err
}

func (d *download) Close() error {
	d.cancel()
	return d.pipe.Close()
}
