package server

import (
	"os"
	"runtime/debug"
)

// TuneRuntime sets Go's collector for a server, unless GOGC or GOMEMLIMIT do. The heap is small and short-lived, so at
// Go's default pace collecting it takes a seventh of the CPU. The limit keeps that slack within a 512 MB container.
func TuneRuntime() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(150)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(384 << 20)
	}
}
