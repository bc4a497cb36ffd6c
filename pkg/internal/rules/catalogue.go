package rules

import (
	"slices"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
)

// The tables of why-pending, in order of precedence.
var (
	// Untaken explains a pod that Fargate never took.
	Untaken = []*Rule[*Pod]{&gates, &daemonPod, &optOut, &profileMatch, &toleration, &waitsForKarpenter}
	// Refusals finds what Fargate refuses, in a live pod or a manifest.
	Refusals = []*Rule[*Pod]{
		&hostNetwork, &hostPID, &hostIPC, &privileged, &privilegeEscalation, &capability, &hostPort, &hostPath,
		&accelerator, &constraint, &regionConstraint, &zoneConstraint, &inlineVolume, &claims, &size, &unknownWords,
	}
	// Orphaned and Launches explain a pod that gets no node.
	Orphaned = []*Rule[*Pod]{&lostProfile}
	Launches = []*Rule[*Launch]{&schedulerWord, &health, &mapping, &trust, &reachability, &addresses, &quota}
	// Starts explains a pod that has a node. The first rule with an error has the last word.
	Starts = []*Rule[*Pod]{&StartNetwork, &PullRights, &Waits}
)

// The rules about pods that will start, and then hurt.
var (
	// Advice is for check and doctor, and ManifestAdvice for check alone.
	Advice         = []*Rule[*Pod]{&metadataService, &credentials, &identityAgent, &kubeletPort, &networkPolicy, &limits, &spread, &jobTTL, &mesh}
	ManifestAdvice = []*Rule[*Pod]{&karpenterDNS, &unsized}
	// OffFargate is for a workload that no profile is known to take.
	OffFargate = []*Rule[*Pod]{&toleration}
	// Savings is for top, and for check as far as a manifest tells.
	Savings = []*Rule[*Billed]{&finishedPod, &cliff, &idle}
)

// Area is one line of doctor's checklist.
type Area struct {
	Name string
	// Profiles run on each active profile, Workloads on one Fargate pod of each workload, and Cluster once.
	Profiles  []*Rule[*Launch]
	Workloads []*Rule[*Pod]
	Cluster   []*Rule[*Fleet]
}

// The areas that the engine adds to: stuck CoreDNS pods, and coverage.
const (
	DNSArea       = "CoreDNS"
	DaemonSetArea = "DaemonSets"
)

// Areas is doctor's checklist.
var Areas = []Area{
	{Name: "Profiles", Profiles: []*Rule[*Launch]{&health}, Cluster: []*Rule[*Fleet]{&profileStates}},
	{Name: "Identity", Profiles: []*Rule[*Launch]{&mapping, &trust, &pullRightsAhead, &sharing}},
	{Name: "Network", Profiles: []*Rule[*Launch]{&reachability}},
	{Name: "Capacity", Profiles: []*Rule[*Launch]{&addresses, &fewAddressesLeft}, Cluster: []*Rule[*Fleet]{&quotaHeadroom, &leftovers}},
	{Name: DNSArea, Workloads: []*Rule[*Pod]{&karpenterDNS}, Cluster: []*Rule[*Fleet]{&nextCoreDNS, &crossDNS}},
	{Name: "Workloads", Workloads: Advice, Cluster: []*Rule[*Fleet]{&InstanceTargets}},
	{Name: DaemonSetArea},
	{Name: "Logging", Cluster: []*Rule[*Fleet]{&routerOn, &LoggingConfig, &routerRights, &routerReach}},
	{Name: "Upgrades", Cluster: []*Rule[*Fleet]{&skew, &budgets}},
	{Name: "Node groups", Cluster: []*Rule[*Fleet]{&TaintDrift}},
}

// Chapter is a group of kinds in the manual.
type Chapter struct {
	Title string
	Kinds []Kind
}

// Catalogue is every kind of finding, each under the first table that gives it.
func Catalogue() []Chapter {
	var later []Kind
	for _, area := range Areas {
		later = slices.Concat(later, kindsOf(area.Profiles...), kindsOf(area.Workloads...), kindsOf(area.Cluster...))
	}
	chapters := []Chapter{
		{"Fargate never took the pod", slices.Concat(kindsOf(&profileMatch, &optOut, &gates, &daemonPod, &toleration), kinds(cannotCreatePods))},
		{"Fargate refuses the pod", append(kindsOf(Refusals...), Stale.Kinds...)},
		{"Fargate took the pod, but no node comes", slices.Concat(kinds(provisioning), kindsOf(Orphaned...), kindsOf(Launches...), kinds(provisioningStalled))},
		{"It has a node, but does not start", kindsOf(Starts...)},
		{"It will start, then hurt", slices.Concat(later, kindsOf(Untaken...), kindsOf(ManifestAdvice...), DaemonManifest.Kinds, kinds(coverageGap), kindsOf(Savings...))},
	}
	var seen []Kind
	for i := range chapters {
		before := len(seen)
		seen = appendNew(seen, chapters[i].Kinds...)
		chapters[i].Kinds = slices.Clone(seen[before:])
	}
	return chapters
}

func kindsOf[S any](rules ...*Rule[S]) []Kind {
	var all []Kind
	for _, rule := range rules {
		all = append(all, rule.Kinds...)
	}
	return all
}

// Lookup finds a kind by its ID.
func Lookup(id v1.FindingID) (Kind, bool) {
	for _, chapter := range Catalogue() {
		if i := slices.IndexFunc(chapter.Kinds, func(kind Kind) bool { return kind.ID == id }); i >= 0 {
			return chapter.Kinds[i], true
		}
	}
	return Kind{}, false
}

// BoundForFargate reports whether a pod that Fargate never took goes there once its causes are mended.
func BoundForFargate(pod *Pod, causes []Finding) bool {
	if !slices.ContainsFunc(causes, func(f Finding) bool { return f.Severity == v1.SeverityError && f.ID != schedulingGated.ID }) {
		return fargate.Captured(pod.Pod)
	}
	return !slices.ContainsFunc(causes, func(f Finding) bool { return f.ID == waitingForEC2.ID || f.ID == daemonSetOnFargate.ID })
}

// Bygone reports whether the cause lies in the pod's past, so that a new pod need not meet it.
func Bygone(cause Finding) bool {
	return cause.ID == notCaptured.ID || cause.ID == profileMissing.ID || cause.ID == staleRejection.ID
}

// Unproven reports whether a rejection only seems stale, as what its claim is bound to was not read.
func Unproven(cause Finding) bool { return cause.ID == staleRejection.ID && cause.Likely }
