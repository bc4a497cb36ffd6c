package rewrite

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/manifest"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

const (
	kubeletPort      = "10250"
	scrapeAnnotation = "prometheus.io/port"
)

func isKubeletPort(port intstr.IntOrString) bool { return port.IntValue() == fargate.KubeletPort }

func setsPort(variable corev1.EnvVar) bool {
	return variable.Value == kubeletPort && strings.Contains(variable.Name, "PORT") && !strings.Contains(variable.Name, "KUBELET")
}

// movable reports whether the manifest tells the container its port. One that has it built in would not follow.
func movable(container *corev1.Container) bool {
	withoutPorts := corev1.Container{Command: container.Command, Args: container.Args}
	return rules.KubeletPortField(&withoutPorts) != "" || slices.ContainsFunc(container.Env, setsPort)
}

// movePort moves port 10250 in flags, ports, probes, Services and NetworkPolicies together.
func (a *Adaptation) movePort(targets []target) {
	used := map[int32]bool{}
	var moving []target
	for _, t := range targets {
		claims, stuck := false, t.Template.Spec.HostNetwork
		t.containers(func(_ manifest.Path, container *corev1.Container) {
			for _, port := range container.Ports {
				used[port.ContainerPort] = true
			}
			if rules.KubeletPortField(container) != "" {
				claims, stuck = true, stuck || !movable(container)
			}
		})
		if claims && !stuck {
			moving = append(moving, t)
		}
	}
	port := int32(fargate.KubeletPort + 1)
	for used[port] {
		port++
	}
	for _, t := range moving {
		a.moveInPod(t, port)
	}
	a.moveInServices(moving, port)
	a.moveInPolicies(moving, port)
}

func (a *Adaptation) moveInPod(t target, port int32) {
	e := a.edit(t.Ref, t.Source, "moved port %s to %d", kubeletPort, port)
	written := strconv.Itoa(int(port))
	t.containers(func(path manifest.Path, container *corev1.Container) {
		for key, args := range map[string][]string{"command": container.Command, "args": container.Args} {
			for i, arg := range args {
				if rules.ListensOnKubeletPort(args, i) {
					e.setText(path.At(key, i), strings.TrimSuffix(arg, kubeletPort)+written)
				}
			}
		}
		for i, variable := range container.Env {
			if setsPort(variable) {
				e.setText(path.At("env", i).To("value"), written)
			}
		}
		for i, declared := range container.Ports {
			if declared.ContainerPort == fargate.KubeletPort {
				e.setNumber(path.At("ports", i).To("containerPort"), port)
			}
		}
		for key, probe := range map[string]*corev1.Probe{"livenessProbe": container.LivenessProbe, "readinessProbe": container.ReadinessProbe, "startupProbe": container.StartupProbe} {
			switch {
			case probe == nil:
			case probe.HTTPGet != nil && isKubeletPort(probe.HTTPGet.Port):
				e.setNumber(path.To(key, "httpGet", "port"), port)
			case probe.TCPSocket != nil && isKubeletPort(probe.TCPSocket.Port):
				e.setNumber(path.To(key, "tcpSocket", "port"), port)
			case probe.GRPC != nil && probe.GRPC.Port == fargate.KubeletPort:
				e.setNumber(path.To(key, "grpc", "port"), port)
			}
		}
		if hooks := container.Lifecycle; hooks != nil {
			for key, hook := range map[string]*corev1.LifecycleHandler{"postStart": hooks.PostStart, "preStop": hooks.PreStop} {
				if hook != nil && hook.HTTPGet != nil && isKubeletPort(hook.HTTPGet.Port) {
					e.setNumber(path.To("lifecycle", key, "httpGet", "port"), port)
				}
			}
		}
	})
	if t.Template.Annotations[scrapeAnnotation] == kubeletPort {
		e.setText(t.spec[:len(t.spec)-1].To("metadata", "annotations", scrapeAnnotation), written)
	}
}

func selectsAny(targets []target, namespace string, selector labels.Selector) bool {
	return slices.ContainsFunc(targets, func(t target) bool {
		return t.Ref.Namespace == namespace && selector.Matches(labels.Set(t.Template.Labels))
	})
}

// moveInServices changes only where a Service sends traffic, so that its clients notice nothing.
func (a *Adaptation) moveInServices(moved []target, port int32) {
	for _, service := range a.snap.Services.All() {
		ref := snapshot.Ref("Service", service)
		if len(service.Spec.Selector) == 0 || !selectsAny(moved, service.Namespace, labels.SelectorFromSet(service.Spec.Selector)) {
			continue
		}
		for i, exposed := range service.Spec.Ports {
			if isKubeletPort(exposed.TargetPort) || exposed.TargetPort == (intstr.IntOrString{}) && exposed.Port == fargate.KubeletPort {
				object := a.bundle.Objects[ref]
				a.edit(ref, object, "sent port %d to %d", exposed.Port, port).setNumber(object.Path.To("spec").At("ports", i).To("targetPort"), port)
			}
		}
	}
}

// moveInPolicies adds the new port beside the old, which other pods under the policy may still use.
func (a *Adaptation) moveInPolicies(moved []target, port int32) {
	for _, policy := range a.snap.NetworkPolicies.All() {
		ref := snapshot.Ref("NetworkPolicy", policy)
		for i, rule := range policy.Spec.Ingress {
			if selectsAny(moved, policy.Namespace, snapshot.Selector(&policy.Spec.PodSelector)) &&
				slices.ContainsFunc(rule.Ports, func(p networkingv1.NetworkPolicyPort) bool { return p.Port != nil && isKubeletPort(*p.Port) }) {
				object := a.bundle.Objects[ref]
				e, rulePath := a.edit(ref, object, "admitted port %d beside %s", port, kubeletPort), object.Path.To("spec").At("ingress", i)
				e.add(rulePath.To("ports"), e.mapping())
				e.setNumber(rulePath.At("ports", len(rule.Ports)).To("port"), port)
			}
		}
	}
}
