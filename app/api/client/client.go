// Package client calls Pokea's API, for the command line and for tests.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/edge"
)

const timeout = time.Minute

// A Client calls one server with one key.
type Client struct{ URL, Key string }

// Call sends request as JSON, unless it is nil, and decodes the answer into reply, unless that is nil. A refusal
// is an *edge.Problem.
func (c *Client) Call(ctx context.Context, method, path string, request, reply any) error {
	var body bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&body).Encode(request); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, &body)
	if err != nil {
		return err
	}
	r.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.Key))
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return fmt.Errorf("is Pokea running at %s? %w", c.URL, err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		problem := edge.NewProblem(response.StatusCode, response.Status)
		_ = json.Unmarshal(answer, problem) // A proxy's error page leaves the status line.
		return problem
	case reply == nil:
		return nil
	}
	return json.Unmarshal(answer, reply)
}
