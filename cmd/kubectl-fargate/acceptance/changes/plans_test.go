//go:build lab

package changes

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/diff"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
	"github.com/kubectl-fargate/kubectl-fargate/hack/labtest"
)

var update = flag.Bool("update", false, "Rewrite testdata/plans.golden.")

var (
	generatedID  = regexp.MustCompile(`(subnet|eks|router)-[0-9a-f-]{8,}`)
	accountID    = regexp.MustCompile(`:\d{12}:`)
	generatedPod = regexp.MustCompile(`\b(web|agent)(-[a-z0-9]{6,10})?-[a-z0-9]{5}\b`)
)

// withoutRandomness removes what differs between two labs. Generated names differ in length,
// which moves the line breaks, so each wrapped line is joined to the one before it.
func withoutRandomness(output string) string {
	output = generatedID.ReplaceAllString(output, "$1-ID")
	output = accountID.ReplaceAllString(output, ":ACCOUNT:")
	output = generatedPod.ReplaceAllString(output, "$1-POD")
	return regexp.MustCompile(`\n {9,}`).ReplaceAllString(output, " ")
}

// TestPlans records what each changing command prints with --dry-run=client.
func TestPlans(t *testing.T) {
	t.Parallel()
	l := lab.Start(t)
	var got strings.Builder
	record := func(status int, line string) {
		t.Helper()
		result := readOnly(t, l, status, line+" --dry-run=client")
		fmt.Fprintf(&got, "$ %s\n-- stderr\n%s-- stdout\n%s-- exit %d\n\n", line, result.Stderr, result.Stdout, status)
	}

	installDNS(t, l, true)
	setAddon(l, "DEGRADED", `{"replicaCount":2}`)
	record(2, "fix-coredns")
	record(0, "fix-coredns --create-profile --pod-execution-role "+l.ExecutionRole+" --subnets "+l.PrivateSubnets[0])
	installDNS(t, l, false)
	dnsProfile(l)
	record(0, "fix-coredns")

	l.Apply(labtest.Deployment("late", "web", 1, "") + labtest.Deployment("late", "agent", 1, "hostNetwork: true"))
	lateProfile(l, "late", 2)
	record(0, "retry -n late")
	record(0, "retry -n missing")
	// These pods could land on either of the node groups below.
	l.Kubectl("delete", "deployment/agent", "deployment/web", "-n", "late")
	l.WaitReady("late", "", 0)

	l.CreateProfile(lab.Profile{Name: "shop", Selectors: lab.Namespaces("shop")})
	l.Apply(labtest.Deployment("shop", "web", 1, ""))
	l.WaitReady("shop", "", 1)
	record(0, "enable-logging --retention-days=30")

	l.CreateNodegroup(lab.Nodegroup{Name: "workers", Size: 1})
	wantDNSOnEC2(l)
	record(0, "fix-coredns")
	record(0, "fix-coredns --move --wait=false")

	l.CreateNodegroup(lab.Nodegroup{Name: "gpu", Size: 1})
	l.Apply(labtest.Deployment("pinned", "web", 1, "nodeSelector: {eks.amazonaws.com/nodegroup: gpu}"))
	l.WaitReady("pinned", "", 1)
	record(2, "taint-ng gpu team=ml:NoExecute")
	record(0, "taint-ng gpu team=ml:NoExecute --force")
	record(0, "taint-ng gpu team-")

	const golden = "testdata/plans.golden"
	recorded := withoutRandomness(got.String())
	if *update {
		must(t, os.WriteFile(golden, []byte(recorded), 0o644))
	}
	want, err := os.ReadFile(golden)
	must(t, err)
	if string(want) != recorded {
		difference := diff.Diff(strings.Split(string(want), "\n"), strings.Split(recorded, "\n"))
		t.Errorf("the plans changed; if that is intended, run this test with -update (-want +got):\n%s", difference)
	}
}
