//go:build lab

package diagnosis

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
	"github.com/kubectl-fargate/kubectl-fargate/hack/labtest"
	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
)

var bothCommands = [][]string{{"why-pending", "-n", "shop"}, {"doctor"}}

// stalledLab is a healthy cluster with one pod that Fargate has taken and not yet started.
func stalledLab(t *testing.T) *lab.Lab {
	t.Helper()
	l := lab.Start(t, lab.NoRepeatedReads)
	l.CreateProfile(lab.Profile{Name: "shop", Selectors: lab.Namespaces("shop", "kube-system")})
	l.InstallCoreDNS(nil)
	l.WaitReady("kube-system", "k8s-app=kube-dns", 2)
	l.Set(func(s *lab.Settings) { s.Stalled = true })
	l.Apply(labtest.Deployment("shop", "web", 1, ""))
	l.WaitPods("shop", "app=web", 1, func(pod *corev1.Pod) bool { return pod.Spec.SchedulerName == "fargate-scheduler" })
	return l
}

func TestEachAWSActionDenied(t *testing.T) {
	t.Parallel()
	shared := stalledLab(t)
	shared.CreateNodegroup(lab.Nodegroup{Name: "ec2", Size: 1})
	shared.Set(func(s *lab.Settings) { s.VCPUUsage = 1 })
	for _, command := range bothCommands {
		l := shared.View(t)
		// provisioning gives way to provisioning-stalled as the pod ages.
		allowed := append(findingIDs(labtest.JSON[v1.Report](t, l, command...)), "not-selected", "provisioning-stalled")
		var actions []string
		for _, call := range l.AWS.Requests() {
			actions = append(actions, call.Action)
		}
		slices.Sort(actions)
		if actions = slices.Compact(actions); len(actions) < 10 {
			t.Fatalf("%s made only these calls: %v", command[0], actions)
		}
		for _, action := range actions {
			t.Run(command[0]+" without "+action, func(t *testing.T) {
				l := shared.View(t)
				l.AWS.Inject(lab.Action(action), lab.Deny())
				if command[0] == "doctor" && strings.Contains(action, "FargateProfile") {
					labtest.Contains(t, labtest.Fargate(t, l, 2, command...).Stderr, action)
					return
				}
				report := labtest.JSON[v1.Report](t, l, command...)
				labtest.Contains(t, unchecked(report), action)
				for _, id := range findingIDs(report) {
					if !slices.Contains(allowed, id) {
						t.Errorf("a new finding: %+v", labtest.Find(report, id))
					}
				}
			})
		}
	}
}
