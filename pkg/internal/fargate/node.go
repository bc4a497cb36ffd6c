package fargate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
)

// Taint is on every Fargate node.
var Taint = corev1.Taint{Key: ComputeType, Value: computeFargate, Effect: corev1.TaintEffectNoSchedule}

// Exclusion is the affinity requirement that keeps a DaemonSet off Fargate nodes.
var Exclusion = corev1.NodeSelectorRequirement{
	Key: ComputeType, Operator: corev1.NodeSelectorOpNotIn, Values: []string{computeFargate},
}

var (
	zoneLabels   = []string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone}
	regionLabels = []string{corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion}
)

// ModelNodes is the Fargate nodes that could be made for the spec, one per zone.
// With no zones given, any zone and region that the spec names is assumed to be available.
func ModelNodes(spec *corev1.PodSpec, zones ...string) []*corev1.Node {
	if len(zones) == 0 {
		zones = append(namedValues(spec, zoneLabels), "any")
	}
	var nodes []*corev1.Node
	for _, region := range append(namedValues(spec, regionLabels), "any") {
		for _, zone := range zones {
			labels := map[string]string{
				ComputeType:            computeFargate,
				corev1.LabelArchStable: "amd64", "beta.kubernetes.io/arch": "amd64",
				corev1.LabelOSStable: "linux", "beta.kubernetes.io/os": "linux",
				corev1.LabelHostname: "ip-new",
			}
			for i := range zoneLabels {
				labels[zoneLabels[i]], labels[regionLabels[i]] = zone, region
			}
			nodes = append(nodes, &corev1.Node{
				ObjectMeta: metav1.ObjectMeta{Name: nodePrefix + "ip-new", Labels: labels},
				Spec:       corev1.NodeSpec{Taints: []corev1.Taint{Taint}},
			})
		}
	}
	return nodes
}

// NamesZone reports whether the spec asks for or against a zone.
func NamesZone(spec *corev1.PodSpec) bool { return len(namedValues(spec, zoneLabels)) > 0 }

func namedValues(spec *corev1.PodSpec, keys []string) []string {
	var values []string
	for _, key := range keys {
		if value, set := spec.NodeSelector[key]; set {
			values = append(values, value)
		}
	}
	for _, term := range RequiredTerms(spec) {
		for _, requirement := range term.MatchExpressions {
			if slices.Contains(keys, requirement.Key) {
				values = append(values, requirement.Values...)
			}
		}
	}
	return values
}

// RequiredTerms is the terms of the spec's required node affinity. A node must meet one.
func RequiredTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if required := requiredAffinity(spec); required != nil {
		return required.NodeSelectorTerms
	}
	return nil
}

