package diagnose_test

import (
	"slices"
	"strings"
	"testing"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/cost"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/diagnose"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/manifest"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/source/files/filestest"
)

// A case wants exactly these IDs, in order. "?" marks one that is only likely, and "~" an error that was lowered to a warning.
type table []struct{ world, want string }

var pendingCases = table{
	{running("", ""), ""},
	{pod("namespace: other", "", ""), "no-profile"},
	{pod("namespace: other", "hostPID: true", ""), "no-profile host-pid~"},
	{pod("namespace: picky, labels: {compute: Fargate}", "", ""), "label-mismatch"},
	{pod("", "", ""), "not-captured"},
	{all(pod("", "", ""), noProfiles), "not-captured"},
	{all(pod("namespace: other", "", ""), noProfiles), "not-selected"},
	{all(pod("namespace: other", "", ""), noProfiles, ec2Node), "waiting-for-ec2?"},
	{all(pod("namespace: other", "", ""), noProfiles, strings.Replace(ec2Node, "status:", "spec: {taints: [{key: gpu, effect: NoSchedule}]}, status:", 1)), "not-selected?"},
	{all(pod("namespace: other", "nodeSelector: {eks.amazonaws.com/compute-type: fargate}", ""), ec2Node), "no-profile"},
	{all(pod("namespace: picky, labels: {compute: fargate-2}", "", ""), ec2Node), "waiting-for-ec2"},
	{all(pod("namespace: picky, labels: {compute: fragate}", "", ""), ec2Node), "label-mismatch"},
	{pod(optOut, "", ""), "opted-out"},
	{all(pod(optOut, "", ""), ec2Node), "waiting-for-ec2"},
	{all(pod("namespace: other", "", ""), "nodegroups: [empty]"), "waiting-for-ec2"},
	{all(pod("", "", ""), profile("status: CREATING")), "profile-not-active"},
	{pod("", "schedulingGates: [{name: wait}]", ""), "scheduling-gated"},
	{all(pod(ownedBy("DaemonSet", "agent"), blanket+", nodeName: fargate-1, hostPID: true", ""), workload("DaemonSet", "agent", blanket)), "daemonset-on-fargate"},
	{pod("namespace: other", blanket+", nodeName: fargate-1", "phase: Failed, reason: UnsupportedPodSpec"), "tolerates-fargate"},
	{all(workload("StatefulSet", "web", ""), strings.Replace(event("FailedCreate", "exceeded quota"), "kind: Pod", "kind: StatefulSet", 1)), "cannot-create-pods"},

	{taken("", "hostNetwork: true, hostPID: true, hostIPC: true", ""), "host-network host-pid host-ipc"},
	{all(taken("", "hostNetwork: true", ""), noRoute), "host-network"},
	{taken("", container("ports: [{containerPort: 80, hostPort: 80}]"), ""), "host-port"},
	{taken("", "volumes: [{name: v, hostPath: {path: /}}]", ""), "host-path"},
	{taken("", "initContainers: [{name: init, securityContext: {privileged: true}}]", ""), "privileged"},
	{taken("", container("securityContext: {allowPrivilegeEscalation: true}"), ""), "provisioning-stalled privilege-escalation?~"},
	{all(taken("", container("securityContext: {allowPrivilegeEscalation: true}"), ""), said(refusal+"invalid SecurityContext fields: AllowPrivilegeEscalation")), "privilege-escalation"},
	{taken("", container("securityContext: {capabilities: {add: [CAP_CHOWN]}}"), ""), "capability"},
	{taken("", container("securityContext: {capabilities: {add: [NET_BIND_SERVICE]}}"), ""), "provisioning-stalled"},
	{taken("", container("resources: {limits: {nvidia.com/gpu: 1}}"), ""), "gpu"},
	{taken("", "nodeSelector: {kubernetes.io/arch: arm64}", ""), "node-constraint"},
	{taken("", "nodeSelector: {topology.kubernetes.io/zone: us-east-2c}", ""), "node-constraint?"},
	{taken("", "nodeSelector: {kubernetes.io/os: linux, topology.kubernetes.io/zone: us-east-2a}", ""), "provisioning-stalled"},
	{taken("", "nodeSelector: {topology.kubernetes.io/region: eu-west-1}", ""), "node-constraint"},
	{taken("", "nodeSelector: {topology.kubernetes.io/region: us-east-2}", ""), "provisioning-stalled"},
	{all(taken("", container("securityContext: {capabilities: {add: [net_admin]}}"), ""), said(refusal+"invalid SecurityContext fields: Capabilities added: net_admin")), "capability"},
	{taken("", "volumes: [{name: v, csi: {driver: secrets-store.csi.k8s.io}}]", ""), "unsupported-volume"},
	{all(taken("", claim, ""), claimOn("ebs.csi.aws.com")), "unsupported-volume"},
	{taken("", claim, ""), "pvc-unbound"},
	{taken("", container("resources: {requests: {ephemeral-storage: 176Gi}}"), ""), "too-large"},
	{all(taken("", claim, ""), claimOn("efs.csi.aws.com"), said(refusal+"volumes not supported: data not supported because: PVC data not bound")), "stale-rejection"},
	{all(taken("", "", ""), said(refusal+"fields not supported: SomethingNew")), "refused"},
	{all(taken("", "", ""), said("words never seen")), "refused"},
	{all(taken("", "", ""), said("words never seen"), noRoute), "no-egress"},
	// A spec cannot change, so this event is about an earlier pod of the name.
	{all(taken("", "", ""), said(refusal+"fields not supported: HostNetwork")), "provisioning-stalled"},

	{taken(`creationTimestamp: "2026-06-01T11:58:00Z"`, "", ""), "provisioning"},
	{all(taken(`creationTimestamp: "2026-06-01T11:58:00Z"`, "", ""), said("Pod provisioning timed out")), "provisioning-stalled"},
	{taken("labels: {eks.amazonaws.com/fargate-profile: gone}", "", ""), "profile-missing"},
	{all(taken("", "", ""), profile("health: {issues: [{code: InternalFailure, message: broken}]}")), "profile-unhealthy"},
	{all(taken("", "", ""), noAuth), "role-unmapped"},
	{all(taken("", "", ""), apiMode), "role-unmapped"},
	{all(taken("", "", ""), apiMode, noAuth, "accessEntry: {principalArn: 'arn:aws:iam::111122223333:role/pods', type: FARGATE_LINUX}"), "provisioning-stalled"},
	{all(taken("", "", ""), "Role: {RoleName: pods, AssumeRolePolicyDocument: {Statement: []}}"), "role-untrusted"},
	{all(taken("", "", ""), noRoute), "no-egress"},
	{all(taken("", "", ""), noRoute, profile("subnets: [subnet-a, subnet-b]")), "no-egress?"},
	{all(taken("", container("image: "+ecrImage), ""), noRoute, strings.Replace(closedSTS, "sg-closed", "sg-cluster", 1)), "endpoint-missing"},
	{all(taken(`creationTimestamp: "2026-06-01T11:58:00Z"`, "", ""), privateVPC), "provisioning no-egress?~"},
	{all(taken("", "", ""), privateVPC), "provisioning-stalled no-egress?~"},
	{all(taken("", container("image: "+ecrImage), ""), privateVPC), "provisioning-stalled"},
	{all(taken("", container("image: "+ecrImage), ""), privateVPC, "DhcpOptions: [{DhcpOptionsId: dopt-1, DhcpConfigurations: [{Key: domain-name-servers, Values: [{Value: 8.8.8.8}]}]}]"), "vpc-dns"},
	{all(taken("", "", ""), "SecurityGroups: [{GroupId: sg-own}]", object("v1", "ServiceAccount", "default", "secrets: []"),
		object("vpcresources.k8s.aws/v1beta1", "SecurityGroupPolicy", "own", "spec: {serviceAccountSelector: {}, securityGroups: {groupIds: [sg-own]}}")), "security-group"},
	{all(taken("", "", ""), closedSTS), "endpoint-blocked?"},
	{all(taken("", "", ""), "{VpcId: vpc-1, EnableDnsHostnames: {Value: false}}"), "vpc-dns"},
	{all(taken("", "", ""), "cluster: {name: test, resourcesVpcConfig: {clusterSecurityGroupId: sg-cluster, endpointPublicAccess: true, publicAccessCidrs: [9.9.9.9/32]}}"), "api-unreachable"},
	{all(taken("annotations: {fargate.amazonaws.com/pod-sg: sg-own}", "", ""), "SecurityGroups: [{GroupId: sg-own}]"), "security-group"},
	{all(taken("", "", ""), "NetworkAcls: [{NetworkAclId: acl-a, Associations: [{SubnetId: subnet-a}]}]"), "network-acl"},
	{all(taken("", "", ""), freeAddresses(0)), "subnet-full"},
	{all(taken("", "", ""), "MetricDataResults: [{Id: vcpu, Values: [100]}]"), "quota-exceeded"},
	{all(taken("", "", ""), said("Your AWS account is currently blocked")), "account-blocked"},
	{all(taken("", "", ""), said("Fargate capacity is unavailable at this time")), "no-capacity"},

	{all(waits(ecrImage, "ErrImagePull"), noRights), "role-cannot-pull"},
	{waits(ecrImage, "ErrImagePull"), "image-pull"},
	{all(waits(ecrImage, "ErrImagePull"), noRoute), "no-egress"},
	{all(waits("app", "ContainerCreating"), event("FailedMount", "Failed to resolve fs-0123456789.efs.us-east-2.amazonaws.com")), "efs-mount"},
	{all(waits(ecrImage, "InvalidImageName"), noRights), "image-pull"},
	{all(mounting, event("FailedMount", `MountVolume.SetUp failed for volume "disk" : DeadlineExceeded`)), "efs-mount"},
	{all(mounting, event("FailedMount", "Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[]")), "efs-mount"},
	{all(mounting, event("FailedMount", `MountVolume.SetUp failed for volume "settings" : configmap not found`)), "container-start"},
	{waits("app", "CreateContainerConfigError"), "container-start"},
}

