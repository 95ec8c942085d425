package postgres

import (
	"context"
	"log/slog"
	"time"
)

// The pause between failed restarts doubles up to the longest.
const (
	firstPause   = 250 * time.Millisecond
	longestPause = 10 * time.Second
)

// Keep is Start for a PostgreSQL that is started again, at the same address, whenever it ends before stop is called.
func Keep(ctx context.Context, o Options, log *slog.Logger) (url string, stop func() error, err error) {
	first, err := Start(ctx, o)
	if err != nil {
		return "", nil, err
	}
	o.port = first.process.GetPort()
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error, 1)
	go func() { stopped <- first.keep(life, o, log) }()
	return first.URL, func() error { cancel(); return <-stopped }, nil
}

func (s *Server) keep(ctx context.Context, o Options, log *slog.Logger) error {
	for s != nil {
		select {
		case <-ctx.Done():
			return s.Close()
		case <-s.process.Done():
		}
		log.Error("the built-in PostgreSQL has ended, and is being started again", "error", s.process.Err())
		s.cancel()
		// Processes of the old server may live on for a moment, and the next start must wait for them.
		if err := s.lease.abandon(); err != nil {
			return err
		}
		s = restart(ctx, o, log)
	}
	return nil
}

// restart tries until it succeeds, or returns nil once ctx has ended.
func restart(ctx context.Context, o Options, log *slog.Logger) *Server {
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		s, err := Start(ctx, o)
		if err == nil {
			log.Info("the built-in PostgreSQL is back")
			return s
		}
		if ctx.Err() == nil {
			log.Error("the built-in PostgreSQL did not start", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return nil
}