func requiredAffinity(spec *corev1.PodSpec) *corev1.NodeSelector {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// Fit is how far a pod spec gets towards a node, and the rule that decides it.
type Fit struct {
	Placement v1.Placement
	Rule      string
}

// Selected reports whether the selector and affinity match the node. It ignores taints.
func (f Fit) Selected() bool { return f.Placement == v1.NotTolerated || f.Fits() }

// Fits reports whether the pod may be placed on the node.
func (f Fit) Fits() bool { return f.Placement == v1.TargetsFargate }

var progress = []v1.Placement{v1.ExcludedBySelector, v1.ExcludedByAffinity, v1.NotTolerated, v1.TargetsFargate}

// BestFit is the furthest that the spec gets with any of the nodes.
func BestFit(spec *corev1.PodSpec, nodes []*corev1.Node) Fit {
	var affinity *nodeaffinity.LazyErrorNodeSelector
	if required := requiredAffinity(spec); required != nil {
		affinity = nodeaffinity.NewLazyErrorNodeSelector(required)
	}
	best, bestNode := -1, (*corev1.Node)(nil)
	for _, node := range nodes {
		if reached := slices.Index(progress, placement(spec, affinity, node)); reached > best {
			best, bestNode = reached, node
		}
	}
	if bestNode == nil {
		return Fit{}
	}
	return Fit{progress[best], decidingRule(spec, bestNode, progress[best])}
}

// ModelFit is BestFit for a Fargate node that does not exist yet.
func ModelFit(spec *corev1.PodSpec) Fit { return BestFit(spec, ModelNodes(spec)) }

// RegionFit is ModelFit for a cluster whose region is known.
func RegionFit(spec *corev1.PodSpec, region string) Fit {
	nodes := ModelNodes(spec)
	for _, node := range nodes {
		for _, key := range regionLabels {
			node.Labels[key] = region
		}
	}
	return BestFit(spec, nodes)
}

func placement(spec *corev1.PodSpec, affinity *nodeaffinity.LazyErrorNodeSelector, node *corev1.Node) v1.Placement {
	for key, value := range spec.NodeSelector {
		if actual, set := node.Labels[key]; !set || actual != value {
			return v1.ExcludedBySelector
		}
	}
	if affinity != nil {
		// A term that does not parse matches no node, for the scheduler too.
		if matches, _ := affinity.Match(node); !matches {
			return v1.ExcludedByAffinity
		}
	}
	if _, found := untolerated(spec, node); found {
		return v1.NotTolerated
	}
	return v1.TargetsFargate
}

func untolerated(spec *corev1.PodSpec, node *corev1.Node) (corev1.Taint, bool) {
	mustTolerate := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	return corehelpers.FindMatchingUntoleratedTaint(
		klog.Background(), node.Spec.Taints, spec.Tolerations, mustTolerate, false)
}

// TolerationFor is the index of the spec's first toleration of the taint, or -1.
func TolerationFor(spec *corev1.PodSpec, taint corev1.Taint) int {
	return slices.IndexFunc(spec.Tolerations, func(t corev1.Toleration) bool {
		return t.ToleratesTaint(klog.Background(), &taint, false)
	})
}

func decidingRule(spec *corev1.PodSpec, node *corev1.Node, reached v1.Placement) string {
	switch reached {
	case v1.ExcludedBySelector:
		unmet := maps.Clone(spec.NodeSelector)
		maps.DeleteFunc(unmet, func(key, value string) bool {
			actual, set := node.Labels[key]
			return set && actual == value
		})
		return "nodeSelector " + Pairs(unmet)
	case v1.ExcludedByAffinity:
		return "node affinity " + strings.Join(unmetRequirements(spec, node), " or ")
	case v1.NotTolerated:
		taint, _ := untolerated(spec, node)
		return "no toleration for " + taint.ToString()
	}
	i := TolerationFor(spec, Taint)
	switch {
	case i < 0:
		return "node " + node.Name + " lacks the Fargate taint"
	case spec.Tolerations[i].Key != "":
		return "a toleration of " + ComputeType
	case spec.Tolerations[i].Effect != "":
		return "a toleration of every NoSchedule taint"
	}
	return "a toleration of every taint"
}

// unmetRequirements names, for each term, the first requirement that the node fails.
func unmetRequirements(spec *corev1.PodSpec, node *corev1.Node) []string {
	var unmet []string
	for _, term := range RequiredTerms(spec) {
		for i, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			alone := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}
			if i >= len(term.MatchExpressions) {
				alone = corev1.NodeSelectorTerm{MatchFields: alone.MatchExpressions}
			}
			selector := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{alone}}
			if met, _ := corehelpers.MatchNodeSelectorTerms(node, selector); !met {
				words := fmt.Sprintf("%s %s", requirement.Key, requirement.Operator)
				if len(requirement.Values) > 0 {
					words += " [" + strings.Join(requirement.Values, ", ") + "]"
				}
				unmet = append(unmet, words)
				break
			}
		}
	}
	if len(unmet) == 0 {
		return []string{"with no requirement, which matches no node"}
	}
	return slices.Compact(unmet)
}

// AsDaemon is the spec with the tolerations that the DaemonSet controller adds to its pods.
func AsDaemon(spec *corev1.PodSpec) *corev1.PodSpec {
	daemon := *spec
	daemon.Tolerations = slices.Clone(spec.Tolerations)
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			daemon.Tolerations = append(daemon.Tolerations,
				corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return &daemon
}

// DaemonFit is BestFit by the DaemonSet controller's rules, on a model node if there are no real ones.
func DaemonFit(spec *corev1.PodSpec, nodes []*corev1.Node) Fit {
	if len(nodes) == 0 {
		nodes = ModelNodes(spec)
	}
	if spec.NodeName != "" {
		i := slices.IndexFunc(nodes, func(node *corev1.Node) bool { return node.Name == spec.NodeName })
		if i < 0 {
			return Fit{v1.ExcludedBySelector, "nodeName " + spec.NodeName}
		}
		nodes = nodes[i : i+1]
	}
	return BestFit(AsDaemon(spec), nodes)
}

// ExcludingTerms is the spec's required terms with Exclusion added to each.
// Terms are alternatives, so one without it would let Fargate back in.
func ExcludingTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	terms := slices.Clone(RequiredTerms(spec))
	if len(terms) == 0 {
		return []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{Exclusion}}}
	}
	for i, term := range terms {
		if NeedsExclusion(term) {
			terms[i].MatchExpressions = append(slices.Clone(term.MatchExpressions), Exclusion)
		}
	}
	return terms
}

// NeedsExclusion reports whether a term lacks Exclusion. An empty term matches
// no node, and would match most with it.
func NeedsExclusion(term corev1.NodeSelectorTerm) bool {
	return len(term.MatchExpressions)+len(term.MatchFields) > 0 &&
		!slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == ComputeType && r.Operator == Exclusion.Operator && slices.Contains(r.Values, computeFargate)
		})
}

// PinnedNode is the node that the DaemonSet controller made this pod for.
func PinnedNode(spec *corev1.PodSpec) string {
	for _, term := range RequiredTerms(spec) {
		for _, field := range term.MatchFields {
			if field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return spec.NodeName
}
