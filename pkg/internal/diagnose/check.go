package diagnose

import (
	"slices"
	"strings"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/cost"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/manifest"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// CheckOptions says where check's workloads came from.
type CheckOptions struct {
	// Manifests is set for files. Otherwise the bundle holds the cluster's own workloads.
	Manifests bool
	// Namespace is that of the cluster's workloads; "" stands for all.
	Namespace string
}

// Check judges workloads before they run on Fargate.
func (e *Engine) Check(bundle *manifest.Bundle, options CheckOptions) *v1.Report {
	e.lenient = true
	subjects := make([]*rules.Pod, len(bundle.Workloads))
	for i, workload := range bundle.Workloads {
		file := ""
		if workload.Source != nil {
			file = workload.Source.Document.File
		}
		subjects[i] = rules.PlannedPod(workload.Workload, file)
	}
	e.doubt(bundle.Lost...)
	if e.use(snapshot.Profiles, snapshot.ClusterSettings); !e.Snapshot.Profiles.Read() && e.Snapshot.Profiles.Reason == "" && len(subjects) > 0 {
		e.doubt(v1.NotChecked{What: "which profile takes each workload", Reason: "no profiles were given; add --live, --from or an eksctl ClusterConfig"})
	}

	report := &v1.Report{Items: []v1.Item{}}
	fleet := &rules.Fleet{Alone: options.Manifests && len(subjects) == 0}
	for i, pod := range subjects {
		item := e.checkWorkload(pod, bundle.Workloads[i].Source)
		if item.Verdict != v1.VerdictOtherNodes && !pod.OfDaemonSet() {
			fleet.Pods = append(fleet.Pods, pod)
		}
		// The templates of one custom resource make one item.
		if last := len(report.Items) - 1; i > 0 && bundle.Workloads[i].Source != nil && bundle.Workloads[i].Source == bundle.Workloads[i-1].Source {
			item.Findings, item.Size = append(report.Items[last].Findings, item.Findings...), nil
			item.Verdict, report.Items = verdictOf(item.Findings, item.Verdict), report.Items[:last]
		}
		report.Items = append(report.Items, item)
	}
	report.Items = append(report.Items, e.checkOthers(bundle, fleet, options)...)
	report.Header, report.Footer = e.header(v1.KindReport), e.footer()
	return report
}

// CheckSources is what check reads from a cluster. Manifests are laid over it, so it is all read first.
var CheckSources = append([]snapshot.Source{
	snapshot.Profiles, snapshot.Associations, snapshot.Namespaces, snapshot.Claims, snapshot.Volumes, snapshot.StorageClasses,
	snapshot.ServiceAccounts, snapshot.NetworkPolicies, snapshot.Services, snapshot.Ingresses, snapshot.Deployments, snapshot.DNSPods,
}, rules.ComputeSources...)

func (e *Engine) checkWorkload(pod *rules.Pod, source *manifest.Object) v1.Item {
	workload := pod.Owners[0]
	item := v1.Item{Object: workload.Ref, Verdict: v1.VerdictOtherNodes}
	var outcome result
	if pod.OfDaemonSet() {
		outcome = run(e, pod.Namespace, pod, &rules.DaemonManifest)
	} else {
		outcome = run(e, pod.Namespace, pod, &rules.Placement)
		profile := e.Snapshot.Taking(pod.Namespace, pod.Labels)
		optedOut := fargate.OptedOut(pod.Annotations)
		if outcome.Failed() || !optedOut && (profile != nil || !e.Snapshot.Profiles.Read()) {
			item.Verdict = v1.VerdictRuns
			outcome.add(run(e, pod.Namespace, pod, slices.Concat(rules.Refusals, rules.Advice, rules.ManifestAdvice)...))
			outcome.add(run(e, pod.Namespace, &rules.Billed{Pod: pod, Prices: cost.Rates(e.Snapshot, cost.Overrides{})}, rules.Savings...))
			if size, fits := fargate.SizeFor(fargate.Requests(&pod.Spec)); fits {
				item.Size = new(size.Size())
			}
		}
		if profile != nil && !optedOut {
			item.Profile = profile.Name
		} else {
			outcome.add(run(e, pod.Namespace, pod, rules.OffFargate...))
		}
	}
	if source != nil {
		item.Location = source.Location("")
	}
	item.Findings = e.publish(item.Object, outcome.Findings, metasOf(pod), func(finding rules.Finding) *v1.Location {
		// A leading dot marks a field of the workload itself, not of its pod.
		field, ofWorkload := strings.CutPrefix(finding.Field, ".")
		if !ofWorkload && field != "" {
			field = workload.Field(field)
		}
		return locate(source, field)
	})
	item.Verdict = verdictOf(item.Findings, item.Verdict)
	return item
}

func locate(source *manifest.Object, field string) *v1.Location {
	switch {
	case source != nil:
		return source.Location(field)
	case field != "":
		return &v1.Location{Field: field}
	}
	return nil
}

func verdictOf(findings []v1.Finding, otherwise v1.Verdict) v1.Verdict {
	has := func(severity v1.Severity) bool {
		return slices.ContainsFunc(findings, func(f v1.Finding) bool { return f.Severity == severity })
	}
	switch {
	case has(v1.SeverityError):
		return v1.VerdictBlocked
	case has(v1.SeverityWarning) && otherwise == v1.VerdictRuns:
		return v1.VerdictWarnings
	}
	return otherwise
}

// checkOthers judges the Services, Ingresses and logging configuration that go with the workloads.
func (e *Engine) checkOthers(bundle *manifest.Bundle, fleet *rules.Fleet, options CheckOptions) []v1.Item {
	table := []*rules.Rule[*rules.Fleet]{&rules.InstanceTargets}
	if options.Manifests {
		fleet.Files, table = map[v1.ObjectReference]string{}, append(table, &rules.LoggingConfig)
		for ref, object := range bundle.Objects {
			fleet.Files[ref] = object.Document.File
		}
	}
	var found items
	for _, finding := range run(e, options.Namespace, fleet, table...).Findings {
		source := bundle.Objects[finding.Object]
		if options.Manifests && source == nil {
			continue
		}
		found.add(v1.Item{
			Object: finding.Object, Verdict: v1.VerdictNotWorkload, Location: locate(source, ""),
			Findings: e.publish(finding.Object, []rules.Finding{finding}, e.metasAt(finding.Object), func(f rules.Finding) *v1.Location { return locate(source, f.Field) }),
		})
	}
	return found.list
}
