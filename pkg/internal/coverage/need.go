package coverage

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/agents"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// KubeIAMAnnotation asks kube2iam or kiam for a role.
const KubeIAMAnnotation = "iam.amazonaws.com/role"

// needs reports whether the pod depends on the agent, and describes how.
func (j *judge) needs(pod *corev1.Pod) (string, bool) {
	agent := j.result.Agent
	for _, source := range j.inputs {
		if source != snapshot.ServiceAccounts && !j.snap.Slot(source).State().Covers(pod.Namespace) {
			j.result.Unverified = true
		}
	}
	switch agent.NeededBy {
	case agents.Everyone:
		return "no sidecar or other substitute was found", true
	case agents.NetworkPolicy:
		if policies := j.snap.PoliciesSelecting(pod); len(policies) > 0 {
			return "NetworkPolicy " + policies[0] + " selects it, and is not enforced", true
		}
	case agents.Volume:
		for _, volume := range pod.Spec.Volumes {
			if driverOf(j.snap, pod.Namespace, volume) == agent.Driver {
				return "volume " + volume.Name + " needs " + agent.Driver, true
			}
		}
	case agents.PodIdentity:
		return "the pod gets credentials through Pod Identity", UsesPodIdentity(j.snap, pod)
	case agents.RoleAnnotated:
		return "the pod has the annotation " + KubeIAMAnnotation, pod.Annotations[KubeIAMAnnotation] != ""
	case agents.Mesh:
		mesh, _ := MeshOf(j.snap, pod)
		return "it is part of the " + mesh.Name + " mesh", mesh.Name != ""
	}
	return "", false
}

func driverOf(snap *snapshot.Snapshot, namespace string, volume corev1.Volume) string {
	if volume.CSI != nil {
		return volume.CSI.Driver
	}
	if volume.PersistentVolumeClaim == nil {
		return ""
	}
	claim, presence := snap.Claims.Get(namespace, volume.PersistentVolumeClaim.ClaimName)
	if presence != snapshot.Found {
		return ""
	}
	return snap.StorageOf(claim).Driver
}

func hasEnv(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return fargate.Env(&c, name) != nil })
}

// UsesPodIdentity reports whether the pod has an association, or what EKS injects for one.
func UsesPodIdentity(snap *snapshot.Snapshot, pod *corev1.Pod) bool {
	_, presence := snap.Associations.Get(pod.Namespace, fargate.ServiceAccount(&pod.Spec))
	return presence == snapshot.Found || hasPodIdentityVariables(pod)
}

func hasPodIdentityVariables(pod *corev1.Pod) bool {
	return hasEnv(pod, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE") || hasEnv(pod, "AWS_CONTAINER_CREDENTIALS_FULL_URI")
}

func hasIRSAVariables(pod *corev1.Pod) bool {
	return hasEnv(pod, "AWS_ROLE_ARN") || hasEnv(pod, "AWS_WEB_IDENTITY_TOKEN_FILE")
}

// DependsOnPodIdentity reports whether Pod Identity is the pod's only source of credentials. An IRSA annotation does
// not help: if the service account also has an association, EKS injects only the variables of Pod Identity.
// Source: https://github.com/aws/amazon-eks-pod-identity-webhook/blob/master/pkg/handler/handler.go
func DependsOnPodIdentity(snap *snapshot.Snapshot, pod *corev1.Pod) bool {
	return UsesPodIdentity(snap, pod) && !hasIRSAVariables(pod)
}

// getsIRSA reports whether the pod has a role through IRSA that Pod Identity does not override.
func (j *judge) getsIRSA(pod *corev1.Pod) bool {
	if j.result.Agent.NeededBy == agents.PodIdentity || hasPodIdentityVariables(pod) {
		return hasIRSAVariables(pod)
	}
	return HasIRSA(j.snap, pod) == snapshot.Yes
}

// HasIRSA answers whether the pod or its service account is set up for IRSA.
func HasIRSA(snap *snapshot.Snapshot, pod *corev1.Pod) snapshot.Answer {
	if hasIRSAVariables(pod) {
		return snapshot.Yes
	}
	account, presence := snap.ServiceAccounts.Get(pod.Namespace, fargate.ServiceAccount(&pod.Spec))
	if presence != snapshot.Found {
		return snapshot.Undecided
	}
	return snapshot.AnswerOf(account.Annotations[fargate.RoleAnnotation] != "")
}
