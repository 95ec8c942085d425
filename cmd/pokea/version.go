package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

type versionCommand struct{}

func (versionCommand) Help() string {
	return "The version is the git tag that was built, or else the commit's time and hash. " +
		"It is (devel) if the build had no git history.\n\nExample:\n\n  pokea version"
}

func (versionCommand) Run() error {
	version := "(devel)"
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	_, err := fmt.Printf("pokea %s %s %s/%s\n", version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
