package fixes

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
)

var matchingCases = []fixCase{
	{id: "no-profile", alone: true, fault: stuck(workload{})},
	{id: "no-profile", variant: "of CoreDNS", alone: true, fault: func(s *scene) { s.stuckCoreDNS(nil) }},
	{id: "profile-limit", with: "no-profile", alone: true, fault: func(s *scene) {
		for n := len(s.ProfileNames()); n < s.Settings().ProfileQuota; n++ {
			name := fmt.Sprint("team-", n)
			s.CreateProfile(lab.Profile{Name: name, Selectors: lab.Namespaces(name)})
		}
		s.stuck(workload{})
	}},
	{id: "label-mismatch", alone: true, fault: func(s *scene) {
		selector := lab.Selector{Namespace: s.namespace, Labels: map[string]string{"compute": "fargate"}}
		s.profile(lab.Profile{Selectors: []lab.Selector{selector}})
		s.stuck(workload{labels: "compute: Fargate"})
	}},
	{id: "not-captured", alone: true, fault: func(s *scene) {
		s.stuck(workload{})
		s.profile(lab.Profile{})
	}},
	{
		id: "not-captured", variant: "beside a Ready pod", alone: true,
		fault: func(s *scene) {
			s.profile(lab.Profile{})
			s.running(workload{})
			s.Set(func(settings *lab.Settings) { settings.WebhookOff = true })
			s.Kubectl("scale", "deployment/web", "-n", s.namespace, "--replicas=2")
			s.waitForPod(func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" && len(pod.Status.Conditions) > 0 })
			s.Set(func(settings *lab.Settings) { settings.WebhookOff = false })
			s.Kubectl("wait", "deployment/web", "-n", s.namespace, "--for=jsonpath={.status.readyReplicas}=1")
		},
		check: func(s *scene, _ v1.Finding) {
			if writes := s.Kube.Writes(); len(writes) != 1 || writes[0].Resource != "pods" {
				s.t.Errorf("want only the stuck pod deleted, got %v", writes)
			}
		},
	},
	{id: "profile-not-active", alone: true, fault: func(s *scene) {
		s.Set(func(settings *lab.Settings) { settings.ProfileStatus[s.namespace] = "CREATE_FAILED" })
		s.profile(lab.Profile{})
		s.stuck(workload{})
	}},
	{
		id: "profile-not-active", variant: "with no pods", alone: true, commands: inDoctor,
		beforehand: replacementWorks, check: hasOnlyProfile(""),
		fault: func(s *scene) {
			s.Set(func(settings *lab.Settings) { settings.ProfileStatus[s.namespace] = "CREATE_FAILED" })
			s.profile(lab.Profile{})
		},
	},
	{id: "opted-out", fault: stuck(workload{annotations: optOut})},
	{id: "opted-out", variant: "CoreDNS with no profile", alone: true, fault: func(s *scene) {
		s.DeleteProfile(s.ProfileNames()[0])
		s.stuckCoreDNS(map[string]string{"eks.amazonaws.com/compute-type": "ec2"})
	}},
	{id: "waiting-for-ec2", alone: true, ec2: true, fault: func(s *scene) {
		s.cordonEC2()
		s.stuckCoreDNS(nil)
	}},
	{id: "scheduling-gated", fault: stuck(workload{spec: "schedulingGates: [{name: example.com/approval}]"})},
	{id: "cannot-create-pods", fault: func(s *scene) {
		s.apply(workload{spec: "serviceAccountName: web"})
		s.Eventually("the ReplicaSet to fail", func() bool {
			return strings.Contains(s.Kubectl("get", "deployment/web", "-n", s.namespace, "-o=json"), "FailedCreate")
		})
	}},
	{id: "daemonset-on-fargate", alone: true, fault: func(s *scene) {
		s.profile(lab.Profile{})
		s.running(workload{})
		s.apply(workload{kind: "DaemonSet", spec: "tolerations: [{operator: Exists}]"})
		s.waitForPod(func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" && len(pod.Status.Conditions) > 0 })
	}},
	{id: "dns-deadlock", alone: true, commands: inDoctor, fault: func(s *scene) {
		s.profile(lab.Profile{})
		s.coreDNS(nil)
		s.WaitUnschedulable("kube-system", "k8s-app=kube-dns", 2)
		s.running(workload{labels: "app.kubernetes.io/name: karpenter"})
	}},
	{id: "tolerates-fargate", alone: true, ec2: true, fault: func(s *scene) {
		uncordon := s.cordonEC2()
		empty, err := s.Client.CoreV1().Nodes().Create(s.t.Context(), lab.FargateNode(5000), metav1.CreateOptions{})
		s.must(err)
		s.undo(func() { s.Kubectl("delete", "node", empty.Name) })
		s.apply(workload{spec: "tolerations: [{key: eks.amazonaws.com/compute-type, operator: Exists}]"})
		s.waitForPod(func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed })
		// Otherwise the ReplicaSet goes on creating pods that fail.
		s.Kubectl("cordon", empty.Name)
		uncordon()
		s.waitHealthy()
	}},
}

func (s *scene) waitForPod(condition func(corev1.Pod) bool) {
	s.t.Helper()
	s.Eventually("a pod with the fault", func() bool { return slices.ContainsFunc(s.Pods(s.namespace, ""), condition) })
}
