package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pokea-gateway/pokea/app/listen"
)

type listenCommand struct {
	remote      `embed:""`
	ForwardTo   string   `placeholder:"URL" xor:"job" help:"Where to post each event."`
	PrintSecret bool     `xor:"job" help:"Print the signing secret and stop."`
	Events      []string `placeholder:"TYPE" help:"The types to forward. By default every type but provider.notice and alerts."`
	After       string   `placeholder:"CURSOR" xor:"start" help:"Go on from where an earlier run stopped."`
	All         bool     `xor:"start" help:"Start with the oldest event, rather than from now."`
}

func (listenCommand) Help() string {
	return "It reads the feed, so it needs no endpoint and no tunnel. Events go one at a time and in order, signed as an " +
		"endpoint's are, and each is tried until it gets a 2xx. The secret depends only on the API key.\n\nExamples:\n\n" +
		"  pokea listen --forward-to http://localhost:3000/hook\n" +
		"  pokea listen --forward-to localhost:3000/hook --all --events payment.succeeded\n" +
		"  export POKEA_WEBHOOK_SECRET=$(pokea listen --print-secret)"
}

func (c *listenCommand) Run(ctx context.Context) error {
	if c.PrintSecret {
		secret, err := listen.Secret(c.Key)
		if err == nil {
			_, err = fmt.Println(secret)
		}
		return err
	}
	if c.ForwardTo == "" {
		return errors.New("say where events go, such as --forward-to localhost:3000/hook")
	}
	return listen.Run(ctx, listen.Options{API: c.client(), To: c.ForwardTo, Types: c.Events, After: c.After, All: c.All, Out: os.Stdout})
}
