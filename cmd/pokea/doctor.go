package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/pokea-gateway/pokea/app/doctor"
)

type doctorCommand struct{}

func (doctorCommand) Help() string {
	return "Run it as the server's user, with the server's settings. It changes nothing, and exits with status 1 if a check fails." +
		"\n\nExample:\n\n  pokea doctor"
}

func (doctorCommand) Run(ctx context.Context) error {
	report := doctor.Examine(ctx, os.Getenv, time.Now)
	fmt.Print(report)
	if report.Failed() {
		return errors.New("fix the lines marked FAIL")
	}
	return nil
}
