package snapshot

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// requiredLabels lists what a selector requires of one label each: its key, and the values that will do.
func requiredLabels(selector *metav1.LabelSelector) []metav1.LabelSelectorRequirement {
	if selector == nil {
		return nil
	}
	var required []metav1.LabelSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		required = append(required, metav1.LabelSelectorRequirement{Key: key, Values: []string{selector.MatchLabels[key]}})
	}
	for _, expression := range selector.MatchExpressions {
		if expression.Operator == metav1.LabelSelectorOpIn {
			required = append(required, expression)
		}
	}
	return required
}

// rarest is the requirement with the lowest count, or false if the selector requires no label.
func rarest(
	selector *metav1.LabelSelector, count func(key, value string) int,
) (best metav1.LabelSelectorRequirement, found bool) {
	fewest := 0
	for _, required := range requiredLabels(selector) {
		total := 0
		for _, value := range required.Values {
			total += count(required.Key, value)
		}
		if !found || total < fewest {
			best, fewest, found = required, total, true
		}
	}
	best.Values = slices.Compact(slices.Sorted(slices.Values(best.Values)))
	return best, found
}

// PodsBySelector finds the pods that a label selector matches, without testing every pod of the namespace.
type PodsBySelector struct {
	pods    *Set[*corev1.Pod]
	byLabel LabelIndex[*corev1.Pod]
}

// PodsBySelector indexes the pods that were read.
func (c *Cluster) PodsBySelector() PodsBySelector {
	return PodsBySelector{&c.Pods, IndexPods(c.Pods.All())}
}

// Matching is the pods that the selector matches. One that is nil or invalid matches nothing.
func (p PodsBySelector) Matching(namespace string, selector *metav1.LabelSelector) []*corev1.Pod {
	var candidates []*corev1.Pod
	count := func(key, value string) int { return len(p.byLabel[namespacedLabel{namespace, key, value}]) }
	required, narrows := rarest(selector, count)
	for _, value := range required.Values {
		candidates = append(candidates, p.byLabel.Matching(namespace, map[string]string{required.Key: value})...)
	}
	if !narrows {
		candidates = slices.Clone(p.pods.In(namespace))
	}
	compiled := Selector(selector)
	return slices.DeleteFunc(candidates, func(pod *corev1.Pod) bool { return !compiled.Matches(labels.Set(pod.Labels)) })
}

// policyIndex finds the NetworkPolicies that may select a pod. Each is filed under the label that the fewest others
// require, or under its namespace alone.
type policyIndex map[namespacedLabel][]indexedPolicy

type indexedPolicy struct {
	name     string
	selector labels.Selector
}

func indexPolicies(policies []*networkingv1.NetworkPolicy) policyIndex {
	uses := map[namespacedLabel]int{}
	for _, policy := range policies {
		for _, required := range requiredLabels(&policy.Spec.PodSelector) {
			for _, value := range required.Values {
				uses[namespacedLabel{policy.Namespace, required.Key, value}]++
			}
		}
	}
	index := policyIndex{}
	for _, policy := range policies {
		count := func(key, value string) int { return uses[namespacedLabel{policy.Namespace, key, value}] }
		required, narrows := rarest(&policy.Spec.PodSelector, count)
		if !narrows {
			required.Values = []string{""}
		}
		for _, value := range required.Values {
			label := namespacedLabel{policy.Namespace, required.Key, value}
			index[label] = append(index[label], indexedPolicy{policy.Name, Selector(&policy.Spec.PodSelector)})
		}
	}
	return index
}

// PoliciesSelecting names the NetworkPolicies that select the pod, in order.
func (c *Cluster) PoliciesSelecting(pod *corev1.Pod) []string {
	index := derive(&c.NetworkPolicies, pod.Namespace, indexPolicies)
	var names []string
	add := func(key, value string) {
		for _, policy := range index[namespacedLabel{pod.Namespace, key, value}] {
			if policy.selector.Matches(labels.Set(pod.Labels)) {
				names = append(names, policy.name)
			}
		}
	}
	add("", "")
	for key, value := range pod.Labels {
		add(key, value)
	}
	slices.Sort(names)
	return names
}
