// Command kubectl-fargate is a kubectl plugin for Amazon EKS on Fargate.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/cmd"
)

func main() {
	// Most of the heap is what was read, and stays until the end. Go's default would let it grow to twice that.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)

	args := os.Args[1:]
	// kubectl completes through this name, so a link to the binary is all that it takes.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
	root := cmd.NewRootCommand(streams)
	root.SetArgs(args)
	os.Exit(cmd.ExitStatus(root.ExecuteContext(ctx), streams.ErrOut))
}
