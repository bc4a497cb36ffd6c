package main

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
)

// letTofuCreateCluster answers the two calls that the lab lacks. Its cluster exists
// from the start, so CreateCluster moves that cluster into the VPC that OpenTofu made.
func letTofuCreateCluster(t lab.TB, l *lab.Lab) {
	l.AWS.Inject(lab.Action("eks:CreateCluster"), func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		var input struct {
			ResourcesVpcConfig lab.VPCConfig
			AccessConfig       struct{ AuthenticationMode string }
		}
		must(t, json.NewDecoder(r.Body).Decode(&input))
		config := input.ResourcesVpcConfig
		config.VPC = l.Values("vpcId", "ec2:DescribeSubnets", "SubnetId.1="+config.Subnets[0])[0]
		config.PublicAccessCIDRs = []string{"0.0.0.0/0"}
		group := l.Query("ec2:CreateSecurityGroup",
			"VpcId="+config.VPC, "GroupName=eks-cluster-sg-"+lab.ClusterName, "GroupDescription=cluster")
		l.Query("ec2:AuthorizeSecurityGroupIngress",
			"GroupId="+group, "IpPermissions.1.IpProtocol=-1", "IpPermissions.1.Groups.1.GroupId="+group)
		config.ClusterSecurityGroup = group
		l.Set(func(s *lab.Settings) {
			s.VPCConfig, s.AuthenticationMode = config, input.AccessConfig.AuthenticationMode
		})
		_, err := fmt.Fprintf(w, `{"cluster": {"name": %q}}`, lab.ClusterName)
		must(t, err)
	})
	createAddon := lab.Action("eks:POST clusters/*/addons", "eks:CreateAddon")
	l.AWS.Inject(createAddon, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		l.Set(func(s *lab.Settings) { s.CoreDNS.Status = "ACTIVE" })
		_, err := fmt.Fprint(w, `{"addon": {"addonName": "coredns"}}`)
		must(t, err)
	})
}

const workloads = `
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: 111122220001.dkr.ecr.us-west-2.amazonaws.com/web:1
        resources: {requests: {cpu: 250m, memory: 256Mi}}
`

// startCluster applies the healthy configuration, and starts CoreDNS and one workload on Fargate.
func (w *workspace) startCluster() {
	w.t.Logf("applying the healthy configuration")
	w.apply()
	// A second plan must be empty, or every scenario would hold changes that it did not ask for.
	w.succeed("tofu", "plan", "-detailed-exitcode")
	w.lab.InstallCoreDNS(nil)
	w.lab.Apply(workloads)
	w.lab.WaitReady("kube-system", "k8s-app=kube-dns", 2)
	w.lab.WaitReady("shop", "app=web", 2)
}
