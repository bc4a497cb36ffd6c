// Package workflow holds the commands that change a cluster. Each is a Workflow: a function from
// the state of the cluster to the next Phase. One Runner reads, asks, applies and waits for them all.
package workflow

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/action"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/diagnose"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// Workflow is one kind of change. It holds only its options, and keeps nothing between two calls.
// What a later run needs, to resume or to roll back, belongs in an annotation or a tag.
type Workflow interface {
	Inputs() Inputs
	// Next decides what happens now. It never writes.
	Next(State) Phase
}

// Recoverer is a Workflow that has something to say or to undo when its change does not take effect.
type Recoverer interface {
	Recover(State) Recovery
}

// Reverser is a Workflow whose unfinished change the user can take back.
type Reverser interface {
	// WayBack is empty if there is none. After Ctrl-C the snapshot may be half read, so use Before and Applied.
	WayBack(State) action.Fix
}

// Inputs is what the runner reads again before every call of Next.
type Inputs struct {
	Scope snapshot.Scope
	// Next is not called if a Required source cannot be read.
	Required, Optional []snapshot.Source
}

// State is all that a Workflow decides from. In tests, only Snapshot has to be set.
type State struct {
	*snapshot.Snapshot
	// Fetch adds sources that only some states need to the snapshot, as diagnose.Engine's does.
	Fetch func(snapshot.Scope, ...snapshot.Source)
	// FetchLogs adds the ends of logs to the snapshot.
	FetchLogs func([]snapshot.LogRequest)
	// Admit gives the pod as the API server's admission would change it, and stores nothing.
	// It is nil with --dry-run=client.
	Admit func(*corev1.Pod) (*corev1.Pod, error)

	// DryRun is set for both kinds of dry run, and NoWait for --wait=false.
	DryRun, NoWait bool
	// Confirmed is set once the user has accepted a plan.
	Confirmed bool
	// Accepted is the impacts of the plans that were confirmed.
	Accepted sets.Set[Impact]
	// Before is the snapshot from which this run made its first write or began to wait. Until then it is nil.
	Before *snapshot.Snapshot
	// Applied is what this run has done.
	Applied []action.Action
	// Verifying is set once nothing is left of the plan, and the run waits for the effect.
	Verifying bool
	// Updating is set while an EKS update that this run started is in progress.
	Updating bool
}

func (s State) fetch(scope snapshot.Scope, sources ...snapshot.Source) {
	if s.Fetch != nil {
		s.Fetch(scope, sources...)
	}
}

func (s State) engine(scope snapshot.Scope) *diagnose.Engine {
	fetch := func(sources ...snapshot.Source) { s.fetch(scope, sources...) }
	return &diagnose.Engine{Snapshot: s.Snapshot, Fetch: fetch}
}

// whyPending is what why-pending would report, or nil if the pods cannot be read.
func (s State) whyPending(query diagnose.Query) *diagnose.Report {
	scope := snapshot.Scope{Namespace: query.Namespace}
	s.fetch(scope, append(query.Sources(), snapshot.Pods)...)
	selection, err := diagnose.Select(s.Snapshot, query)
	if err != nil || !s.Pods.Covers(query.Namespace) {
		return nil
	}
	return s.engine(scope).WhyPending(selection)
}

// why is what why would report of some pods.
func (s State) why(scope snapshot.Scope, selection diagnose.Selection) *diagnose.Report {
	s.fetch(scope, diagnose.WhySources...)
	engine := s.engine(scope)
	engine.FetchLogs = s.FetchLogs
	return engine.Why(selection)
}

// applied is the actions of one type that this run has done.
func applied[A action.Action](state State) []A {
	var found []A
	for _, done := range state.Applied {
		if typed, ok := done.(A); ok {
			found = append(found, typed)
		}
	}
	return found
}

// Phase is one of Do, Progress, Wait, Done and Refuse.
type Phase interface{ notes() Notes }

// Notes is what the user should read before a plan, or before the reason that there is none.
type Notes struct {
	Warnings []string
	Findings *diagnose.Report
	// Alternative, if it has a summary, is a simpler way to the same end.
	Alternative action.Fix
}

func (n Notes) notes() Notes { return n }

func (n *Notes) warn(format string, args ...any) {
	n.Warnings = append(n.Warnings, fmt.Sprintf(format, args...))
}

