package ui

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"sync"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

//go:embed static locales
var files embed.FS

// An asset is every static file of one type, joined, under a name that changes with its content.
type asset struct {
	name                string
	plain, gzip, brotli []byte
}

var (
	stylesheet = bundle(".css")
	script     = bundle(".js")
	favicon    = bundle(".svg")
)

func bundle(extension string) func() *asset {
	return sync.OnceValue(func() *asset {
		var a asset
		for _, name := range must(fs.Glob(files, "static/*"+extension)) {
			a.plain = append(a.plain, must(files.ReadFile(name))...)
		}
		sum := sha256.Sum256(a.plain)
		a.name = fmt.Sprintf("pokea-%x%s", sum[:6], extension)
		a.gzip = fasthttp.AppendGzipBytesLevel(nil, a.plain, fasthttp.CompressBestCompression)
		a.brotli = fasthttp.AppendBrotliBytesLevel(nil, a.plain, 9)
		return &a
	})
}

func (a *asset) url() string { return "/static/" + a.name }

// must is for embedded files, which a test has loaded before any release.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serveAsset also answers under another version's name, uncached, so that pages keep their style during an upgrade.
func serveAsset(c *fiber.Ctx) error {
	name := c.Params("name")
	for _, a := range []*asset{stylesheet(), script(), favicon()} {
		if path.Ext(a.name) != path.Ext(name) {
			continue
		}
		c.Type(path.Ext(name), "utf-8").Vary(fiber.HeaderAcceptEncoding)
		c.Set(fiber.HeaderXContentTypeOptions, "nosniff")
		if c.Set(fiber.HeaderCacheControl, "no-store"); name == a.name {
			c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable")
		}
		switch header := &c.Request().Header; {
		case header.HasAcceptEncoding("br"):
			c.Set(fiber.HeaderContentEncoding, "br")
			return c.Send(a.brotli)
		case header.HasAcceptEncoding("gzip"):
			c.Set(fiber.HeaderContentEncoding, "gzip")
			return c.Send(a.gzip)
		}
		return c.Send(a.plain)
	}
	return fiber.ErrNotFound
}
