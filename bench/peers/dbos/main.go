// Dbos runs one workflow of steps that read the clock, on DBOS alone.
//
//	dbos sqlite:PATH|postgres://… STEPS
package main

import (
	"context"
	"log"
	"log/slog"
	"os"
	"strconv"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"

	"github.com/miniclaw/miniclaw/bench/peers/clock"
)

func readings(ctx dbos.Context, steps int) (last clock.Reading, err error) {
	for i := 0; i < steps && err == nil; i++ {
		last, err = dbos.RunAsStep(ctx, func(context.Context) (clock.Reading, error) { return clock.Now(), nil })
	}
	return last, err
}

func main() {
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(url, count string) error {
	steps, err := strconv.Atoi(count)
	if err != nil {
		return err
	}
	ctx, err := dbos.NewContext(context.Background(), dbos.Config{
		AppName:     "bench",
		DatabaseURL: url,
		Logger:      slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	dbos.RegisterWorkflow(ctx, readings)
	if err := dbos.Launch(ctx); err != nil {
		return err
	}
	handle, err := dbos.RunWorkflow(ctx, readings, steps)
	if err != nil {
		return err
	}
	if _, err := handle.GetResult(); err != nil {
		return err
	}
	return dbos.Shutdown(ctx, time.Second)
}
