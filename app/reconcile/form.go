package reconcile

import (
	"io"
	"mime"
	"mime/multipart"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
)

// The limits on a form, its file aside.
const (
	maxParts     = 16
	maxFieldSize = 4 << 10
)

var errForm = fault.Invalid("file", lang.T(
	"Send one file, in a form of at most %d fields of %d KB.",
	"Envoyez un seul fichier, dans un formulaire d’au plus %d champs de %d Ko.").With(maxParts, maxFieldSize>>10))

// unpack calls save with the file, which is either the whole content or a part of a form. It takes from a form what
// the Upload leaves empty.
func (u *Upload) unpack(save func(io.Reader) error) error {
	kind, params, _ := mime.ParseMediaType(u.Type) // Any other type is a bare file.
	if kind != "multipart/form-data" {
		return save(u.Content)
	}
	u.Size = 0 // It is the form's, not the file's.
	form, saved := multipart.NewReader(u.Content, params["boundary"]), false
	for range maxParts + 1 {
		part, err := form.NextPart()
		switch {
		case err == io.EOF: //nolint:errorlint // A form that is cut short wraps it.
			return nil
		case err != nil:
			return errCutShort
		case part.FileName() == "":
			err = u.readField(part)
		case saved:
			return errForm
		default:
			if saved = true; u.Name == "" {
				u.Name = part.FileName()
			}
			err = save(part)
		}
		if err != nil {
			return err
		}
	}
	return errForm
}

func (u *Upload) readField(part *multipart.Part) error {
	value, err := io.ReadAll(io.LimitReader(part, maxFieldSize+1))
	switch field := map[string]*string{"from": &u.From, "to": &u.To}[part.FormName()]; {
	case err != nil:
		return errCutShort
	case len(value) > maxFieldSize:
		return errForm
	case field != nil && *field == "":
		*field = string(value)
	}
	return nil
}
