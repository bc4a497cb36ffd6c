package snapshot

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
)

func TestTheIndexesAgreeWithTestingEverySelector(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "b", "c"})
	labels := rapid.MapOf(word, word)
	requirement := rapid.Custom(func(t *rapid.T) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{
			Key: word.Draw(t, "key"), Values: rapid.SliceOfN(word, 1, 3).Draw(t, "values"),
			Operator: rapid.SampledFrom([]metav1.LabelSelectorOperator{"In", "NotIn"}).Draw(t, "operator"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		var cluster Cluster
		for i := range 6 {
			meta := metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint(i), Labels: labels.Draw(t, "labels")}
			cluster.Pods.Add(&corev1.Pod{ObjectMeta: meta})
			cluster.NetworkPolicies.Add(&networkingv1.NetworkPolicy{ObjectMeta: meta, Spec: networkingv1.NetworkPolicySpec{
				PodSelector: metav1.LabelSelector{
					MatchLabels:      rapid.MapOfN(word, word, 0, 1).Draw(t, "matchLabels"),
					MatchExpressions: rapid.SliceOfN(requirement, 0, 2).Draw(t, "matchExpressions"),
				},
			}})
		}
		cluster.Pods.Finish(Reading{Extent: Whole})
		cluster.NetworkPolicies.Finish(Reading{Extent: Whole})
		for _, policy := range cluster.NetworkPolicies.All() {
			for _, pod := range cluster.Pods.All() {
				want := Selects(&policy.Spec.PodSelector, pod.Labels)
				byPolicy := slices.Contains(cluster.PodsBySelector().Matching("shop", &policy.Spec.PodSelector), pod)
				if byPod := slices.Contains(cluster.PoliciesSelecting(pod), policy.Name); byPolicy != want || byPod != want {
					t.Fatalf("policy %s and pod %s: want %t, got %t and %t", policy.Name, pod.Name, want, byPolicy, byPod)
				}
			}
		}
	})
}
