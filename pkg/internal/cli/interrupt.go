package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
)

// interruptGrace is the time that a reading command has to end by itself, and clear its progress line.
const interruptGrace = 200 * time.Millisecond

// endOnInterrupt makes Ctrl-C end a reading command even where it cannot watch its
// context: in a read of stdin, in the YAML parser or in kustomize.
func (a *app) endOnInterrupt(cmd *cobra.Command) {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cleansUp(cmd) {
			return run(cmd, args)
		}
		ctx := cmd.Context()
		a.writingFiles.Store(false)
		done := make(chan error, 1)
		go func() { done <- run(cmd, args) }()
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
		}
		if interruption(ctx) == nil || a.writingFiles.Load() {
			return <-done
		}
		select {
		case <-done:
		case <-time.After(interruptGrace):
		}
		return interruption(ctx)
	}
}

// cleansUp reports whether a command handles Ctrl-C itself, and must be waited for: snapshot,
// and the commands that change the cluster. With --from, taint-ng only lists.
func cleansUp(cmd *cobra.Command) bool {
	return changesCluster(cmd) && !cmd.Flags().Changed("from") || cmd.Name() == "snapshot"
}

// beginWritingFiles makes Ctrl-C wait for the command from now on. It fails if Ctrl-C came first.
func (a *app) beginWritingFiles(ctx context.Context) error {
	// In this order, either endOnInterrupt sees the flag or this function sees the interrupt.
	a.writingFiles.Store(true)
	return interruption(ctx)
}
