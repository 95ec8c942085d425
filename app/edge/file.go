package edge

import (
	"io"
	"mime"
	"mime/multipart"
	"time"

	"github.com/gofiber/fiber/v2"
)

// maxPreamble bounds the fields that a form may have before its file.
const maxPreamble = 16

// UploadedFile is [Upload] for a file that is either the whole body or the first file of a form. It has a name only
// in a form, and a known size only outside one. A form with no file gives an empty one.
func UploadedFile(c *fiber.Ctx, allow time.Duration) (name string, content io.Reader, size int64) {
	body := Upload(c, allow)
	kind, params, _ := mime.ParseMediaType(c.Get(fiber.HeaderContentType)) // Any other type is a bare file.
	if kind != fiber.MIMEMultipartForm {
		return "", body, int64(c.Request().Header.ContentLength())
	}
	form := multipart.NewReader(body, params["boundary"])
	for range maxPreamble {
		part, err := form.NextPart()
		if err != nil {
			break
		}
		if part.FileName() != "" {
			return part.FileName(), part, 0
		}
		if _, err := io.CopyN(io.Discard, part, MaxBody); err == nil {
			break
		}
	}
	return "", io.MultiReader(), 0
}
