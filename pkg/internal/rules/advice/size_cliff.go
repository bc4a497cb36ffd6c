package advice

import (
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/cost"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
)

// Fargate adds 256 MB to a pod's memory request, and rounds up to the next size. A request of exactly a size, such
// as 2Gi, is therefore billed as the next one.
// Source: https://docs.aws.amazon.com/eks/latest/userguide/fargate-pod-configuration.html
var sizeCliff = rules.Info("size-cliff",
	"The 256 MB that Fargate adds moves the pod to a larger size. A slightly lower memory request costs less.")

var sizeCliffRule = rules.Rule[*Billed]{Kinds: rules.Kinds(sizeCliff), Check: checkSizeCliff}

func checkSizeCliff(p *rules.Pass, pod *Billed) {
	if _, known := fargate.Provisioned(pod.Pod.Pod); !known {
		if caveat := fargate.SizeCaveat(&pod.Spec); caveat != "" {
			p.NotChecked("the Fargate size of "+pod.WorkloadTitle(), caveat)
			return
		}
	}
	requests := fargate.Requests(&pod.Spec)
	size, _ := fargate.SizeFor(requests)
	provisioned, _ := fargate.SizeOf(pod.Pod.Pod)
	memory, smaller, found := cost.Cliff(requests)
	if !found || provisioned != size || fargate.Finished(pod.Pod.Pod) {
		return
	}
	if pod.Used != nil && pod.Used.Memory > memory {
		return
	}
	finding, possible := lowerRequests(sizeCliff, pod, fargate.Resources{MilliCPU: requests.MilliCPU, Memory: memory})
	if !possible {
		return
	}
	p.Report(finding.
		WithSummary("With a memory request of %s instead of %s, the pod would get %s instead of %s%s.",
			memoryQuantity(memory), memoryQuantity(requests.Memory), smaller, size,
			cost.Saving(size, smaller, pod.Prices)).
		Shrinking(size, smaller).
		Because("Fargate adds 256Mi to the requests, and rounds up to the next size"))
}
