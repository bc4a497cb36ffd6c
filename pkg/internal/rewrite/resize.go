package rewrite

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
)

// Resize is a pod's Fargate size without and with the sidecar. A size is zero if the pod is too large for Fargate.
func (s *Sidecar) Resize(spec *corev1.PodSpec) fargate.Resize {
	isSidecar := func(c corev1.Container) bool { return c.Name == s.Container.Name }
	with := *spec
	with.Containers = slices.DeleteFunc(slices.Clone(spec.Containers), isSidecar)
	with.InitContainers = slices.DeleteFunc(slices.Clone(spec.InitContainers), isSidecar)
	with.Containers = append(with.Containers, s.Container)
	from, _ := fargate.SizeFor(fargate.Requests(spec))
	to, _ := fargate.SizeFor(fargate.Requests(&with))
	return fargate.Resize{From: from, To: to}
}

// PolicySkips reports whether the policy would leave a pod like this one as it is. See Policy and expression.
func (s *Sidecar) PolicySkips(pod *corev1.Pod) bool {
	agentPort := func(port corev1.ContainerPort) bool {
		return slices.ContainsFunc(s.Container.Ports, func(own corev1.ContainerPort) bool {
			return own.ContainerPort == port.ContainerPort
		})
	}
	clashes := func(c corev1.Container) bool {
		return c.Name == s.Container.Name || slices.ContainsFunc(c.Ports, agentPort)
	}
	mountsLogDir := func(c corev1.Container) bool {
		return s.Shared != nil && slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool {
			return mount.MountPath == s.Shared.MountPath
		})
	}
	return pod.Labels[OptOutLabel] == "false" ||
		slices.ContainsFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), clashes) ||
		slices.ContainsFunc(pod.Spec.Containers, mountsLogDir)
}
