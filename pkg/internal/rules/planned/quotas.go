package planned

import (
	"fmt"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules/matching"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// profileQuotasRule reports profile-limit for a profile that EKS would refuse. The provider accepts it in a plan.
var profileQuotasRule = rules.Rule[*snapshot.Plan]{
	Kinds:    rules.Kinds(matching.ProfileLimit),
	Optional: rules.Sources(snapshot.Profiles, snapshot.EKSQuotas),
	Check:    checkProfileQuotas,
}

func checkProfileQuotas(p *rules.Pass, plan *snapshot.Plan) {
	check := func(change snapshot.ProfileChange, quota snapshot.EKSQuota, needed int, fix string) {
		limit, read := p.LimitOf(quota)
		if needed <= limit {
			return
		}
		finding := matching.ProfileLimit.Found("the plan needs %d %s, and EKS allows %d.", needed, quota.What, limit)
		if read {
			finding = finding.AsError().Because(fmt.Sprintf("the account's quota is %d", limit))
		} else {
			finding = finding.LikelyIf(true).
				Because(fmt.Sprintf("the default quota is %d; the account's own quota was not read", limit))
		}
		p.Report(finding.On(ResourceRef(change.Address)).
			FixWith(fmt.Sprintf("%s Or ask AWS to raise the EKS quota %s before you apply.", fix, quota.Code)))
	}
	for _, change := range plan.Profiles {
		if change.After == nil {
			continue
		}
		if count := len(p.Profiles.All()); change.Before == nil && count > len(plan.Before.Profiles.All()) {
			check(change, snapshot.ProfilesPerCluster, count, "Combine the selectors of several profiles in one.")
		}
		check(change, snapshot.SelectorsPerProfile, len(change.After.Selectors),
			"Move some selectors to a second profile, or use a wildcard such as team-* in the namespace.")
		mostLabels := 0
		for _, selector := range change.After.Selectors {
			mostLabels = max(mostLabels, len(selector.Labels))
		}
		check(change, snapshot.LabelsPerSelector, mostLabels, "Match the pods by fewer labels.")
	}
}
