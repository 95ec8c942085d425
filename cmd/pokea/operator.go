package main

import (
	"context"
	"fmt"
	"os"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/local"
	"github.com/pokea-gateway/pokea/app/operator"
	"github.com/pokea-gateway/pokea/app/secret"
	"github.com/pokea-gateway/pokea/app/server"
)

type operatorCommands struct {
	Link       operatorLinkCommand   `cmd:"" help:"Print a one-time link that makes an operator."`
	List       operatorListCommand   `cmd:"" help:"Print the operators' addresses."`
	Remove     operatorRemoveCommand `cmd:"" help:"Make an operator an ordinary user."`
	AddKey     addKeyCommand         `cmd:"" help:"Begin a rotation of POKEA_SECRET_KEY: add a new key beside the present one."`
	RetireKeys retireKeysCommand     `cmd:"" help:"End a rotation of POKEA_SECRET_KEY: stop every key but the newest from working."`
}

// withSecretKey runs work beside any running server. The key is the one in use, from the settings or the data folder.
func withSecretKey(ctx context.Context, work func(config.Config, *server.Server, secret.Key) error) error {
	cfg, err := config.Load(os.Getenv)
	if err != nil {
		return err
	}
	var services *local.Services
	return withServer(ctx, cfg, func(ctx context.Context, cfg config.Config) (*local.Services, error) {
		services, err = local.Attach(ctx, cfg)
		return services, err
	}, func(s *server.Server) error { return work(cfg, s, services.SecretKey) })
}

func withOperator(ctx context.Context, work func(*operator.Service) error) error {
	return withSecretKey(ctx, func(_ config.Config, s *server.Server, _ secret.Key) error { return work(s.Operator) })
}

type operatorLinkCommand struct{}

func (operatorLinkCommand) Run(ctx context.Context) error {
	return withOperator(ctx, func(o *operator.Service) error {
		link, err := o.SetupLink(ctx)
		if err == nil {
			fmt.Println(link)
		}
		return err
	})
}

type operatorListCommand struct{}

func (operatorListCommand) Run(ctx context.Context) error {
	return withOperator(ctx, func(o *operator.Service) error {
		emails, err := o.Operators(ctx)
		for _, email := range emails {
			fmt.Println(email)
		}
		return err
	})
}

type operatorRemoveCommand struct {
	Email string `arg:"" help:"The operator's address."`
}

func (c *operatorRemoveCommand) Run(ctx context.Context) error {
	return withOperator(ctx, func(o *operator.Service) error { return o.Dismiss(ctx, c.Email) })
}

type addKeyCommand struct{}

func (addKeyCommand) Help() string {
	return "It prints the new key: give it to each process as POKEA_SECRET_KEY, then run retire-keys with it. " +
		"If the present key is the data folder's, the new one is written there instead."
}

func (addKeyCommand) Run(ctx context.Context) error {
	return withSecretKey(ctx, func(cfg config.Config, s *server.Server, current secret.Key) error {
		next := secret.NewKey()
		if err := secret.AddKey(ctx, s.DB.Gorm, current, next); err != nil {
			return err
		}
		if cfg.SecretKey != nil {
			fmt.Println(next.Reveal())
			return nil
		}
		kept, err := local.ReplaceKey(cfg.DataDir, current, next)
		if err == nil {
			fmt.Printf("The data folder has a new key. Back it up, then run: pokea operator retire-keys\nEarlier backups need the old one, now in %s\n", kept)
		}
		return err
	})
}

type retireKeysCommand struct{}

func (retireKeysCommand) Run(ctx context.Context) error {
	return withSecretKey(ctx, func(_ config.Config, s *server.Server, current secret.Key) error {
		retired, err := secret.RetireKeys(ctx, s.DB.Gorm, current)
		if err == nil {
			fmt.Printf("Keys retired: %d. Only this one now opens the database.\n", retired)
		}
		return err
	})
}
