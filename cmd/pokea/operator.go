package main

import (
	"context"
	"fmt"

	"github.com/pokea-gateway/pokea/app/server"
)

type operatorCommands struct {
	Link       operatorLinkCommand   `cmd:"" help:"Print a one-time link that makes an operator."`
	List       operatorListCommand   `cmd:"" help:"Print the operators' addresses."`
	Remove     operatorRemoveCommand `cmd:"" help:"Make an operator an ordinary user."`
	AddKey     addKeyCommand         `cmd:"" help:"Begin a rotation of POKEA_SECRET_KEY: add a new key beside the present one."`
	RetireKeys retireKeysCommand     `cmd:"" help:"End a rotation of POKEA_SECRET_KEY: stop every key but the newest from working."`
}

type operatorLinkCommand struct{}

func (operatorLinkCommand) Help() string { return "Example:\n\n  pokea operator link" }

func (operatorLinkCommand) Run(ctx context.Context) error {
	return attach(ctx, func(s *server.Server) error {
		link, err := s.Operator.SetupLink(ctx)
		if err == nil {
			fmt.Println(link)
		}
		return err
	})
}

type operatorListCommand struct{}

func (operatorListCommand) Help() string { return "Example:\n\n  pokea operator list" }

func (operatorListCommand) Run(ctx context.Context) error {
	return attach(ctx, func(s *server.Server) error {
		emails, err := s.Operator.Operators(ctx)
		for _, email := range emails {
			fmt.Println(email)
		}
		return err
	})
}

type operatorRemoveCommand struct {
	Email string `arg:"" help:"The operator's address."`
}

func (operatorRemoveCommand) Help() string {
	return "Example:\n\n  pokea operator remove admin@example.com"
}

func (c *operatorRemoveCommand) Run(ctx context.Context) error {
	return attach(ctx, func(s *server.Server) error { return s.Operator.Dismiss(ctx, c.Email) })
}
