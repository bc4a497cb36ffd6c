package rules

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/patch"
)

var (
	hostNetwork = hostNamespace(anError("host-network", "`hostNetwork` is set."), fargate.HostNetwork, "hostNetwork",
		func(spec *corev1.PodSpec) bool { return spec.HostNetwork })
	hostPID = hostNamespace(anError("host-pid", "`hostPID` is set."), fargate.HostPID, "hostPID",
		func(spec *corev1.PodSpec) bool { return spec.HostPID })
	hostIPC = hostNamespace(anError("host-ipc", "`hostIPC` is set."), fargate.HostIPC, "hostIPC",
		func(spec *corev1.PodSpec) bool { return spec.HostIPC })
)

func hostNamespace(kind Kind, reason fargate.Reason, field string, set func(*corev1.PodSpec) bool) Rule[*Pod] {
	return specRule(kind, reason, "Turn "+field+" off.", func(spec *corev1.PodSpec) []offence {
		if !set(spec) {
			return nil
		}
		return []offence{{what: "the pod sets " + field, field: "spec." + field, undo: patch.At("spec", patch.Object{field: nil})}}
	})
}

// eachContainer gathers the offences of every container, with field paths and patches made whole.
func eachContainer(find func(*corev1.Container) []offence) func(*corev1.PodSpec) []offence {
	return func(spec *corev1.PodSpec) []offence {
		var all []offence
		for path, container := range fargate.Containers(spec) {
			for _, o := range find(container) {
				o.what, o.field, o.undo = "container "+container.Name+" "+o.what, path+"."+o.field, inContainer(path, container, o.undo)
				all = append(all, o)
			}
		}
		return all
	}
}

var hostPort = specRule(anError("host-port", "A port has a `hostPort` or `hostIP`. With `hostNetwork`, every port does."),
	fargate.HostPort, "Remove the host port: the pod has an address of its own.",
	eachContainer(func(c *corev1.Container) (found []offence) {
		for i, port := range c.Ports {
			if port.HostPort != 0 || port.HostIP != "" {
				found = append(found, offence{
					what: fmt.Sprintf("binds port %d on the host", port.ContainerPort), field: fmt.Sprintf("ports[%d].hostPort", i),
					undo: patch.Object{"ports": patch.List{{"containerPort": port.ContainerPort, "hostPort": nil, "hostIP": nil}}},
				})
			}
		}
		return found
	}))

func securityFlag(field, what string, unsure bool, pick func(*corev1.SecurityContext) *bool) func(*corev1.PodSpec) []offence {
	return eachContainer(func(c *corev1.Container) []offence {
		if c.SecurityContext == nil || pick(c.SecurityContext) == nil || !*pick(c.SecurityContext) {
			return nil
		}
		return []offence{{what: what, field: "securityContext." + field, unsure: unsure, undo: patch.At("securityContext", patch.Object{field: false})}}
	})
}

var privileged = specRule(anError("privileged", "A container is privileged."), fargate.Privileged, "Turn privileged off.",
	securityFlag("privileged", "is privileged", false, func(s *corev1.SecurityContext) *bool { return s.Privileged }))

var privilegeEscalation = specRule(
	anError("privilege-escalation", "A container sets `allowPrivilegeEscalation: true`. A warning unless Fargate's own message names it, as it is not certain that Fargate still refuses it."),
	fargate.PrivilegeEscalation, "Set it to false, and listen on ports above 1024 if the container is not root.",
	securityFlag("allowPrivilegeEscalation", "allows privilege escalation", true, func(s *corev1.SecurityContext) *bool { return s.AllowPrivilegeEscalation }))

// defaultCapabilities is what Fargate's containers have without asking.
var defaultCapabilities = []corev1.Capability{
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_RAW",
	"SETGID", "SETUID", "SETFCAP", "SETPCAP", "SYS_CHROOT",
}

// acceptedCapability is the one that Fargate is known to let a container add: CoreDNS does.
const acceptedCapability corev1.Capability = "NET_BIND_SERVICE"

var capability = specRule(
	anError("capability", "A container adds a capability beyond the default set, or spells one with `CAP_`. Adding a default one is a warning, and `NET_BIND_SERVICE` is fine."),
	fargate.Capability, "Do not add the capability.",
	eachContainer(func(c *corev1.Container) (found []offence) {
		if c.SecurityContext == nil || c.SecurityContext.Capabilities == nil {
			return nil
		}
		added := c.SecurityContext.Capabilities.Add
		kept := slices.DeleteFunc(slices.Clone(added), func(name corev1.Capability) bool { return name != acceptedCapability })
		for i, name := range added {
			if name != acceptedCapability {
				found = append(found, offence{
					what: "adds capability " + string(name), name: string(name), field: fmt.Sprintf("securityContext.capabilities.add[%d]", i),
					unsure: slices.Contains(defaultCapabilities, corev1.Capability(strings.ToUpper(string(name)))),
					undo:   patch.At("securityContext.capabilities", patch.Object{"add": kept}),
				})
			}
		}
		return found
	}))

var hostPath = specRule(anError("host-path", "A volume is a `hostPath`. `adapt` removes one that only holds CA certificates."),
	fargate.VolumeType, "Remove the volume and its mounts.",
	eachVolume(func(volume *corev1.Volume) (offence, bool) {
		if volume.HostPath == nil {
			return offence{}, false
		}
		return offence{what: "is hostPath " + volume.HostPath.Path}, true
	}))

// eachVolume gathers the offences of every volume. Undoing one removes it, with its mounts.
func eachVolume(find func(*corev1.Volume) (offence, bool)) func(*corev1.PodSpec) []offence {
	return func(spec *corev1.PodSpec) []offence {
		var all []offence
		for i := range spec.Volumes {
			volume := &spec.Volumes[i]
			o, found := find(volume)
			if !found {
				continue
			}
			o.what, o.name, o.field = "volume "+volume.Name+" "+o.what, volume.Name, fmt.Sprintf("spec.volumes[%d].%s", i, fargate.TypeOf(volume))
			o.mendable = fargate.IsSpareCABundle(spec, volume)
			o.undo = patch.At("spec", patch.Object{"volumes": patch.List{{"name": volume.Name, "$patch": "delete"}}})
			for path, container := range fargate.Containers(spec) {
				for _, mount := range container.VolumeMounts {
					if mount.Name == volume.Name {
						o.undo.Merge(inContainer(path, container, patch.Object{"volumeMounts": patch.List{{"mountPath": mount.MountPath, "$patch": "delete"}}}))
					}
				}
			}
			all = append(all, o)
		}
		return all
	}
}
