package action

import (
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/shell"
)

// Retry runs the retry command, which recreates the Pending pods whose cause has been fixed.
type Retry struct {
	// Namespace is empty for all namespaces.
	Namespace string
	// Workload, such as "job/report", is empty for the whole namespace.
	Workload string
}

// Key implements Action.
func (r Retry) Key() Key { return KeyOf("Retry", r.Namespace, r.Workload) }

// Effect implements Action.
func (Retry) Effect() Effect { return Destroys }

// Command implements Action.
func (r Retry) Command() shell.Command {
	switch {
	case r.Namespace == "":
		return shell.Plugin("retry", "-A")
	case r.Workload == "":
		return shell.Plugin("retry", "-n", r.Namespace)
	}
	return shell.Plugin("retry", r.Workload, "-n", r.Namespace)
}

// Merge joins the fixes of several objects: each action once, then the recycles of each namespace as one command, and
// a single retry. Pods are replaced last, after all that the new pods need.
func Merge(actions []Action) []Action {
	var merged []Action
	var recycles []Recycle
	var retries []Retry
	for _, step := range Distinct(actions) {
		switch step := step.(type) {
		case Recycle:
			recycles = append(recycles, step)
		case Retry:
			retries = append(retries, step)
		default:
			merged = append(merged, step)
		}
	}
	merged = append(merged, mergeRecycles(recycles)...)
	if len(retries) > 0 {
		merged = append(merged, mergeRetries(retries))
	}
	return merged
}

// mergeRetries may widen the command, which is safe because retry touches only stuck pods.
func mergeRetries(retries []Retry) Retry {
	merged := retries[0]
	for _, next := range retries[1:] {
		if next.Namespace != merged.Namespace {
			return Retry{}
		}
		merged.Workload = ""
	}
	return merged
}
