package diagnose

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// AwaitedSources is what Awaited reads.
var AwaitedSources = []snapshot.Source{snapshot.Deployments, snapshot.ReplicaSets, snapshot.StatefulSets, snapshot.Jobs}

// Awaited is the selected workloads whose controllers have yet to make all their pods.
func Awaited(snap *snapshot.Snapshot, query Query, selection Selection) []*snapshot.Workload {
	var workloads []*snapshot.Workload
	for _, target := range selection.Targets {
		workloads = append(workloads, target.Workload)
	}
	if len(query.Names) == 0 {
		workloads = slices.DeleteFunc(snap.Workloads(query.Namespace), func(w *snapshot.Workload) bool { return !query.Matches(w.Template.Labels) })
	}
	// The watch of pods can lag the controller's count, so the pods are counted here too.
	made := map[v1.ObjectReference]int32{}
	for _, pod := range selection.Pods {
		if owners := snap.OwnersOf(pod); pod.DeletionTimestamp == nil && !fargate.KubeletRefused(pod) && !retired(owners) {
			for _, owner := range owners {
				made[owner.Ref]++
			}
		}
	}
	return slices.DeleteFunc(workloads, func(w *snapshot.Workload) bool {
		switch o := w.Object.(type) {
		case *appsv1.Deployment:
			return o.Spec.Paused || o.Status.ObservedGeneration >= o.Generation && min(o.Status.UpdatedReplicas, made[w.Ref]) >= rules.Replicas(o.Spec.Replicas)
		case *appsv1.StatefulSet:
			return o.Status.ObservedGeneration >= o.Generation && made[w.Ref] >= rules.Replicas(o.Spec.Replicas) && rolledOut(o, selection.Pods)
		case *batchv1.Job:
			return made[w.Ref] > 0 || len(o.Status.Conditions) > 0
		}
		return true
	})
}

// rolledOut reports whether a StatefulSet has replaced all the pods that it is going to.
func rolledOut(set *appsv1.StatefulSet, pods []*corev1.Pod) bool {
	strategy, due := set.Spec.UpdateStrategy, rules.Replicas(set.Spec.Replicas)
	if strategy.RollingUpdate != nil && strategy.RollingUpdate.Partition != nil {
		due -= *strategy.RollingUpdate.Partition
	}
	for _, pod := range pods {
		if metav1.IsControlledBy(pod, set) && pod.Labels[appsv1.StatefulSetRevisionLabel] == set.Status.UpdateRevision {
			due--
		}
	}
	return due <= 0 || strategy.Type == appsv1.OnDeleteStatefulSetStrategyType
}

// retired reports whether a pod is of a Deployment's earlier revision.
func retired(owners snapshot.Owners) bool {
	const revision = "deployment.kubernetes.io/revision"
	return len(owners) == 2 && owners[0].Meta != nil && owners[1].Meta != nil && owners[0].Meta.Annotations[revision] != owners[1].Meta.Annotations[revision]
}

// StartTimes words how long a pod took to get a node, to pull and to start, as far as its record tells.
func StartTimes(snap *snapshot.Snapshot, pod *corev1.Pod) string {
	var pulling, pulled, started time.Time
	for _, event := range snap.Events.In(pod.Namespace) {
		switch at := snapshot.EventTime(event); {
		case event.InvolvedObject.UID != pod.UID:
		case event.Reason == "Pulling" && (pulling.IsZero() || at.Before(pulling)):
			pulling = at
		case event.Reason == "Pulled" && at.After(pulled):
			pulled = at
		}
	}
	for _, status := range pod.Status.ContainerStatuses {
		if running := status.State.Running; running != nil && running.StartedAt.After(started) {
			started = running.StartedAt.Time
		}
		if ended := status.State.Terminated; ended != nil && ended.StartedAt.After(started) {
			started = ended.StartedAt.Time
		}
	}
	created, scheduled := pod.CreationTimestamp.Time, fargate.Condition(pod, corev1.PodScheduled).LastTransitionTime.Time
	if scheduled.IsZero() || started.IsZero() {
		return "started"
	}
	took := func(from, to time.Time) time.Duration { return max(to.Sub(from), 0).Round(time.Second) }
	if pulling.IsZero() || pulled.IsZero() {
		return fmt.Sprintf("started in %s (provisioning %s, pulling and starting %s)", took(created, started), took(created, scheduled), took(scheduled, started))
	}
	return fmt.Sprintf("started in %s (provisioning %s, pulling %s, starting %s)",
		took(created, started), took(created, scheduled), took(pulling, pulled), max(took(scheduled, started)-took(pulling, pulled), 0))
}
