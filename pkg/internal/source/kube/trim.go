package kube

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// trim drops the bulk that no rule reads, as each page arrives.
func trim(fact snapshot.Fact) snapshot.Fact {
	if object, isObject := fact.(metav1.Object); isObject {
		object.SetManagedFields(nil)
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	switch object := fact.(type) {
	case *corev1.Node:
		object.Annotations = nil
		object.Status = corev1.NodeStatus{
			Addresses: object.Status.Addresses,
			NodeInfo:  corev1.NodeSystemInfo{KubeletVersion: object.Status.NodeInfo.KubeletVersion},
		}
	case *appsv1.ReplicaSet:
		trimSpec(&object.Spec.Template.Spec)
	case *corev1.Pod:
		trimSpec(&object.Spec)
		// Decoding has left this list with spare capacity.
		object.Status.Conditions = slices.Clone(object.Status.Conditions)
		for _, statuses := range [][]corev1.ContainerStatus{
			object.Status.InitContainerStatuses, object.Status.ContainerStatuses,
		} {
			for i, s := range statuses {
				statuses[i] = corev1.ContainerStatus{
					Name:                 s.Name,
					Image:                s.Image,
					Ready:                s.Ready,
					Started:              s.Started,
					RestartCount:         s.RestartCount,
					State:                s.State,
					LastTerminationState: s.LastTerminationState,
				}
			}
		}
	}
	return fact
}

// tokenVolume starts the name of the volume in which every pod has its service account's token. The rest is random.
const tokenVolume = "kube-api-access-"

// trimSpec also drops that random part, so that the replicas of a workload have equal containers and volumes.
func trimSpec(spec *corev1.PodSpec) {
	for _, container := range fargate.Containers(spec) {
		snapshot.TrimHandlers(container)
	}
	i := slices.IndexFunc(spec.Volumes, func(volume corev1.Volume) bool {
		return volume.Projected != nil && strings.HasPrefix(volume.Name, tokenVolume)
	})
	if i < 0 {
		return
	}
	volume := &spec.Volumes[i]
	for _, container := range fargate.Containers(spec) {
		for j := range container.VolumeMounts {
			if mount := &container.VolumeMounts[j]; mount.Name == volume.Name {
				mount.Name = tokenVolume + "token"
			}
		}
	}
	volume.Name, volume.Projected.Sources = tokenVolume+"token", nil
}

// shareEqual lets a pod use the equal parts of the one listed before it, which is
// most often its replica. Nothing changes a pod that was read.
func shareEqual(pod, before *corev1.Pod) {
	share(&pod.Labels, before.Labels)
	share(&pod.Annotations, before.Annotations)
	share(&pod.OwnerReferences, before.OwnerReferences)
	share(&pod.Spec.Containers, before.Spec.Containers)
	share(&pod.Spec.InitContainers, before.Spec.InitContainers)
	share(&pod.Spec.Volumes, before.Spec.Volumes)
	share(&pod.Spec.Tolerations, before.Spec.Tolerations)
	share(&pod.Spec.SecurityContext, before.Spec.SecurityContext)
	share(&pod.Spec.Affinity, before.Spec.Affinity)
}

func share[T any](own *T, other T) {
	if reflect.DeepEqual(*own, other) {
		*own = other
	}
}
