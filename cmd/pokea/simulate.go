package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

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
