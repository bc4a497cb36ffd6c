package advice

import (
	"slices"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// recycle and set-profile annotate a workload while they roll it out, with what they must restore afterwards.
// While a change of a profile is unfinished, the annotation may be that of set-profile, which removes it when it
// resumes.
var recycleUnfinished = rules.Warning("recycle-unfinished",
	"`recycle` began to replace the pods of a Deployment or StatefulSet, and has not finished. "+
		"The workload may still have a temporary rollout strategy.")

var recycledSources = rules.Sources(snapshot.Deployments, snapshot.StatefulSets)

var recycleUnfinishedRule = rules.Rule[*rules.Fleet]{
	Kinds:    rules.Kinds(recycleUnfinished),
	Optional: append(rules.Sources(snapshot.Profiles), recycledSources...),
	Check:    checkRecycleUnfinished,
}

func checkRecycleUnfinished(p *rules.Pass, _ *rules.Fleet) {
	if slices.ContainsFunc(p.Profiles.All(), isReplacement) {
		return
	}
	for _, workload := range p.WorkloadsFrom(recycledSources, "") {
		if _, unfinished := workload.Meta.Annotations[snapshot.RolloutAnnotation]; !unfinished {
			continue
		}
		finding := recycleUnfinished.
			Found("a run of recycle has not finished, so the workload may still have a temporary rollout strategy. " +
				"The run was interrupted, or it is still going.").
			On(workload.Ref).
			Because("the workload has the annotation " + snapshot.RolloutAnnotation)
		check := "First check that nobody is running recycle right now, on another machine or in CI. If nobody is, "
		if !p.Profiles.Read() {
			finding = finding.LikelyIf(true).
				Because("set-profile uses that annotation too, and the profiles were not read")
			check = "First run doctor with AWS access, to check for an unfinished set-profile. " +
				"If there is none, and nobody is running recycle right now, "
		}
		p.Report(finding.FixWith(check+"run the same recycle command again, which finishes the whole run. "+
			"The command below finishes only the workloads that it names, and restores their strategy.",
			rules.RecycleOf(workload.Ref)))
	}
}