var autoscaler = container("image: cluster-autoscaler, args: [--cloud-provider=aws]")

var doctorCases = table{
	{running("", ""), ""},
	{noRoute, "no-egress"},
	{noRights, "role-cannot-pull~ logging-denied"},
	{privateVPC, "endpoint-missing~"},
	{all(running("", ""), workload("DaemonSet", "aws-node-hardening", "")), "coverage-gap~"},
	{profile("fargateProfileName: twin"), "profile-overlap"},
	{"nodegroup: {nodegroupName: ec2, status: ACTIVE, nodeRole: 'arn:aws:iam::111122223333:role/pods'}", "role-shared"},
	{freeAddresses(15), "subnet-low"},
	{"MetricDataResults: [{Id: vcpu, Values: [80]}]", "quota-low"},
	{taken("", "nodeName: fargate-1", "phase: Succeeded"), "finished-pods"},
	{all(running("", ""), "{apiVersion: v1, kind: Node, metadata: {name: fargate-1, labels: {eks.amazonaws.com/compute-type: fargate}}, status: {nodeInfo: {kubeletVersion: v1.33.9-eks-1}}}"), "kubelet-skew"},
	{all(running("", ""), object("policy/v1", "PodDisruptionBudget", "web", "spec: {minAvailable: 1, selector: {}}")), "pdb-blocks-patching"},
	{all(running("", ""), object("policy/v1", "PodDisruptionBudget", "web", "spec: {maxUnavailable: 1, selector: {}}")), ""},
	{all(running("", ""), "associations: [{namespace: shop, serviceAccount: default}]"), "pod-identity"},
	{all(running("", ""), object("v1", "Service", "web", "spec: {type: LoadBalancer, selector: {app: web}}")), "instance-target"},
	{running("", container("args: [--secure-port=10250]")), "port-10250"},
	{running("", container("args: [--kubelet-port=10250]")), ""},
	{all(running("", autoscaler), object("v1", "ServiceAccount", "default", "secrets: []")), "needs-imds no-credentials"},
	{all(running("", ""), object("networking.k8s.io/v1", "NetworkPolicy", "all", "spec: {podSelector: {}}")), "network-policy-ignored"},
	{"{apiVersion: v1, kind: Namespace, metadata: {name: aws-observability}}", "logging-off"},
	{logging("[OUTPUT]\n  Name splunk\n  Match *\n"), "logging-invalid"},
	{logging("[OUTPUT]\n  Name firehose\n  Match *\n"), "logging-denied"},
	{all(ec2Node, "nodegroup: {nodegroupName: ec2, status: ACTIVE, taints: [{key: gpu, effect: NO_SCHEDULE}]}"), "taint-drift"},
	{all(running("", ""), workload("DaemonSet", "falco", "")), "coverage-gap"},
	{all(running("", ""), workload("DaemonSet", "homemade", "")), "coverage-gap~"},
	{all(running("", ""), workload("DaemonSet", "kube-proxy", "")), ""},
	{profile("selectors: [{namespace: shop}]"), "no-profile"},
	{all(ec2Node, running("namespace: kube-system, labels: {k8s-app: kube-dns}", ""),
		"NetworkInterfaces: [{NetworkInterfaceId: eni-1, SubnetId: subnet-b, PrivateIpAddress: 10.0.2.7, Groups: [{GroupId: sg-nodes}]}]\nSecurityGroups: [{GroupId: sg-nodes}]"), "cross-node-dns"},
	{all(ec2Node, running("labels: {app.kubernetes.io/name: karpenter}", ""), pod("name: dns, namespace: kube-system, labels: {k8s-app: kube-dns}", "nodeName: ip-1", "phase: Running"),
		"NetworkInterfaces: [{NetworkInterfaceId: eni-1, SubnetId: subnet-b, PrivateIpAddress: 10.0.2.7, Groups: [{GroupId: sg-cluster}]}]"), "dns-deadlock"},
}

