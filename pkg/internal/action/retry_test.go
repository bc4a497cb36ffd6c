package action

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/shell"
)

func recycleOf(namespace string, workloads ...string) Recycle {
	return Recycle{Namespace: namespace, Workloads: workloads}
}

func TestMergeJoinsTheRecyclesOfANamespace(t *testing.T) {
	merged := Merge([]Action{
		Retry{Namespace: "shop", Workload: "job/report"},
		recycleOf("shop", "statefulset/store"),
		recycleOf("batch", "deployment/api"),
		Write(shell.Kubectl("annotate")),
		recycleOf("shop", "deployment/api", "statefulset/store"),
		Recycle{Namespace: "shop", Workloads: []string{"deployment/old"}, Outdated: true},
	})
	want := []string{
		"kubectl annotate",
		"kubectl fargate recycle deployment/api statefulset/store -n shop",
		"kubectl fargate recycle deployment/api -n batch",
		"kubectl fargate recycle deployment/old -n shop --outdated",
		"kubectl fargate retry job/report -n shop",
	}
	if got := Do("", merged...).Commands(shell.Target{}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMergeNamesEveryWorkloadOfALargeNamespace(t *testing.T) {
	var actions []Action
	var want, got []string
	for i := range 2*mostRecycled + 1 {
		want = append(want, fmt.Sprintf("deployment/web-%03d", i))
		actions = append(actions, recycleOf("shop", want[i]))
	}
	merged := Merge(actions)
	for _, step := range merged {
		got = append(got, step.(Recycle).Workloads...)
	}
	if len(merged) != 3 || !slices.Equal(got, want) {
		t.Errorf("got %d commands for %q", len(merged), got)
	}
}
