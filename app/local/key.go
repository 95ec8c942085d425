package local

import (
	"time"

	"github.com/pokea-gateway/pokea/app/secret"
)

// ReplaceKey makes next the data folder's key. Earlier backups need the old one, so it is kept in a file beside
// it, whose path is returned.
func ReplaceKey(dir string, old, next secret.Key) (string, error) {
	f, kept := folder{dir: dir}, keyFile+".until-"+time.Now().UTC().Format("20060102T150405.000")
	if err := f.write(kept, old.Reveal()); err != nil {
		return "", err
	}
	return f.path(kept), f.write(keyFile, next.Reveal())
}
