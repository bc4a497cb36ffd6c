package action

import (
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/patch"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/shell"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// ReplacePods is the whole job of replacing a workload's pods. It stands in a plan for many Rollouts and Evicts.
type ReplacePods struct{ Workload v1.ObjectReference }

// Key implements Action.
func (r ReplacePods) Key() Key {
	return KeyOf("ReplacePods", r.Workload.Kind, r.Workload.Namespace, r.Workload.Name)
}

// Effect implements Action.
func (ReplacePods) Effect() Effect { return Destroys }

// Command implements Action.
func (r ReplacePods) Command() shell.Command {
	return shell.Plugin("recycle", snapshot.Arg(r.Workload), "-n", r.Workload.Namespace)
}

// Rollout is a patch that begins, ends or undoes the replacement of a workload's pods.
type Rollout struct {
	Patch
	Stage RolloutStage
	// Move tells apart the replacements that one run makes of the same workload.
	Move string
	// Undo is the patch that takes back a RolloutBegins.
	Undo patch.Object
}

// RolloutStage is what a Rollout is for.
type RolloutStage int

// The stages of a Rollout.
const (
	RolloutBegins RolloutStage = iota
	RolloutEnds
	RolloutUndone
)

// Key implements Action. It leaves out the patch, which holds the time.
func (r Rollout) Key() Key {
	return KeyOf("Rollout", r.Object.Kind, r.Object.Namespace, r.Object.Name, r.Move, strconv.Itoa(int(r.Stage)))
}

// Evict removes one pod through the Eviction API, which honours PodDisruptionBudgets.
type Evict struct {
	Namespace, Name string
	UID             types.UID
	// Workload and Move say which replacement the eviction belongs to.
	Workload v1.ObjectReference
	Move     string
}

// Key implements Action.
func (e Evict) Key() Key { return KeyOf("Evict", e.Namespace, e.Name, string(e.UID)) }

// Effect implements Action.
func (Evict) Effect() Effect { return Destroys }

// Command implements Action. kubectl has no command for one eviction, and recycle evicts a named pod safely.
func (e Evict) Command() shell.Command {
	return shell.Plugin("recycle", "pod/"+e.Name, "-n", e.Namespace)
}
