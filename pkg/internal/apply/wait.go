package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/change"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/source/aws"
)

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// ErrInterrupted is the cause of a run that Ctrl-C ended.
var ErrInterrupted = errors.New("interrupted")

// interrupted words why the context has ended, or is nil if it has not.
func interrupted(ctx context.Context, awaited string) error {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errors.New("timed out waiting for " + awaited)
	case ctx.Err() != nil:
		return ErrInterrupted
	}
	return nil
}

// Poll asks until nothing is awaited any more, less and less often. look words what is still awaited.
func (r *Runner) Poll(ctx context.Context, look func() (awaited string, err error)) error {
	last := "an answer"
	for interval := 200 * time.Millisecond; ; interval = min(interval*3/2, 3*time.Second) {
		awaited, err := look()
		if ctx.Err() == nil && (err != nil || awaited == "") {
			return err
		}
		if ctx.Err() == nil {
			last = awaited
			r.Progress(awaited)
		}
		if pause(ctx, interval) != nil {
			return interrupted(ctx, last)
		}
	}
}

// Reread reads sources afresh.
func (r *Runner) Reread(ctx context.Context, scope snapshot.Scope, sources ...snapshot.Source) {
	r.Loader.Forget(sources...)
	r.Loader.Load(ctx, snapshot.Request{Scope: scope, Sources: sources})
}

func (r *Runner) awaitProfile(ctx context.Context, name string) error {
	return r.Poll(ctx, func() (string, error) {
		r.Reread(ctx, snapshot.Scope{}, snapshot.Profiles)
		switch profile, presence := r.Loader.Snapshot.Profiles.Named(name); {
		case presence != snapshot.Found || profile.Status == snapshot.Creating:
			return "profile " + name + " to become active", nil
		case profile.Status != snapshot.Active:
			words := fmt.Sprintf("profile %s is %s", name, profile.Status)
			for _, issue := range profile.Health.Issues {
				words += "; " + issue.String()
			}
			return "", errors.New(words)
		}
		return "", nil
	})
}

// Updating reports whether the last EKS update is still under way. One that failed
// gives its own errors. One that cannot be read counts as over, so look at its effect too.
func (r *Runner) Updating(ctx context.Context) (bool, error) {
	if r.pending == nil {
		return false, nil
	}
	finished, err := r.AWS.Finished(ctx, *r.pending)
	switch {
	case aws.IsPassing(err), err == nil && !finished:
		return true, nil
	case aws.IsDenied(err):
		r.Progress("the update's effect, as the update itself cannot be read (" + err.Error() + ")")
		err = nil
	}
	if _, failed := errors.AsType[aws.FailedUpdate](err); failed {
		r.Done = slices.DeleteFunc(r.Done, func(step change.Step) bool { return step.Intent() == r.updating.Intent() })
		r.failed = append(r.failed, r.updating)
	} else if finished {
		r.Result(r.updating.Result())
	} else if err == nil {
		r.Result(fmt.Sprintf("%s (update %s was accepted)", r.updating.Result(), r.pending.ID()))
	}
	r.pending = nil
	return false, err
}
