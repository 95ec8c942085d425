package local

import (
	"context"
	"errors"
	"os"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local/postgres"
	"github.com/pokea-gateway/pokea/app/secret"
)

// A State is what a data folder holds.
type State struct {
	// Exists reports a database, which SecretKey is meant for.
	Exists    bool
	SecretKey secret.Key
	// DatabaseURL is set while a server runs.
	DatabaseURL string
	// Missing lists what a start would have to download.
	Missing []string
}

// Inspect reads the data folder. It starts nothing and writes nothing.
func Inspect(ctx context.Context, cfg config.Config) (state State, err error) {
	f := folder{dir: cfg.DataDir, givenKey: cfg.SecretKey}
	url, err := f.read(addressFile)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return state, err
	}
	if url != "" && answers(ctx, url) {
		state.DatabaseURL = url
	}
	if state.Exists = postgres.Exists(f.path(databaseDir)); state.Exists {
		if _, err := f.password(); err != nil {
			return state, err
		}
		if state.SecretKey, err = f.secretKey(); err != nil {
			return state, err
		}
	}
	if supervisor() == "" {
		state.Missing = []string{"the program embedded-postgres, beside pokea"}
	}
	wanted, err := postgres.Missing(ctx, f.path(databaseDir))
	if wanted != "" {
		state.Missing = append(state.Missing, wanted)
	}
	return state, err
}
