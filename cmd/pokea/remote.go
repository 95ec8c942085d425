package main

import "github.com/pokea-gateway/pokea/app/api/client"

// remote are the flags of a command that calls a running server.
type remote struct {
	Key string `required:"" env:"POKEA_API_KEY" help:"An API key."`
	URL string `env:"POKEA_PUBLIC_URL" default:"http://127.0.0.1:8080" help:"The server."`
}

func (r remote) client() *client.Client { return &client.Client{URL: r.URL, Key: r.Key} }
