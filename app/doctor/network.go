package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/outbound"
	"github.com/pokea-gateway/pokea/app/task"
)

func (r *Report) redis(ctx context.Context, url string) {
	if url == "" {
		r.ok("redis", "built in, which is enough for one process")
		return
	}
	policy, err := evictionPolicy(ctx, url)
	switch {
	case err != nil:
		r.fail("redis", err.Error(), "start Redis, and check the host and password in REDIS_URL")
	case policy == "":
		r.warn("redis", "it does not give its eviction policy", "make sure that maxmemory-policy is noeviction")
	case policy != "noeviction":
		r.fail("redis", "its eviction policy is "+policy+", which can drop half of a task", "set maxmemory-policy noeviction in redis.conf")
	default:
		r.ok("redis", "it answers, and evicts nothing")
	}
}

// evictionPolicy asks with INFO, since hosted servers forbid CONFIG.
func evictionPolicy(ctx context.Context, url string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client, err := task.Connect(url)
	if err != nil {
		return "", err
	}
	defer func() { _ = client.Close() }()
	if err := client.Ping(ctx).Err(); err != nil {
		return "", err
	}
	info := client.Info(ctx, "memory").Val()
	if match := policyLine.FindStringSubmatch(info); match != nil {
		return match[1], nil
	}
	return "", nil
}

var policyLine = regexp.MustCompile(`maxmemory_policy:(\S+)`)

func (r *Report) publicURL(ctx context.Context, cfg config.Config, given bool) {
	const subject, useProxy = "public URL", "put a TLS proxy in front of Pokea, and set POKEA_PUBLIC_URL to its https:// address"
	u, _ := url.Parse(cfg.PublicURL) // The settings have been checked.
	switch {
	case u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback():
		r.warn(subject, "providers cannot reach "+cfg.PublicURL, "before going live, "+useProxy)
	case u.Scheme == "http":
		r.fail(subject, "callback URLs and passwords would travel in clear to "+cfg.PublicURL, useProxy)
	}
	if u.Scheme == "https" && len(cfg.TrustedProxies) == 0 {
		r.fail("proxy", "no proxy is trusted, so all requests seem to come from it, and live M-Pesa callbacks are held",
			"set POKEA_TRUSTED_PROXIES to the address from which the TLS proxy connects")
	}
	switch err := askReady(ctx, cfg.PublicURL); {
	case err == nil:
		r.ok(subject, "Pokea is ready at "+cfg.PublicURL)
	case given:
		r.fail(subject, err.Error(), "start pokea serve, and check the name's DNS, its certificate, and that the proxy passes every path to POKEA_ADDR")
	default:
		r.warn(subject, err.Error(), "start pokea serve")
	}
}

func askReady(ctx context.Context, origin string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client, err := outbound.Unguarded().Client(outbound.Options{})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, origin+"/readyz", nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var answer struct{ Ready, Postgres *bool }
	if json.NewDecoder(io.LimitReader(response.Body, 1<<10)).Decode(&answer) != nil || answer.Ready == nil || answer.Postgres == nil {
		return fmt.Errorf("%s answers %d, and not as Pokea does", request.URL, response.StatusCode)
	}
	if !*answer.Ready {
		return fmt.Errorf("%s says that Pokea cannot reach its database or Redis", request.URL)
	}
	return nil
}