var checkCases = table{
	{workload("Deployment", "web", ""), ""},
	{workload("Deployment", "web", container("")), "no-requests"},
	{workload("Deployment", "web", container("resources: {requests: {cpu: 1, memory: 2Gi}}")), "size-cliff"},
	{workload("Deployment", "web", container("resources: {requests: {cpu: 100m}, limits: {cpu: 2}}")), "limit-above-size"},
	{workload("Deployment", "web", "topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone}]"), "spread-ignored"},
	{workload("Deployment", "web", claim), "pvc-unbound?~"},
	{all(workload("Deployment", "web", claim), claimOn("efs.csi.aws.com")), ""},
	{all(workload("Deployment", "web", ""), "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {istio-injection: enabled}}}"), "mesh-injection"},
	{strings.Replace(workload("Deployment", "web", blanket), "shop", "other", 1), "no-profile tolerates-fargate~"},
	{all(workload("Deployment", "web", ""), behindIngress("alb.ingress.kubernetes.io/scheme: internal", "")), "instance-target?"},
	{all(workload("Deployment", "web", ""), behindIngress(targets+"ip", "")), ""},
	{all(workload("Deployment", "web", ""), behindIngress(targets+"ip", targets+"instance")), "instance-target"},
	{workload("Job", "once", ""), "job-without-ttl"},
	{workload("DaemonSet", "falco", "hostPID: true"), "daemonset-skips-fargate"},
}

