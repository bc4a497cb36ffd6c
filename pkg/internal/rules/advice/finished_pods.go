package advice

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/action"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/cost"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/shell"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
)

// A pod that has succeeded or failed keeps its Fargate node, and is billed, until the pod is deleted.
// Source: https://docs.aws.amazon.com/eks/latest/userguide/fargate.html
var finishedPods = rules.Warning("finished-pods",
	"Finished pods keep their Fargate nodes and IP addresses, and are billed until they are deleted.")

// finishedPodCostRule reports one pod, with its cost.
var finishedPodCostRule = rules.Rule[*Billed]{
	Kinds:   rules.Kinds(finishedPods),
	Applies: func(pod *Billed) bool { return finishedButBilled(pod.Pod.Pod) },
	Check:   checkFinishedPodCost,
}

// finishedPodsRule reports once for each namespace.
var finishedPodsRule = rules.Rule[*rules.Fleet]{
	Kinds:  rules.Kinds(finishedPods),
	Inputs: rules.Sources(snapshot.Pods),
	Check:  checkFinishedPods,
}

func checkFinishedPodCost(p *rules.Pass, pod *Billed) {
	size, _ := fargate.SizeOf(pod.Pod.Pod)
	saving := cost.Saving(size, fargate.Resources{}, pod.Prices)
	p.Report(finishedPods.Found("the pod has finished, but is still billed for %s. Delete it%s.", size, saving).
		Shrinking(size, fargate.Resources{}).
		Because("the pod's phase is " + string(pod.Status.Phase)).
		FixedBy(deleteFinished(pod.Namespace, []*corev1.Pod{pod.Pod.Pod})))
}

func checkFinishedPods(p *rules.Pass, _ *rules.Fleet) {
	byNamespace := map[string][]*corev1.Pod{}
	for _, pod := range p.Pods.All() {
		if finishedButBilled(pod) {
			byNamespace[pod.Namespace] = append(byNamespace[pod.Namespace], pod)
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		pods := byNamespace[namespace]
		p.Report(finishedPods.
			Found("%s still %s, and %s billed.", text.Count(len(pods), "finished pod"),
				text.Choose(len(pods), "has a Fargate node", "have Fargate nodes"),
				text.Choose(len(pods), "is", "are")).
			On(v1.ObjectReference{Kind: "Namespace", Name: namespace}).
			Because(text.Some(rules.NamesOf(pods), 3)).
			FixedBy(deleteFinished(namespace, pods)))
	}
}

func finishedButBilled(pod *corev1.Pod) bool { return fargate.Hosted(pod) && fargate.Finished(pod) }

func deleteFinished(namespace string, pods []*corev1.Pod) action.Fix {
	fix := action.Do("Delete the finished Fargate pods in the namespace when you no longer need their logs. " +
		"Set ttlSecondsAfterFinished on Jobs.")
	for _, phase := range []corev1.PodPhase{corev1.PodSucceeded, corev1.PodFailed} {
		if slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == phase }) {
			fix.Actions = append(fix.Actions, action.Destroy(shell.Kubectl("delete", "pods", "-n", namespace,
				"-l", fargate.ProfileLabel, "--field-selector", "status.phase="+string(phase))))
		}
	}
	return fix
}
