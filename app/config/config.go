// Package config reads Pokea's settings from the environment.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/hibiken/asynq"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pokea-gateway/pokea/app/mail"
	"github.com/pokea-gateway/pokea/app/provider"
	"github.com/pokea-gateway/pokea/app/secret"
)

// DefaultAddr keeps a new installation off the network.
const DefaultAddr = "127.0.0.1:8080"

// Config is every setting, checked.
type Config struct {
	Addr           string
	PublicURL      string // with no final slash
	DataDir        string // absolute; may be empty if DatabaseURL is set
	DatabaseURL    string // empty for a PostgreSQL of Pokea's own
	RedisURL       string // empty for a Redis inside the process
	SecretKey      *secret.Key
	AllowNetworks  []netip.Prefix
	TrustedProxies []netip.Prefix
	LogLevel       slog.Level
	MetricsAddr    string       // empty for no metrics
	SMTP           *mail.Server // nil for no mail
}

// Load reads the settings. Its error has a line for each one that is missing or wrong, with the fix. It quotes
// no URL and no key, since those may hold a password.
func Load(getenv func(string) string) (Config, error) {
	env := environment{getenv: getenv}
	var c Config
	c.Addr = read(&env, "POKEA_ADDR", parseAddr)
	c.PublicURL = cmp.Or(read(&env, "POKEA_PUBLIC_URL", parsePublicURL), urlOf(c.Addr))
	c.DatabaseURL = read(&env, "DATABASE_URL", parseDatabaseURL)
	c.RedisURL = read(&env, "REDIS_URL", parseRedisURL)
	external := env.get("DATABASE_URL") != ""
	c.DataDir = read(&env, "POKEA_DATA_DIR", func(text string) (string, error) { return dataDir(text, external, getenv) })
	c.SecretKey = read(&env, "POKEA_SECRET_KEY", func(text string) (*secret.Key, error) { return secretKey(text, external) })
	c.AllowNetworks = read(&env, "POKEA_ALLOW_NETWORKS", parseNetworks)
	c.TrustedProxies = read(&env, "POKEA_TRUSTED_PROXIES", parseNetworks)
	c.LogLevel = read(&env, "POKEA_LOG_LEVEL", parseLevel)
	c.MetricsAddr = read(&env, "POKEA_METRICS_ADDR", func(text string) (string, error) { return metricsAddr(text, c.Addr) })
	c.SMTP = readMail(&env)
	if len(env.problems) > 0 {
		return Config{}, errors.Join(env.problems...)
	}
	return c, nil
}

type environment struct {
	getenv   func(string) string
	problems []error
}

func (e *environment) get(name string) string { return strings.TrimSpace(e.getenv(name)) }

func read[T any](env *environment, name string, parse func(string) (T, error)) T {
	value, err := parse(env.get(name))
	if err != nil {
		env.problems = append(env.problems, fmt.Errorf("%s: %w", name, err))
	}
	return value
}

func parseAddr(text string) (string, error) {
	text = cmp.Or(text, DefaultAddr)
	if _, port, err := net.SplitHostPort(text); err != nil || !isPort(port) || strings.ContainsAny(text, "/@ ") {
		return "", errors.New("give a host and a port, such as 127.0.0.1:8080, or :8080 for every interface")
	}
	return text, nil
}

func metricsAddr(text, addr string) (string, error) {
	if text == "" {
		return "", nil
	}
	if text == addr && !strings.HasSuffix(text, ":0") {
		return "", errors.New("use another port than POKEA_ADDR's, such as 127.0.0.1:9090: metrics are not for the public")
	}
	return parseAddr(text)
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

// urlOf is the URL at which this machine reaches a listening address.
func urlOf(addr string) string {
	host, port, _ := net.SplitHostPort(addr)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

func parsePublicURL(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	u, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || !isPort(cmp.Or(u.Port(), "0")) {
		return "", errors.New("give the address at which providers and browsers reach Pokea, such as https://pay.shop.example")
	}
	if u.User != nil || u.Path != "" || strings.ContainsAny(text, "?#") {
		return "", errors.New("keep only the scheme, host and port, such as https://pay.shop.example: Pokea is served at the root of its host")
	}
	return u.Scheme + "://" + strings.ToLower(u.Host), nil
}

// The parsers' own errors are dropped below, because they can quote the password.

func parseDatabaseURL(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	if _, err := pgxpool.ParseConfig(text); err != nil {
		return "", errors.New("use the form postgres://user:password@host:5432/database, with signs in the password " +
			"percent-encoded, valid options and certificate files that exist; or unset it, and Pokea starts its own PostgreSQL")
	}
	return text, nil
}

func parseRedisURL(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	options, err := asynq.ParseRedisURI(text)
	if single, ok := options.(asynq.RedisClientOpt); err != nil || ok && single.Addr == "" {
		return "", errors.New("use the form redis://:password@host:6379/0 (or rediss://, redis-socket://, redis-sentinel://), " +
			"with signs in the password percent-encoded; or unset it, and Pokea runs a Redis of its own")
	}
	return text, nil
}

func secretKey(text string, required bool) (key *secret.Key, err error) {
	switch {
	case text != "":
		key = new(secret.Key)
		*key, err = secret.ParseKey(text)
	case required:
		err = errors.New("it is required with DATABASE_URL: make one with `openssl rand -base64 32`, and keep it for as long as the database")
	}
	return key, err
}

func parseNetworks(text string) ([]netip.Prefix, error) {
	networks, err := provider.ParseNetworks(text)
	if err != nil {
		return nil, fmt.Errorf("%w: give a list such as 10.0.0.0/8,127.0.0.1", err)
	}
	return networks, nil
}

func parseLevel(text string) (slog.Level, error) {
	var level slog.Level
	if strings.EqualFold(text, "warning") {
		return slog.LevelWarn, nil
	}
	if level.UnmarshalText([]byte(cmp.Or(text, "info"))) != nil {
		return 0, errors.New("use debug, info, warn or error")
	}
	return level, nil
}