var topCases = table{
	{all(running("", container("resources: {requests: {cpu: 4, memory: 7Gi}}")),
		object("metrics.k8s.io/v1beta1", "PodMetrics", "web", "containers: [{usage: {cpu: 50m, memory: 100Mi}}]")), "oversized?"},
	{taken("", "nodeName: fargate-1", "phase: Failed"), "finished-pods"},
}

func findingsOf(report *v1.Report) (findings []v1.Finding) {
	for _, item := range report.Items {
		findings = append(findings, item.Findings...)
	}
	return findings
}

var verbs = map[string]struct {
	cases table
	run   func(t *testing.T, world string) []v1.Finding
}{
	"why-pending": {pendingCases, func(t *testing.T, world string) []v1.Finding {
		e := &diagnose.Engine{Snapshot: filestest.Cluster(t, world)}
		return findingsOf(e.WhyPending(diagnose.Selection{Pods: e.Snapshot.Pods.All()}))
	}},
	"doctor": {doctorCases, func(t *testing.T, world string) []v1.Finding {
		return findingsOf((&diagnose.Engine{Snapshot: filestest.Cluster(t, world)}).Doctor())
	}},
	"check": {checkCases, func(t *testing.T, world string) []v1.Finding {
		file, err := manifest.Parse("in.yaml", []byte(world))
		if err != nil {
			t.Fatal(err)
		}
		e := &diagnose.Engine{Snapshot: filestest.Cluster(t)}
		return findingsOf(e.Check(manifest.Collect(e.Snapshot, []*manifest.File{file}, "default"), diagnose.CheckOptions{Manifests: true}))
	}},
	"top": {topCases, func(t *testing.T, world string) []v1.Finding {
		e := &diagnose.Engine{Snapshot: filestest.Cluster(t, world)}
		return e.Usage(diagnose.Selection{Pods: e.Snapshot.Pods.All()}, diagnose.ByPod, cost.Overrides{}).Items[0].Findings
	}},
}

