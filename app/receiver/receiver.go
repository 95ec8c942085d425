// Package receiver holds the receivers that merchants copy, one for each language. All do the same on the tables of
// schema.sql, and the tests of cmd/pokea run each against a real server.
package receiver

import _ "embed" // for the sources

// Schema creates the tables that the receivers use.
//
//go:embed schema.sql
var Schema string

var (
	//go:embed go/main.go
	goSource string
	//go:embed node/receiver.mjs
	nodeSource string
	//go:embed php/receiver.php
	phpSource string
	//go:embed python/receiver.py
	pythonSource string
)

// A Sample is one receiver.
type Sample struct{ Language, File, Source string }

// Samples lists the receivers.
func Samples() []Sample {
	return []Sample{
		{"PHP", "receiver.php", phpSource},
		{"Node.js", "receiver.mjs", nodeSource},
		{"Python", "receiver.py", pythonSource},
		{"Go", "main.go", goSource},
	}
}
