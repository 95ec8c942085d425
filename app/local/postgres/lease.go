package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// lowestDescriptor is far above those that Go moves about when it starts a child.
const lowestDescriptor = 512

// A lease is the cluster's folder, open and locked, which the supervisor and every PostgreSQL process inherit.
// So the lock is free only when the last of them has gone, and all of them can reach the folder through the
// descriptor, even below a parent that only root can enter.
type lease struct{ descriptor int }

// takeLease waits for the PostgreSQL of a killed Pokea to stop.
func takeLease(ctx context.Context, dir string) (*lease, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = folder.Close() }()
	pidFile := filepath.Join(dir, dataDir, "postmaster.pid")
	for asked := false; ; asked = asked || askToStop(pidFile) {
		err := unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			break
		}
		if !errors.Is(err, unix.EWOULDBLOCK) {
			return nil, fmt.Errorf("lock %s: %w", dir, err)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("wait for the PostgreSQL of an earlier run to stop: %w", ctx.Err())
		case <-time.After(50 * time.Millisecond):
		}
	}
	// After a power cut another process may have the number in the pid file, and PostgreSQL would refuse to
	// start. The free lock shows that the file is stale, unless someone started PostgreSQL by hand.
	if opts, _ := os.ReadFile(filepath.Join(dir, dataDir, "postmaster.opts")); bytes.Contains(opts, []byte("embedded_postgres")) {
		if err := os.RemoveAll(pidFile); err != nil {
			return nil, err
		}
	}
	descriptor, err := unix.FcntlInt(folder.Fd(), unix.F_DUPFD, lowestDescriptor)
	if err != nil {
		return nil, fmt.Errorf("share %s with PostgreSQL: %w", dir, err)
	}
	return &lease{descriptor: descriptor}, nil
}

// askToStop asks for a fast shutdown, which matters when the supervisor was killed too.
func askToStop(pidFile string) bool {
	text, _ := os.ReadFile(pidFile)
	first, _, _ := strings.Cut(string(text), "\n")
	pid, err := strconv.Atoi(first)
	return err == nil && pid > 1 && syscall.Kill(pid, syscall.SIGINT) == nil
}

// path names the folder for this process and for any that inherits the lease. It needs Linux.
func (l *lease) path() string { return "/proc/self/fd/" + strconv.Itoa(l.descriptor) }

// stopSharing keeps the lease from children that are started later.
func (l *lease) stopSharing() { syscall.CloseOnExec(l.descriptor) }

// abandon lets go without unlocking, so that the lock lasts as long as any process that inherited it.
func (l *lease) abandon() error { return unix.Close(l.descriptor) }

func (l *lease) release() error {
	return errors.Join(unix.Flock(l.descriptor, unix.LOCK_UN), unix.Close(l.descriptor))
}