func TestFindings(t *testing.T) {
	for name, verb := range verbs {
		t.Run(name, func(t *testing.T) {
			for _, test := range verb.cases {
				var got []string
				for _, finding := range verb.run(t, test.world) {
					kind, _ := rules.Lookup(finding.ID)
					mark := string(kind.ID)
					if finding.Confidence == v1.Likely {
						mark += "?"
					}
					if finding.Severity != kind.Severity {
						mark += "~"
					}
					got = append(got, mark)
					if finding.Remedy == nil || !strings.HasSuffix(finding.Summary, ".") || strings.Contains(finding.Summary+finding.Remedy.Summary, "%!") ||
						finding.Severity == v1.SeverityError && len(finding.Evidence) == 0 {
						t.Errorf("not a sentence with evidence and a remedy: %+v", finding)
					}
				}
				if strings.Join(got, " ") != test.want {
					t.Errorf("%s\nwant %q, got %q", test.world, test.want, got)
				}
			}
		})
	}
}

func TestEveryKindHasACase(t *testing.T) {
	var wanted []string
	for _, verb := range verbs {
		for _, test := range verb.cases {
			wanted = append(wanted, strings.Fields(strings.NewReplacer("?", "", "~", "").Replace(test.want))...)
		}
	}
	for _, chapter := range rules.Catalogue() {
		for _, kind := range chapter.Kinds {
			if !slices.Contains(wanted, string(kind.ID)) {
				t.Errorf("no case gives %s", kind.ID)
			}
		}
	}
}

func TestAHealthyClusterPassesEveryArea(t *testing.T) {
	report := (&diagnose.Engine{Snapshot: filestest.Cluster(t, running("", ""))}).Doctor()
	if len(report.NotChecked) > 0 || slices.ContainsFunc(report.Areas, func(area v1.Area) bool { return area.Status != v1.AreaPassed }) {
		t.Errorf("%+v %+v", report.Areas, report.NotChecked)
	}
}

func TestRemediesThatCouldNotWorkAreNotPrinted(t *testing.T) {
	huge, arm := container("resources: {requests: {cpu: 20}}"), "nodeSelector: {kubernetes.io/arch: arm64}"
	for world, want := range map[string]string{
		all(workload("Job", "big", huge), taken(ownedBy("Job", "big"), huge, "")):                        "cannot be edited in place",
		all(workload("StatefulSet", "arm", arm), taken(ownedBy("StatefulSet", "arm"), arm, ""), ec2Node): "drop the selector",
	} {
		if remedy := verbs["why-pending"].run(t, world)[0].Remedy; !strings.Contains(remedy.Summary, want) || strings.Contains(strings.Join(remedy.Commands, ""), "edit") {
			t.Errorf("want %q, got %+v", want, remedy)
		}
	}
	denied := all(workload("DaemonSet", "fluent-bit", ""), running("annotations: {Logging: LoggingEnabled}", ""), taken("name: pending", "", ""), noRights)
	found := verbs["doctor"].run(t, denied)
	if gap := found[slices.IndexFunc(found, func(f v1.Finding) bool { return f.ID == "coverage-gap" })]; len(gap.Remedy.Commands) != 1 || !strings.Contains(gap.Remedy.Commands[0], "put-role-policy") {
		t.Errorf("want the grant and no restart, got %+v", gap.Remedy)
	}
}

func TestAnInjectedContainerIsBlamedOnAWebhook(t *testing.T) {
	injected := "initContainers: [{name: istio-init, securityContext: {capabilities: {add: [NET_ADMIN]}}}]"
	finding := verbs["why-pending"].run(t, all(workload("StatefulSet", "web", ""), taken(ownedBy("StatefulSet", "web"), injected, "")))[0]
	if !strings.Contains(strings.Join(finding.Evidence, "\n"), "a webhook injected it") || !strings.Contains(finding.Remedy.Commands[0], "sidecar.istio.io/inject") {
		t.Errorf("%+v %+v", finding, finding.Remedy)
	}
}
