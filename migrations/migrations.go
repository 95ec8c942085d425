// Package migrations holds the schema, as numbered SQL files in goose's format.
package migrations

import "embed"

// Files are the migrations.
//
//go:embed *.sql
var Files embed.FS