// Do is a plan: steps to apply in order, once the user has confirmed them.
type Do struct {
	Notes
	Steps []Step
	// Impacts is what the steps do to objects that they do not name.
	Impacts []Impact
	// Later is actions that a later phase may need. Confirming this plan confirms them too.
	Later []action.Action
	// FollowUps is what the user still has to do afterwards.
	FollowUps []action.Fix
}

// Progress is the state of a long change, whose steps can only be chosen as it goes. The user confirms the Outline.
// --timeout applies to each step and to each of the Waits by itself.
type Progress struct {
	Notes
	// Outline is what is left to do, as it is shown. Its steps are never applied.
	Outline []Step
	Impacts []Impact
	// Steps is what can be done right now.
	Steps []Step
	Waits []Awaited
	// Skipped is as in Done, for a dry run.
	Skipped bool
}

// Awaited is one thing that a Progress waits for.
type Awaited struct {
	// Key changes when the change has come a step further, and the time limit then starts again.
	Key action.Key
	// For completes "Waiting for".
	For string
	// Brief is set for a wait that normally ends within a second, and so is only mentioned if it times out.
	Brief bool
}

// Step is one action of a plan. The action's Key identifies it.
type Step struct {
	Action action.Action
	// Description says in a sentence what the step does. It is only printed.
	Description string
	// IfVersion makes a patch or a deletion fail if the object no longer has this resourceVersion.
	IfVersion string
	// Replan makes the runner call Next again after this step, because it changes what the others should be.
	Replan bool
	// Repeat allows an action that this run has already applied.
	Repeat bool
	// InNewNamespace means that an earlier step creates the namespace, so a server dry run would fail.
	InNewNamespace bool
	// Recheck is for a step that is only safe if everything was read just before it, not only the workflow's inputs.
	Recheck bool
	// Quiet is for the workflow's own bookkeeping, which is not reported.
	Quiet bool
	// Temporary means that a later step undoes this one, so it does not belong in Terraform.
	Temporary bool
}

// Impact is a side effect of a plan. The runner asks again if a new one appears after the prompt.
type Impact struct {
	Kind   ImpactKind
	Object v1.ObjectReference
	// Source is set for NotChecked, in place of Object.
	Source snapshot.Source
}

// ImpactKind is what happens to an object.
type ImpactKind int

// The kinds of impact.
const (
	Evicted ImpactKind = iota
	// Excluded is a DaemonSet that can no longer run on some nodes.
	Excluded
	// Unschedulable is a workload that no longer fits any node.
	Unschedulable
	// Down is a workload that has no Ready pod for a while.
	Down
	// NotChecked stands for all the objects of a source that could not be read.
	NotChecked
)

// Wait means that there is nothing to do until the cluster changes.
type Wait struct {
	Notes
	// For completes "Waiting for".
	For string
	// Unchanged is printed if the run begins with this wait, and so has nothing to change.
	Unchanged string
	// BeforePlan means that no plan can be made yet. The runner then waits even with --wait=false.
	BeforePlan bool
}

// Done ends the run with success.
type Done struct {
	Notes
	// Message may be empty if the lines for the steps say enough.
	Message   string
	FollowUps []action.Fix
	// Skipped is set if the Warnings name something that was asked for and not done. Run then returns ErrSkipped.
	Skipped bool
}

// Refuse ends the run with an error. The Fix, if there is one, says what to do instead.
type Refuse struct {
	Notes
	Reason string
	Fix    action.Fix
}

func (r *Refuse) Error() string { return r.Reason }

func refuse(format string, args ...any) *Refuse { return &Refuse{Reason: fmt.Sprintf(format, args...)} }

// with adds the notes that were collected before the refusal.
func (r *Refuse) with(notes Notes) *Refuse {
	r.Warnings = slices.Concat(notes.Warnings, r.Warnings)
	r.Findings = notes.Findings
	return r
}

// Recovery is the response to a change that failed or timed out while the run waited for it.
type Recovery struct {
	// Diagnosis is the report of why-pending, or of why, on the pods that did not start.
	Diagnosis *diagnose.Report
	// Rollback is applied without another prompt, so the plan must have announced it.
	Rollback []Step
	// Outcome is added to the error, if the rollback succeeds or there is none.
	Outcome string
}
