// Command tools installs the pinned programs that the tests and linters need,
// and prints the directory to put on PATH.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/kubectl-fargate/kubectl-fargate/hack/internal/pinned"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	bin, err := pinned.Install(ctx, os.Stderr)
	if err != nil {
		return err
	}
	_, err = fmt.Println(bin)
	return err
}
