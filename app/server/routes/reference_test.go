package routes_test

// The API reference shows only what /openapi.json does.
func init() { public = append(public, "/reference") }
