package main

import (
	"strings"

	"github.com/alecthomas/kong"
)

// exampleArguments complete the example of each command that needs only one.
var exampleArguments = map[string]string{
	"user reset-link":           " owner@example.com",
	"user verify-link":          " owner@example.com",
	"user remove-second-factor": " owner@example.com",
	"operator link":             "",
	"operator list":             "",
	"operator remove":           " admin@example.com",
	"operator add-key":          "",
	"operator retire-keys":      "",
}

func addExamples(parser *kong.Kong) error {
	for _, command := range parser.Model.Leaves(false) {
		if arguments, listed := exampleArguments[command.Path()]; listed {
			command.Detail = strings.TrimSpace(command.Detail + "\n\nExample:\n\n  pokea " + command.Path() + arguments)
		}
	}
	return nil
}
