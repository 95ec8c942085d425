package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/pokea-gateway/pokea/app/api/client"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/payment"
)

type simulateCommand struct {
	remote    `embed:""`
	Provider  string `arg:"" help:"A provider, such as wave or mpesa, or the id of a test connection."`
	Scenario  string `arg:"" default:"paid" help:"paid, cancelled, timed_out, duplicated, late, lost, out_of_order or underpaid."`
	Amount    int64  `help:"In minor units."`
	Reference string `help:"The order's reference."`
}

func (simulateCommand) Help() string {
	return "It needs a test API key and no provider account, and prints the payment.\n\nExamples:\n\n" +
		"  pokea simulate wave\n  pokea simulate mpesa lost --amount 150000"
}

func (c *simulateCommand) Run(ctx context.Context) error {
	request := struct {
		Provider   string `json:"provider,omitzero"`
		Connection string `json:"connection,omitzero"`
		Scenario   string `json:"scenario"`
		Amount     int64  `json:"amount,omitzero"`
		Reference  string `json:"reference,omitzero"`
	}{Provider: c.Provider, Scenario: c.Scenario, Amount: c.Amount, Reference: c.Reference}
	if !id.Parse[payment.ConnectionID](c.Provider).IsZero() {
		request.Provider, request.Connection = "", c.Provider
	}
	var played json.RawMessage
	if err := c.client().Call(ctx, http.MethodPost, "/v1/simulations", request, &played); err != nil {
		return err
	}
	fmt.Println(string(played))
	return nil
}

// remote are the flags of a command that calls a running server.
type remote struct {
	Key string `required:"" env:"POKEA_API_KEY" help:"An API key."`
	URL string `env:"POKEA_PUBLIC_URL" default:"http://127.0.0.1:8080" help:"The server."`
}

func (r remote) client() *client.Client { return &client.Client{URL: r.URL, Key: r.Key} }
