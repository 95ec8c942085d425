package main

import "testing"

func TestTheDemoIgnoresTheSettingsOfRealData(t *testing.T) {
	t.Parallel()
	folder, settings := t.TempDir(), map[string]string{
		"DATABASE_URL": "postgres://pokea@db.example/pokea", "REDIS_URL": "redis://redis.example", "POKEA_DATA_DIR": "/var/lib/pokea",
		"POKEA_SECRET_KEY": "not a key", "POKEA_ALLOW_NETWORKS": "10.0.0.0/8", "POKEA_ADDR": "127.0.0.1:8081",
	}
	cfg, err := demoConfig(folder, func(name string) string { return settings[name] })
	if err != nil || cfg.DatabaseURL != "" || cfg.RedisURL != "" || cfg.SecretKey != nil || cfg.DataDir != folder ||
		len(cfg.AllowNetworks) != 1 || !cfg.AllowNetworks[0].Addr().IsLoopback() || cfg.Addr != "127.0.0.1:8081" {
		t.Fatalf("got %+v, %v", cfg, err)
	}
}
