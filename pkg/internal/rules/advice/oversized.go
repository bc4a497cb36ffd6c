package advice

import (
	"fmt"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/cost"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
)

// Fargate bills for the size that a pod's requests select, whatever the pod uses.
// Source: https://docs.aws.amazon.com/eks/latest/userguide/fargate-pod-configuration.html
// Inferred: one sample of low usage suggests that the requests are too high, but does not prove it.
var oversized = rules.Info("oversized",
	"In one sample, the pod used less than a quarter of its CPU or memory request. "+
		"Lower requests would give it a smaller size.")

var oversizedRule = rules.Rule[*Billed]{
	Kinds:   rules.Kinds(oversized),
	Applies: func(pod *Billed) bool { return pod.Used != nil && !fargate.Finished(pod.Pod.Pod) },
	Check:   checkOversized,
}

func checkOversized(p *rules.Pass, pod *Billed) {
	requests := fargate.Requests(&pod.Spec)
	size, _ := fargate.SizeFor(requests)
	lower, smaller, found := cost.Fitted(requests, *pod.Used)
	if !found {
		return
	}
	finding, possible := lowerRequests(oversized, pod, lower)
	if !possible {
		return
	}
	p.Report(finding.
		WithSummary("In one sample, the pod needed no more than %s CPU and %s of memory. "+
			"Those requests would give it %s instead of %s%s.",
			cpuQuantity(lower.MilliCPU), memoryQuantity(lower.Memory), smaller, size,
			cost.Saving(size, smaller, pod.Prices)).
		Shrinking(size, smaller).
		LikelyIf(true).
		Because(fmt.Sprintf("the workload's busiest pod uses %s CPU and %s of memory now; check peak usage first",
			cpuQuantity(pod.Used.MilliCPU), wholeMiB(pod.Used.Memory))))
}
