package main

import (
	"context"
	"fmt"

	"github.com/pokea-gateway/pokea/app/server"
	"github.com/pokea-gateway/pokea/tenants"
)

type userCommands struct {
	ResetLink          resetLinkCommand          `cmd:"" help:"Print a link that sets a user's password. It works once, for 7 days."`
	VerifyLink         verifyLinkCommand         `cmd:"" help:"Print a link that confirms a user's email address. Send it to that address."`
	RemoveSecondFactor removeSecondFactorCommand `cmd:"" help:"Turn off a user's two-step sign-in, and sign the user out everywhere."`
}

type userArgument struct {
	Email string `arg:"" help:"The user's email address."`
}

// print writes what help returns for the user. It works beside a running server.
func (u userArgument) print(ctx context.Context, help func(*tenants.Store, context.Context, string) (string, error)) error {
	return attach(ctx, func(s *server.Server) error {
		line, err := help(s.Tenants, ctx, u.Email)
		if err == nil {
			_, err = fmt.Println(line)
		}
		return err
	})
}

type (
	resetLinkCommand          struct{ userArgument }
	verifyLinkCommand         struct{ userArgument }
	removeSecondFactorCommand struct{ userArgument }
)

func (resetLinkCommand) Help() string {
	return "Example:\n\n  pokea user reset-link owner@example.com"
}

func (c *resetLinkCommand) Run(ctx context.Context) error {
	return c.print(ctx, (*tenants.Store).PasswordLink)
}

func (verifyLinkCommand) Help() string {
	return "Example:\n\n  pokea user verify-link owner@example.com"
}

func (c *verifyLinkCommand) Run(ctx context.Context) error {
	return c.print(ctx, (*tenants.Store).VerificationLink)
}

func (removeSecondFactorCommand) Help() string {
	return "Example:\n\n  pokea user remove-second-factor owner@example.com"
}

func (c *removeSecondFactorCommand) Run(ctx context.Context) error {
	return c.print(ctx, func(users *tenants.Store, ctx context.Context, email string) (string, error) {
		return "Two-step sign-in is off, and every device is signed out.", users.RemoveSecondFactor(ctx, email)
	})
}
