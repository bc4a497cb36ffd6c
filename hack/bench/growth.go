package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// healthyCluster is a cluster with no pods. A later document replaces an object of the same name.
const healthyCluster = "pkg/internal/source/files/filestest/healthy.yaml"

// An axis is one way for the input to grow.
type axis struct {
	title, command string
	// small is the first size. The second is ten times that.
	small int
	// documents is YAML that is laid over the healthy cluster.
	documents func(n int) string
	// finding must be in the output, which shows that the command did the work.
	finding string
}

var axes = []axis{
	{"Routes in a table", "doctor", 1000, manyRoutes, "transit gateway tgw-1"},
	{"Security group rules", "doctor", 1000, manyGroupRules, "only some"},
	{"NetworkPolicies, with as many pods", "doctor", 500, withEachPod(networkPolicy), "network-policy-ignored"},
	{"PodDisruptionBudgets, with as many pods", "doctor", 500, withEachPod(fullBudget), "pdb-blocks-patching"},
	{"Services, with as many pods", "why -A", 500, withEachPod(service), "Services"},
	{"Stuck workloads in one namespace", "why-pending -A", 300, unmatched(1), "label-mismatch"},
	{"Stuck workloads, each in its own namespace", "why-pending -A", 300, unmatched(0), "no-profile"},
}

func (b *bench) reportGrowth() {
	heading("Growth", "Input", "Command", "Sizes", "Small", "Memory", "Large", "Memory", "Time ratio", "Memory ratio")
	for _, axis := range axes {
		small, large := b.commandOn(axis, axis.small), b.commandOn(axis, 10*axis.small)
		if result := b.direct().Run(small[0], small[1:]...); !strings.Contains(result.Stdout+result.Stderr, axis.finding) {
			b.t.Fatalf("%s: the output does not have %q: %v", axis.title, axis.finding, result)
		}
		m := b.medians(b.direct(), small, large)
		fmt.Printf("| %s | `%s` | %d, %d | %v | %v | %.1f | %.1f |\n", axis.title, axis.command,
			axis.small, 10*axis.small, m[0], m[1], m[1].Time.Seconds()/m[0].Time.Seconds(), m[1].MiB/m[0].MiB)
	}
}

func (b *bench) commandOn(axis axis, n int) []string {
	healthy, err := os.ReadFile(healthyCluster)
	b.must(err)
	path := filepath.Join(b.t.TempDir(), "cluster.yaml")
	b.must(os.WriteFile(path, append(healthy, axis.documents(n)...), 0o600))
	return b.plugin(axis.command+" -o wide --from", path)
}

func repeat(n int, one func(i int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(one(i))
	}
	return all.String()
}

// publicRange is a different range of public addresses for each i.
func publicRange(i int) string { return fmt.Sprintf("%d.%d.%d.0/24", 11+i>>15, i>>7&255, i&127*2) }

func manyRoutes(n int) string {
	return `---
RouteTables:
- RouteTableId: rtb-a
  VpcId: vpc-1
  Associations: [{SubnetId: subnet-a}]
  Routes:
  - {DestinationCidrBlock: 10.0.0.0/16, GatewayId: local}
  - {DestinationCidrBlock: 0.0.0.0/0, NatGatewayId: nat-1}
` + repeat(n, func(i int) string {
		target := []string{"TransitGatewayId: tgw-1", "NatGatewayId: nat-1"}[i%2]
		return "  - {DestinationCidrBlock: " + publicRange(i) + ", " + target + "}\n"
	})
}

func manyGroupRules(n int) string {
	return `---
SecurityGroups:
- GroupId: sg-cluster
  IpPermissions: [{IpProtocol: "-1", UserIdGroupPairs: [{GroupId: sg-cluster}]}]
  IpPermissionsEgress:
  - {IpProtocol: "-1", UserIdGroupPairs: [{GroupId: sg-cluster}]}
` + repeat(n, func(i int) string {
		return "  - {IpProtocol: tcp, FromPort: 443, ToPort: 443, IpRanges: [{CidrIp: " + publicRange(i) + "}]}\n"
	})
}

// The objects that select one workload's pod. Their argument is the workload's number.
const (
	networkPolicy = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: app-%d, namespace: shop},
  spec: {podSelector: {matchLabels: {tier: web, app: app-%[1]d}}}}`
	fullBudget = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: app-%d, namespace: shop},
  spec: {maxUnavailable: 0, selector: {matchLabels: {tier: web, app: app-%[1]d}}},
  status: {expectedPods: 1, currentHealthy: 1, desiredHealthy: 1}}`
	service = `{apiVersion: v1, kind: Service, metadata: {name: app-%d, namespace: shop},
  spec: {selector: {tier: web, app: app-%[1]d}, ports: [{port: 80}]}}`
)

// ownPod is the only pod of a workload. The rest continues and closes its spec.
func ownPod(i int, namespace, labels, rest string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: app-%d, namespace: %s},
  spec: {selector: {matchLabels: {app: app-%[1]d}},
    template: {metadata: {labels: {tier: web, app: app-%[1]d}}, spec: {containers: [{name: app, image: app}]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: app-%[1]d-0, namespace: %[2]s, labels: {tier: web, app: app-%[1]d, %[3]s},
  creationTimestamp: "2026-05-01T00:00:00Z", ownerReferences: [{kind: StatefulSet, name: app-%[1]d, controller: true}]},
  spec: {containers: [{name: app, image: app}], %[4]s}
`, i, namespace, labels, rest)
}

func withEachPod(object string) func(int) string {
	const running = `schedulerName: fargate-scheduler, nodeName: fargate-1},
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`
	return func(n int) string {
		return repeat(n, func(i int) string {
			return ownPod(i, "shop", "eks.amazonaws.com/fargate-profile: apps", running) + fmt.Sprintf("---\n"+object+"\n", i)
		})
	}
}

// unmatched gives workloads that no profile matches: in one namespace, or with 0, each in its own.
func unmatched(namespaces int) func(int) string {
	return func(n int) string {
		return repeat(n, func(i int) string {
			namespace := "picky"
			if namespaces == 0 {
				namespace = fmt.Sprint("team-", i)
			}
			return ownPod(i, namespace, "", "}, status: {phase: Pending}")
		})
	}
}
