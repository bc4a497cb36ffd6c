package planned

import (
	"slices"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/vpc"
)

// PublicSubnet is the kind for a profile that EKS would refuse to create. The provider does not check that in a plan.
// Source: https://docs.aws.amazon.com/eks/latest/userguide/fargate-profile.html
var PublicSubnet = rules.Error("public-subnet",
	"A profile that the plan creates has a subnet that routes to an internet gateway, which EKS refuses.")

var publicSubnetRule = rules.Rule[*snapshot.Plan]{
	Kinds:  rules.Kinds(PublicSubnet),
	Inputs: rules.Sources(snapshot.Subnets, snapshot.RouteTables),
	Check:  checkPublicSubnets,
}

func checkPublicSubnets(p *rules.Pass, plan *snapshot.Plan) {
	for _, change := range plan.Profiles {
		if change.After == nil {
			continue
		}
		public := publicSubnets(p.Snapshot, change.After)
		if len(public) == 0 || change.SubnetsUncertain && len(public) < len(change.After.Subnets) {
			continue
		}
		finding := PublicSubnet.
			Found("EKS will refuse to create profile %s, because it has a public subnet.", change.After.Name).
			On(ResourceRef(change.Address)).
			Because(text.Named("subnet", public) + text.Choose(len(public), " has", " have") + " a route to an internet gateway")
		if change.Before != nil {
			finding = finding.Because("Terraform may have deleted the old profile by then")
		}
		p.Report(finding.FixWith("Set subnet_ids to private subnets, whose default route goes to a NAT gateway."))
	}
}

func publicSubnets(snap *snapshot.Snapshot, profile *snapshot.Profile) []string {
	return slices.DeleteFunc(
		slices.Clone(profile.Subnets),
		func(id string) bool { return vpc.IsPublic(snap, id) != snapshot.Yes },
	)
}
