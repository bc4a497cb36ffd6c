package advice

import (
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
)

// The VPC CNI does not enforce NetworkPolicies on Fargate, and Fargate cannot use another CNI.
// Source: https://docs.aws.amazon.com/eks/latest/userguide/eks-networking-add-ons.html
var networkPolicyIgnored = rules.Warning("network-policy-ignored",
	"A NetworkPolicy selects Fargate pods, but NetworkPolicies are not enforced on Fargate.").
	With(rules.AlsoFromWorkloads)

const useSecurityGroups = "Restrict the traffic with security groups for pods (a SecurityGroupPolicy), " +
	"or run the pods on EC2 nodes."

var networkPolicyIgnoredRule = rules.Rule[*rules.Pod]{
	Kinds:  rules.Kinds(networkPolicyIgnored),
	Inputs: rules.Sources(snapshot.NetworkPolicies),
	Check:  checkNetworkPolicyIgnored,
}

func checkNetworkPolicyIgnored(p *rules.Pass, pod *rules.Pod) {
	policies := p.PoliciesSelecting(pod.Pod)
	if len(policies) == 0 {
		return
	}
	p.Report(networkPolicyIgnored.
		Found("%s %s %s not enforced on Fargate.", text.Choose(len(policies), "NetworkPolicy", "NetworkPolicies"),
			text.Some(policies, 3), text.Choose(len(policies), "is", "are")).
		Because("the podSelector matches this pod in namespace " + pod.Namespace).
		At("metadata.labels").
		FixWith(useSecurityGroups))
}
