package launching

import (
	"fmt"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/action"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/shell"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
)

// Each Fargate pod uses one IP address from a subnet of its profile. If only some of the subnets are full, the
// finding is not proved, because Fargate may choose another one.
// Source: https://repost.aws/knowledge-center/eks-resolve-pending-fargate-pods
var subnetFull = rules.Error("subnet-full", "A subnet of the profile has no free IP address. Each pod needs one.")

// SubnetFullRule checks that each subnet of a profile has a free IP address.
var SubnetFullRule = rules.Rule[*rules.Launch]{
	Kinds:   rules.Kinds(subnetFull),
	Inputs:  rules.Sources(snapshot.Subnets),
	Applies: rules.HasProfile,
	Check:   checkSubnetFull,
}

func checkSubnetFull(p *rules.Pass, launch *rules.Launch) {
	full, evidence, allRead := SubnetsWith(p, launch.Profile, func(free int) bool { return free == 0 })
	switch {
	case len(full) > 0:
		p.Report(subnetFull.
			Found("%s %s no free IP address, and each Fargate pod needs one.",
				text.Named("subnet", full), text.Choose(len(full), "has", "have")).
			LikelyIf(len(full) < len(launch.Profile.Subnets)).
			Because(evidence...).
			FixedBy(MoreAddresses))
	case allRead:
		p.RuleOut("free IP addresses")
	}
}

// SubnetsWith returns the profile's subnets whose number of free IP addresses passes a test, the evidence for
// each, and whether all the subnets were read. subnet-full and subnet-low share it.
func SubnetsWith(
	p *rules.Pass, profile *snapshot.Profile, test func(free int) bool,
) (ids, evidence []string, allRead bool) {
	allRead = SubnetsKnown(p, profile)
	for _, id := range profile.Subnets {
		subnet, presence := p.Subnets.Named(id)
		if presence != snapshot.Found || subnet.Free == nil {
			allRead = false
			if p.Subnets.Read() {
				p.NotChecked("the free IP addresses of "+id, "the data that was read does not include them")
			}
		} else if test(*subnet.Free) {
			ids = append(ids, id)
			evidence = append(evidence, subnet.String()+" has "+freeAddresses(*subnet.Free))
		}
	}
	return ids, evidence, allRead
}

func freeAddresses(count int) string {
	return fmt.Sprintf("%d free IP %s", count, text.Choose(count, "address", "addresses"))
}

// MoreAddresses is the fix for a subnet that has few or no free IP addresses.
var MoreAddresses = action.Do(
	"Look for finished pods that you can delete: they keep their IP addresses until they are deleted. "+
		"If that is not enough, give the profile larger subnets with kubectl fargate set-profile --subnets.",
	action.Inspect(shell.Kubectl("get", "pods", "-A", "-l", fargate.ProfileLabel,
		"--field-selector", "status.phase!=Running,status.phase!=Pending")))
