// Package listen follows a tenant's feed from a developer's machine, and forwards each event as an endpoint would get it.
package listen

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pokea-gateway/pokea/app/api"
	"github.com/pokea-gateway/pokea/app/api/client"
	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/edge"
)

const (
	pause    = 250 * time.Millisecond // at the end of the feed, and before a first retry
	maxPause = 4 * time.Second
)

// Options say what to forward, and where.
type Options struct {
	API   *client.Client
	To    string
	Types []string
	// With neither After nor All, only the events made from now on are forwarded.
	After string
	All   bool
	Out   io.Writer
}

type page = database.Page[json.RawMessage]

// Run forwards events until ctx ends or the key is refused. The first call to Pokea must work, since it fixes where
// "now" is. After that it waits for as long as Pokea or the receiver is down.
func Run(ctx context.Context, o Options) error {
	secret, err := Secret(o.API.Key)
	if err != nil {
		return err
	}
	to, err := newReceiver(o.To, secret)
	if err != nil {
		return err
	}
	if o.After == "" && !o.All {
		o.After = api.FeedEnd
	}
	first, err := o.read(ctx)
	if err != nil {
		return err
	}
	o.say("Forwarding events to %s\nThe signing secret is %s", to.url, secret)
	err = o.follow(ctx, to, first)
	if o.After != "" {
		o.say("To go on from here, add --after %s", o.After)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Being stopped is how it ends.
	}
	return err
}

// follow moves the cursor only past a page that was taken whole.
func (o *Options) follow(ctx context.Context, to *receiver, current page) error {
	for {
		for _, body := range current.Data {
			if err := o.forward(ctx, to, body); err != nil {
				return err
			}
		}
		o.After = current.Next
		if !current.HasMore {
			if err := sleep(ctx, pause); err != nil {
				return err
			}
		}
		err := o.insist(ctx, func() (err error) {
			current, err = o.read(ctx)
			return err
		})
		if err != nil {
			return err
		}
	}
}

func (o *Options) read(ctx context.Context) (next page, err error) {
	query := url.Values{"after": {o.After}}
	if len(o.Types) > 0 {
		query.Set("type", strings.Join(o.Types, ","))
	}
	err = o.API.Call(ctx, http.MethodGet, "/v1/events?"+query.Encode(), nil, &next)
	return next, err
}

func (o *Options) forward(ctx context.Context, to *receiver, body []byte) error {
	var event struct{ ID, Type string }
	if err := json.Unmarshal(body, &event); err != nil {
		return fmt.Errorf("read an event: %w", err)
	}
	return o.insist(ctx, func() error {
		status, err := to.post(ctx, event.ID, body)
		if err != nil {
			return fmt.Errorf("%s  %s  %w", event.Type, event.ID, err)
		}
		o.say("%s  %s  %s  %s", time.Now().Format(time.TimeOnly), event.Type, event.ID, status)
		return nil
	})
}

// insist repeats a step until it works or Pokea refuses it for good. It reports a failure only when the reason changes.
func (o *Options) insist(ctx context.Context, step func() error) error {
	for wait, reason := pause, ""; ; wait = min(2*wait, maxPause) {
		err := step()
		if err == nil || final(err) || ctx.Err() != nil {
			return err
		}
		if err.Error() != reason {
			reason = err.Error()
			o.say("%s  %s; trying again until it works", time.Now().Format(time.TimeOnly), reason)
		}
		if err := sleep(ctx, wait); err != nil {
			return err
		}
	}
}

func final(err error) bool {
	problem, ok := errors.AsType[*edge.Problem](err)
	return ok && slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusUnprocessableEntity}, problem.Status)
}

func (o *Options) say(format string, args ...any) { _, _ = fmt.Fprintf(o.Out, format+"\n", args...) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
