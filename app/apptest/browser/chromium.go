package browser

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/chromedp/chromedp"
)

// shared is the test binary's one browser. It ends with the binary.
var shared struct {
	sync.Once
	ctx context.Context
	err error

	stop     context.CancelFunc
	lifeline io.Closer
}

func chromium(path string) (context.Context, error) {
	shared.Do(func() {
		if err := start(path); err != nil {
			shared.err = fmt.Errorf("start Chromium: %w", err)
		}
	})
	return shared.ctx, shared.err
}

func start(path string) error {
	profile, err := os.MkdirTemp("", "pokea-chromium-")
	if err != nil {
		return err
	}
	// No test runs last, so the profile is removed by a shell that waits for this process to let go of a pipe.
	janitor := exec.Command("sh", "-c", `cat; sleep 2; rm -rf "$0"`, profile)
	if shared.lifeline, err = janitor.StdinPipe(); err != nil {
		return err
	}
	if err := janitor.Start(); err != nil {
		return err
	}
	var allocator context.Context
	allocator, shared.stop = chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.UserDataDir(profile), chromedp.Env("TMPDIR="+profile),
		chromedp.WSURLReadTimeout(patience), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	shared.ctx, _ = chromedp.NewContext(allocator)
	return chromedp.Do(shared.ctx)
}
