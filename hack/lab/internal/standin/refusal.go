package standin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// The container runtime's default set, which a pod may name again.
var defaultCapabilities = []corev1.Capability{
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
	"NET_BIND_SERVICE", "NET_RAW", "SETGID", "SETUID", "SETFCAP", "SETPCAP", "SYS_CHROOT",
}

// unsupported returns Fargate's message for a pod it cannot run, or "".
func unsupported(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) (string, error) {
	var fields, security, volumes, clauses []string
	if pod.Spec.HostNetwork {
		fields = append(fields, "HostNetwork")
	}
	if pod.Spec.HostPID {
		fields = append(fields, "HostPID")
	}
	if pod.Spec.HostIPC {
		fields = append(fields, "HostIPC")
	}
	hostPort := false
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		security = append(security, securityProblems(c.SecurityContext)...)
		for _, port := range c.Ports {
			hostPort = hostPort || port.HostPort != 0 || port.HostIP != ""
		}
	}
	for _, v := range pod.Spec.Volumes {
		switch {
		case v.EmptyDir != nil, v.ConfigMap != nil, v.Secret != nil, v.Projected != nil, v.DownwardAPI != nil:
		case v.PersistentVolumeClaim != nil:
			problem, err := claimProblem(ctx, client, pod.Namespace, v.PersistentVolumeClaim.ClaimName)
			if err != nil {
				return "", err
			}
			if problem != "" {
				volumes = append(volumes, v.Name+" not supported because: "+problem)
			}
		default:
			volumes = append(volumes, v.Name+" is of an unsupported volume Type")
		}
	}

	if fields != nil {
		clauses = append(clauses, "fields not supported: "+strings.Join(fields, ", "))
	}
	if security != nil {
		clauses = append(clauses, "invalid SecurityContext fields: "+strings.Join(security, ","))
	}
	if hostPort {
		clauses = append(clauses, "port contains HostIP or HostPort")
	}
	if volumes != nil {
		clauses = append(clauses, "volumes not supported: "+strings.Join(volumes, ", "))
	}
	if clauses == nil {
		return "", nil
	}
	return "Pod not supported on Fargate: " + strings.Join(clauses, ", "), nil
}

func securityProblems(sc *corev1.SecurityContext) []string {
	if sc == nil {
		return nil
	}
	var problems []string
	if sc.Privileged != nil && *sc.Privileged {
		problems = append(problems, "Privileged")
	}
	if sc.AllowPrivilegeEscalation != nil && *sc.AllowPrivilegeEscalation {
		problems = append(problems, "AllowPrivilegeEscalation")
	}
	if sc.Capabilities != nil {
		for _, added := range sc.Capabilities.Add {
			if !slices.Contains(defaultCapabilities, added) {
				problems = append(problems, "Capabilities added: "+string(added))
			}
		}
	}
	return problems
}

func claimProblem(ctx context.Context, client kubernetes.Interface, namespace, name string) (string, error) {
	claim, err := client.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && claim.Status.Phase != corev1.ClaimBound {
		return fmt.Sprintf("PVC %s not bound", name), nil
	}
	if err != nil {
		return "", err
	}
	volume, err := client.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	invalid := fmt.Sprintf("PVC %s bound to invalid PV %s", name, volume.Name)
	switch csi := volume.Spec.CSI; {
	case csi == nil:
		return invalid, nil
	case csi.Driver != "efs.csi.aws.com":
		return invalid + " with CSI Driver: " + csi.Driver, nil
	}
	return "", nil
}
