package services

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/pokea-gateway/pokea/app/local"
)

// tied runs a program until its input closes, so that it also ends with a test binary that crashes.
const tied = `exec 3<&0; (read -r _ <&3; kill -9 $$) >/dev/null 2>&1 & exec "$@"`

// Redis returns the URL of a Redis that only this test uses: a real one if it is installed, else the built-in one.
func Redis(tb testing.TB) (url string) {
	tb.Helper()
	path, installed := redisServer.need(tb)
	if !installed {
		url, stop, err := local.StartRedis()
		if err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(stop)
		return url
	}
	var err error
	for range 5 { // Another test can take the port before Redis does.
		if url, err = runRedis(tb, path); err == nil {
			return url
		}
	}
	tb.Fatalf("start Redis: %v", err)
	return ""
}

func runRedis(tb testing.TB, path string) (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	host, port, _ := net.SplitHostPort(free.Addr().String())
	_ = free.Close()
	cmd := exec.Command("sh", "-c", tied, "sh", path, "--bind", host, "--port", port, "--save", "", "--dir", tb.TempDir())
	in, out, err := startPiped(cmd)
	if err != nil {
		return "", err
	}
	tb.Cleanup(func() {
		_ = in.Close()
		_ = cmd.Wait() // It was killed.
	})
	var last string
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if last = lines.Text(); strings.Contains(last, "Ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return "redis://" + net.JoinHostPort(host, port), nil
		}
	}
	return "", fmt.Errorf("it stopped after saying %q", last)
}
