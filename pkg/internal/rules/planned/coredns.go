package planned

import (
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules/running"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// coreDNSRule reports dns-unavailable for a plan that leaves a cluster with no CoreDNS.
// Source: https://docs.aws.amazon.com/eks/latest/userguide/eks-networking-add-ons.html
var coreDNSRule = rules.Rule[*snapshot.Plan]{Kinds: rules.Kinds(running.DNSUnavailable), Check: checkCoreDNS}

func checkCoreDNS(p *rules.Pass, plan *snapshot.Plan) {
	switch {
	case plan.Deletes:
	case plan.DNS == snapshot.DNSNotInstalled:
		p.Report(running.DNSUnavailable.Found("the new cluster will have no CoreDNS, so pods cannot look up names.").
			AsWarning().LikelyIf(true).
			On(ResourceRef(plan.Address)).
			Because("bootstrap_self_managed_addons is false, and the plan has no add-on or Helm chart for coredns").
			FixWith(`Add an aws_eks_addon with addon_name = "coredns", and a profile that matches it in kube-system. ` +
				"If something else installs CoreDNS, do nothing."))
	case plan.DNS == snapshot.DNSAddonDeleted:
		p.Report(running.DNSUnavailable.Found("the plan removes CoreDNS, so pods cannot look up names.").
			On(ResourceRef(plan.Changes[snapshot.Part{Kind: snapshot.DNSPart}][0].Address)).
			Because("deleting the add-on coredns deletes its Deployment, because preserve is not true").
			FixWith("Keep the add-on. To manage CoreDNS in another way, first apply preserve = true on the add-on."))
	}
}

// WithLossOfDNS adds the consequence to a finding about a CoreDNS that has neither a profile nor EC2 nodes.
// lost is the profile that matches it today, if any.
func WithLossOfDNS(finding rules.Finding, lost *snapshot.Profile) rules.Finding {
	if lost == nil {
		return finding.WithSummary("%s Until CoreDNS runs, pods cannot look up names.", finding.Summary)
	}
	return finding.WithSummary("%s Cluster DNS will stop, so pods cannot look up names.", finding.Summary)
}
