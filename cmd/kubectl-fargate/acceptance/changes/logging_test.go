//go:build lab

package changes

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
	"github.com/kubectl-fargate/kubectl-fargate/hack/labtest"
)

const observability = "aws-observability"

func routerOutput(l *lab.Lab) string {
	return l.Kubectl("get", "configmap/aws-logging", "-n", observability, "-o", `jsonpath={.data.output\.conf}`)
}

// The subtests follow one another: each starts where the last one ended.
func TestEnableLogging(t *testing.T) {
	t.Parallel()
	l := lab.Start(t)
	l.CreateProfile(lab.Profile{Name: "shop", Selectors: lab.Namespaces("shop")})
	l.Apply(labtest.Deployment("shop", "web", 1, ""))
	l.WaitReady("shop", "", 1)
	// This lab has no CoreDNS.
	const doctor = "doctor --ignore=dns-unavailable"

	scenario(t, l, "from doctor's remedy to pods that log", func(t *testing.T, l *lab.Lab) {
		labtest.Contains(t, fargate(t, l, 0, doctor).Stdout, "logging-off", "kubectl fargate enable-logging")
		next := once(t, l, "enable-logging --retention-days=30").Stdout
		labtest.Contains(
			t,
			routerOutput(l),
			"log_group_name /aws/eks/lab/fargate",
			"region "+lab.Region,
			"log_retention_days 30",
		)
		labtest.Contains(t, fargate(t, l, 0, doctor).Stdout, "logging-denied")

		labtest.Contains(t, next, "aws iam put-role-policy", "kubectl fargate recycle deployment/web")
		labtest.Paste(t, l, labtest.Commands(next))
		l.WaitPods("shop", "", 1, func(pod *corev1.Pod) bool { return pod.Annotations["Logging"] == "LoggingEnabled" })
		if report := fargate(t, l, 0, doctor).Stdout; strings.Contains(report, "logging-") {
			t.Errorf("doctor still complains:\n%s", report)
		}
	})

	scenario(t, l, "another configuration needs --overwrite", func(t *testing.T, l *lab.Lab) {
		labtest.Contains(t, readOnly(t, l, 2, "enable-logging --log-group=/other --yes").Stderr, "--overwrite")
		once(t, l, "enable-logging --log-group=/other --overwrite")
		labtest.Contains(t, routerOutput(l), "log_group_name /other")
	})

	scenario(t, l, "the printed objects are those that the command applies", func(t *testing.T, l *lab.Lab) {
		const export = "enable-logging --dry-run=client -o yaml"
		if refused := readOnly(t, l, 2, export); refused.Stdout != "" {
			t.Errorf("printed objects that replace another configuration:\n%s", refused.Stdout)
		}
		printed := readOnly(t, l, 0, export+" --overwrite")
		labtest.Contains(t, printed.Stdout, "kind: Namespace", observability+": enabled")
		labtest.Contains(t, printed.Stderr, "kubectl fargate recycle deployment/web")
		labtest.Paste(t, l, "kubectl fargate "+export+" --overwrite | kubectl apply -f -")
		labtest.Contains(t, readOnly(t, l, 0, "enable-logging --yes").Stdout, "configmap/aws-logging unchanged")
		if again := readOnly(t, l, 0, export).Stdout; again != printed.Stdout {
			t.Errorf("once applied, the objects are printed differently:\n%s", again)
		}
	})

	cutOff(t, l, 2, "enable-logging", func(t *testing.T, l *lab.Lab) func() {
		must(t, l.Client.CoreV1().ConfigMaps(observability).Delete(t.Context(), "aws-logging", metav1.DeleteOptions{}))
		l.Kubectl("delete", "namespace", observability, "--timeout=1m")
		return func() {
			labtest.Contains(t, routerOutput(l), "/aws/eks/lab/fargate")
			labtest.Contains(t, l.Kubectl("get", "namespace", observability, "--show-labels"), observability+"=enabled")
		}
	})
}
