package diagnose

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/cost"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
)

// Grouping is what a row of top stands for.
type Grouping string

// The groupings.
const (
	ByPod       Grouping = "pod"
	ByWorkload  Grouping = "workload"
	ByNamespace Grouping = "namespace"
	ByProfile   Grouping = "profile"
)

// tally sums pods.
type tally struct {
	item                          v1.UsageItem
	requested, size, billed, used fargate.Resources
	sized, running, sampled       bool
}

func (t *tally) add(pod *corev1.Pod, requests fargate.Resources, used *fargate.Resources) {
	t.item.Pods++
	t.requested = t.requested.Plus(requests)
	size, sized := fargate.Provisioned(pod)
	if !sized {
		size, sized = fargate.SizeFor(requests)
		t.item.Predicted = t.item.Predicted || sized
	}
	t.size, t.sized = t.size.Plus(size), t.sized || sized
	// A pod is billed from when it has a node until it is deleted.
	if fargate.Hosted(pod) {
		t.billed, t.running = t.billed.Plus(size), true
	} else {
		t.item.Unbilled++
	}
	if used != nil {
		t.used, t.sampled = t.used.Plus(*used), true
	}
}

func (t *tally) amounts(prices *v1.Prices) v1.Amounts {
	amounts := t.item.Amounts
	amounts.Requested = t.requested.Size()
	if t.sized {
		amounts.Size = new(t.size.Size())
	}
	if t.running {
		amounts.Cost = cost.Of(t.billed, prices)
	}
	if t.sampled {
		amounts.Used = new(t.used.Size())
	}
	return amounts
}

func (e *Engine) useOf(pod *corev1.Pod) *fargate.Resources {
	metrics, presence := e.Snapshot.PodMetrics.Get(pod.Namespace, pod.Name)
	if presence != snapshot.Found || len(metrics.Containers) == 0 {
		return nil
	}
	var used fargate.Resources
	for _, container := range metrics.Containers {
		used = used.Plus(fargate.ResourcesOf(container.Usage))
	}
	return &used
}

// Usage reports what the selected Fargate pods asked for, were given, use and cost.
func (e *Engine) Usage(selection Selection, by Grouping, overrides cost.Overrides) *v1.Usage {
	pods := slices.DeleteFunc(slices.Clone(selection.Pods), func(pod *corev1.Pod) bool {
		return !fargate.Captured(pod) || fargate.Finished(pod) && !fargate.Hosted(pod)
	})
	owners := snapshot.OwnerSources(pods)
	e.fetch(owners)
	e.need(selection.Namespace, snapshot.Pods, snapshot.PodUse)
	e.use(owners...)
	prices := cost.Rates(e.Snapshot, overrides)
	if overrides.VCPUHour == nil || overrides.GBHour == nil {
		e.use(snapshot.Prices)
	}
	if prices == nil {
		e.doubt(v1.NotChecked{What: "cost", Reason: "no rates are known for " + cmp.Or(e.Snapshot.Target.Region, "an unknown region") + "; give --vcpu-price and --memory-price"})
	}

	// Replicas share their requests, so advice must suit the busiest.
	peaks := map[v1.ObjectReference]*fargate.Resources{}
	subjects := make([]*rules.Pod, len(pods))
	for i, pod := range pods {
		subjects[i] = &rules.Pod{Pod: pod, Owners: e.Snapshot.OwnersOf(pod)}
		if used := e.useOf(pod); used != nil {
			peak := cmp.Or(peaks[ownerOf(subjects[i])], used)
			peaks[ownerOf(subjects[i])] = &fargate.Resources{MilliCPU: max(peak.MilliCPU, used.MilliCPU), Memory: max(peak.Memory, used.Memory)}
		}
	}
	var total tally
	var rows []*tally
	places := map[v1.ObjectReference]*tally{}
	for _, pod := range subjects {
		ref := groupOf(pod, by)
		row := places[ref]
		if row == nil {
			row = &tally{item: v1.UsageItem{Object: ref, Findings: []v1.Finding{}}}
			if by == ByPod {
				row.item.Owner, row.item.Profile = pod.Owners.Ref(), pod.Labels[fargate.ProfileLabel]
			}
			places[ref], rows = row, append(rows, row)
		}
		requests, used := fargate.Requests(&pod.Spec), e.useOf(pod.Pod)
		row.add(pod.Pod, requests, used)
		total.add(pod.Pod, requests, used)
		outcome := run(e, pod.Namespace, &rules.Billed{Pod: pod, Prices: prices, Used: peaks[ownerOf(pod)]}, rules.Savings...)
		for _, finding := range e.publish(snapshot.Ref(snapshot.KindPod, pod), outcome.Findings, metasOf(pod), nil) {
			if by == ByNamespace || by == ByProfile {
				finding.Evidence = append(finding.Evidence, "this is about "+text.Escape(snapshot.Title(ownerOf(pod))))
			}
			if !slices.ContainsFunc(row.item.Findings, func(f v1.Finding) bool {
				return f.Summary == finding.Summary && slices.Equal(f.Evidence, finding.Evidence)
			}) {
				row.item.Findings = append(row.item.Findings, finding)
			}
		}
	}
	report := &v1.Usage{Header: e.header(v1.KindUsage), Prices: prices, Items: []v1.UsageItem{}, Total: total.amounts(prices), Footer: e.footer()}
	for _, row := range rows {
		row.item.Amounts = row.amounts(prices)
		report.Items = append(report.Items, row.item)
	}
	return report
}

func ownerOf(pod *rules.Pod) v1.ObjectReference {
	if owner := pod.Owners.Ref(); owner != nil {
		return *owner
	}
	return snapshot.Ref(snapshot.KindPod, pod)
}

func groupOf(pod *rules.Pod, by Grouping) v1.ObjectReference {
	switch by {
	case ByWorkload:
		return ownerOf(pod)
	case ByNamespace:
		return v1.ObjectReference{Kind: "Namespace", Name: pod.Namespace}
	case ByProfile:
		return v1.ObjectReference{Kind: "FargateProfile", Name: cmp.Or(pod.Labels[fargate.ProfileLabel], "<none>")}
	}
	return snapshot.Ref(snapshot.KindPod, pod)
}
