package launching

import (
	"time"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
)

// Provisioning is the kind for a new pod that has no known problem, and only needs more time. The rule in
// provisioning_stalled.go reports it, and so does the startup stage.
// Inferred: users report that most pods start in 30 to 90 seconds. The limit is twice the longer time.
var Provisioning = rules.Info("provisioning",
	"The pod has been starting for less than three minutes, has not timed out, and no problem was found. Wait.")

// provisioningTimeout is how long a pod may take to start before it counts as stalled.
const provisioningTimeout = 3 * time.Minute

// IsRecent reports whether a wait that began at since is still normal.
func IsRecent(now, since time.Time) bool { return now.Sub(since) < provisioningTimeout }

// IsOverdue reports whether a pod has waited too long for its node.
func IsOverdue(now time.Time, pod *rules.Pod) bool {
	return !IsRecent(now, pod.CreationTimestamp.Time) || hasTimedOut(pod)
}

// StillStarting returns a provisioning finding. The summary has no final period.
func StillStarting(summary string) rules.Finding {
	return Provisioning.Found("%s.", summary).
		Because("the pod has been starting for less than three minutes, and no problem was found").
		FixWith("Wait: most pods start within 90 seconds. why-pending --watch follows their progress.")
}
