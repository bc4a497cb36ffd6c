// Package apply carries out plans: step by step, planning afresh when the world has
// moved, and saying on failure what was done and what was not.
package apply

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/change"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/source/aws"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/source/kube"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/source/live"
)

// DryRun is the value of --dry-run.
type DryRun int

// The kinds of dry run.
const (
	ForReal DryRun = iota
	Client
	Server
)

// Runner applies the plans of one run.
type Runner struct {
	Kube   *kube.Client
	AWS    *aws.Client
	Loader *live.Loader
	DryRun DryRun
	Wait   bool
	// Result prints a step that is done, and Progress what is being waited for.
	Result, Progress func(string)
	// Done is the steps taken so far.
	Done []change.Step

	tokens map[string]string
	// pending is the EKS update under way, and updating the step that began it.
	pending  *aws.Update
	updating change.Step
	// failed is the steps that EKS accepted and then gave up.
	failed []change.Step
}

// Failure is a run that stopped part-way.
type Failure struct {
	Cause        error
	Done, Undone []change.Step
}

func (f *Failure) Error() string { return f.Cause.Error() }
func (f *Failure) Unwrap() error { return f.Cause }

// Fail wraps an error with what has been done.
func (r *Runner) Fail(cause error, undone ...change.Step) error {
	return &Failure{cause, r.Done, slices.Concat(r.failed, undone)}
}

func hasIntent(steps []change.Step, step change.Step) bool {
	return slices.ContainsFunc(steps, func(other change.Step) bool { return other.Intent() == step.Intent() })
}

// Run takes the steps in order. replan reads the cluster again; it is asked after a
// conflict, and after a step that changes what the others should be.
func (r *Runner) Run(ctx context.Context, confirmed []change.Step, replan func(context.Context) (change.Plan, error)) error {
	const mostConflicts = 10
	before := len(r.Done)
	for steps, conflicts := confirmed, 0; len(steps) > 0; {
		step := steps[0]
		err := r.apply(ctx, step)
		_, deletion := step.(change.DeletePod)
		switch conflict := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || deletion && apierrors.IsNotFound(err); {
		case err == nil:
			r.Done, steps, conflicts = append(r.Done, step), steps[1:], 0
			if r.DryRun != ForReal || !changesTheRest(step) || len(steps) == 0 {
				continue
			}
		case conflict && conflicts < mostConflicts:
			conflicts++
		case aws.IsBusy(err), aws.IsPassing(err):
			r.Progress("EKS to accept the change (" + err.Error() + ")")
			if pause(ctx, time.Second) != nil {
				return r.Fail(interrupted(ctx, "EKS to accept the change ("+err.Error()+")"), steps...)
			}
			if !aws.IsBusy(err) {
				continue
			}
		default:
			return r.Fail(cmp.Or(interrupted(ctx, "an answer"), err), steps...)
		}
		if replan == nil && apierrors.IsConflict(err) {
			return r.Fail(err, steps...)
		} else if replan == nil {
			continue
		}
		fresh, err := replan(ctx)
		if err != nil {
			return r.Fail(cmp.Or(interrupted(ctx, "an answer"), err), steps...)
		}
		steps = slices.DeleteFunc(fresh.Steps, func(next change.Step) bool {
			_, deletion := next.(change.DeletePod)
			return hasIntent(r.Done[before:], next) || deletion && !hasIntent(confirmed, next)
		})
	}
	return nil
}

func changesTheRest(step change.Step) bool {
	switch step.(type) {
	case change.AwaitProfile, change.UpdateAddon:
		return true
	}
	return false
}

func (r *Runner) apply(ctx context.Context, step change.Step) error {
	_, inAWS := step.(change.AWSStep)
	_, waits := step.(change.AwaitProfile)
	create, _ := step.(change.Create)
	switch {
	case r.DryRun != ForReal && waits:
		return nil
	case r.DryRun == Client:
		r.Result(step.Result() + " (dry run)")
		return nil
	case r.DryRun == Server && inAWS:
		r.Result(step.Result() + " (dry run; not tried, as AWS has no dry run for it)")
		return nil
	case r.DryRun == Server && create.InNewNamespace:
		r.Result(step.Result() + " (dry run; not tried, as its namespace does not exist yet)")
		return nil
	}
	if inAWS {
		if err := r.AWS.Verify(ctx); err != nil {
			return err
		}
	}
	if err := r.write(ctx, step); err != nil {
		return err
	}
	switch updates := r.pending != nil && r.updating.Intent() == step.Intent(); {
	case r.DryRun == Server:
		r.Result(step.Result() + " (server dry run)")
	case updates && r.Wait: // Updating reports it, once it is true.
	case updates:
		r.Result(fmt.Sprintf("%s (update %s is under way)", step.Result(), r.pending.ID()))
	default:
		r.Result(step.Result())
	}
	return nil
}

// token is the same for every try of one step, so that EKS does it once.
func (r *Runner) token(step change.Step) string {
	if r.tokens == nil {
		r.tokens = map[string]string{}
	}
	if r.tokens[step.Intent()] == "" {
		r.tokens[step.Intent()] = "kubectl-fargate-" + rand.Text()
	}
	return r.tokens[step.Intent()]
}

func (r *Runner) write(ctx context.Context, step change.Step) error {
	dry := r.DryRun == Server
	var update aws.Update
	var err error
	switch s := step.(type) {
	case change.Patch:
		return r.Kube.Patch(ctx, s.Source, s.Object, s.Change, dry)
	case change.Create:
		return r.Kube.Create(ctx, s.Source, s.Object.GetNamespace(), s.Object, dry)
	case change.DeletePod:
		return r.Kube.DeletePod(ctx, s.Pod, dry)
	case change.CreateProfile:
		return r.AWS.CreateProfile(ctx, s.Profile, r.token(s))
	case change.AwaitProfile:
		return r.awaitProfile(ctx, s.Name)
	case change.UpdateAddon:
		update, err = r.AWS.UpdateAddon(ctx, s.Name, s.Values, r.token(s))
	case change.UpdateTaints:
		update, err = r.AWS.UpdateTaints(ctx, s.Group, spell(s.Set), spell(s.Remove), r.token(s))
	default:
		return errors.New("no way to apply: " + step.Intent())
	}
	if err == nil {
		r.pending, r.updating = &update, step
	}
	return err
}

func spell(taints []corev1.Taint) []snapshot.GroupTaint {
	var spelt []snapshot.GroupTaint
	for _, taint := range taints {
		spelt = append(spelt, snapshot.GroupTaintOf(taint))
	}
	return spelt
}
