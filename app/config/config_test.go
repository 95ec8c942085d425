package config_test

import (
	"encoding/base64"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/config"
	"github.com/pokea-gateway/pokea/app/secret"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func load(t *testing.T, e env) config.Config {
	t.Helper()
	if e["HOME"] == "" {
		e["HOME"] = "/home/shop"
	}
	c, err := config.Load(e.get)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestDefaultsAreLocalAndTrustNobody(t *testing.T) {
	t.Parallel()
	c := load(t, env{})
	if c.Addr != "127.0.0.1:8080" || c.PublicURL != "http://127.0.0.1:8080" || c.LogLevel != slog.LevelInfo ||
		c.DatabaseURL != "" || c.RedisURL != "" || c.SecretKey != nil || c.AllowNetworks != nil || c.TrustedProxies != nil ||
		c.SMTP != nil || c.MetricsAddr != "" {
		t.Errorf("the defaults are %+v", c)
	}
	if !filepath.IsAbs(c.DataDir) || strings.HasPrefix(c.DataDir, "/home/shop/") == (os.Geteuid() == 0) {
		t.Errorf("the data folder is %s", c.DataDir)
	}
}

func TestSettingsAreReadAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	key := secret.Key{0xfb, 0xff}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		c := load(t, env{
			"POKEA_PUBLIC_URL": " HTTPS://Pay.Shop.example/ ", "POKEA_DATA_DIR": "~/pokea/", "POKEA_LOG_LEVEL": "Debug",
			"DATABASE_URL": "postgres://pokea@db.example/pokea\r", "REDIS_URL": "rediss://:word@cache.example:6380/2",
			"POKEA_SECRET_KEY":     encoding.EncodeToString(key[:]) + "\n",
			"POKEA_ALLOW_NETWORKS": "10.1.2.3/8, ::1", "POKEA_TRUSTED_PROXIES": "127.0.0.1",
		})
		got := fmt.Sprintln(c.PublicURL, c.DataDir, c.LogLevel, c.DatabaseURL, c.RedisURL, c.AllowNetworks, c.TrustedProxies)
		want := "https://pay.shop.example /home/shop/pokea DEBUG postgres://pokea@db.example/pokea " +
			"rediss://:word@cache.example:6380/2 [10.0.0.0/8 ::1/128] [127.0.0.1/32]\n"
		if got != want || *c.SecretKey != key {
			t.Errorf("got %s", got)
		}
	}
}

func TestMailSettingsHaveTheUsualPortsAndPrintNoPassword(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"SMTP://a%40b:hunter2@Mail.example/": "mail.example:587", "smtps://a:hunter2@mail.example": "mail.example:465", "smtp://[::1]:25": "[::1]:25",
	} {
		c := load(t, env{"POKEA_SMTP_URL": url, "POKEA_MAIL_FROM": "pay@shop.example"})
		if got := fmt.Sprint(c.SMTP, " ", c.SMTP.From.String()); got != want+` "Pokea" <pay@shop.example>` {
			t.Errorf("%s gives %s", url, got)
		}
	}
}

func TestPublicURLFollowsTheAddress(t *testing.T) {
	t.Parallel()
	for addr, want := range map[string]string{":90": "http://127.0.0.1:90", "0.0.0.0:90": "http://127.0.0.1:90", "[::1]:90": "http://[::1]:90"} {
		if got := load(t, env{"POKEA_ADDR": addr}).PublicURL; got != want {
			t.Errorf("%s gives %s", addr, got)
		}
	}
}

func TestEveryWrongSettingIsNamedAtOnceWithoutItsPassword(t *testing.T) {
	t.Parallel()
	for _, e := range []env{
		{
			"POKEA_ADDR": "8080", "POKEA_PUBLIC_URL": "https://a:hunter2@shop.example", "DATABASE_URL": "postgres://a:hunter2%@db/x",
			"REDIS_URL": "redis://:hunter2%@cache", "POKEA_SECRET_KEY": "hunter2", "POKEA_ALLOW_NETWORKS": "10.0.0.0/33",
			"POKEA_TRUSTED_PROXIES": "nginx", "POKEA_LOG_LEVEL": "loud", "POKEA_METRICS_ADDR": "9090",
			"POKEA_SMTP_URL": "smtp://a:hunter2%@mail", "POKEA_MAIL_FROM": "",
		},
		{"POKEA_ADDR": "http://a:80", "POKEA_PUBLIC_URL": "shop.example", "DATABASE_URL": "mysql://a:hunter2@db/x", "REDIS_URL": "cache:6379", "POKEA_SECRET_KEY": ""},
		{"POKEA_ADDR": ":99999", "POKEA_PUBLIC_URL": "https://shop.example/pokea", "REDIS_URL": "redis://"},
		{"POKEA_METRICS_ADDR": config.DefaultAddr, "POKEA_SMTP_URL": "https://a:hunter2@mail.example", "POKEA_MAIL_FROM": "a@shop.example, b@shop.example"},
	} {
		_, err := config.Load(func(name string) string {
			if name == "HOME" {
				return "/home/shop"
			}
			return e[name]
		})
		report := fmt.Sprintln(err)
		for name := range e {
			if !strings.Contains(report, name+": ") {
				t.Errorf("%s is not named in:\n%s", name, report)
			}
		}
		if strings.Contains(report, "hunter2") || strings.Count(report, "\n") != len(e) {
			t.Errorf("the report is:\n%s", report)
		}
	}
}
