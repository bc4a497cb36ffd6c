//go:build lab

package replacing

import (
	"maps"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
)

// history is what has happened to the pods of a namespace. Its maps are by workload.
type history struct {
	// fewestServing is the lowest count of pods that were Ready and not terminating.
	fewestServing map[string]int
	// created counts the new pods, and createdAndDeleted those of them that are terminating or gone.
	created, createdAndDeleted map[string]int
	// mostStarting is the highest count of workloads that had a new pod on its way at the same time.
	mostStarting int
}

// podWatch sees every change to the pods of a namespace, so it misses no dip, however short.
type podWatch struct {
	t         *testing.T
	l         *lab.Lab
	namespace string
	original  map[types.UID]*corev1.Pod

	mu      sync.Mutex
	pods    map[types.UID]*corev1.Pod
	history history
	ended   bool
}

func workloadOf(pod *corev1.Pod) string { return pod.Labels["app"] }

func serving(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func watchPods(t *testing.T, l *lab.Lab, namespace string) *podWatch {
	t.Helper()
	w := &podWatch{t: t, l: l, namespace: namespace, pods: map[types.UID]*corev1.Pod{}, history: history{
		fewestServing: map[string]int{}, created: map[string]int{}, createdAndDeleted: map[string]int{},
	}}
	client := l.Client.CoreV1().Pods(namespace)
	list, err := client.List(t.Context(), metav1.ListOptions{})
	must(t, err)
	for _, pod := range list.Items {
		w.pods[pod.UID] = &pod
		if serving(&pod) {
			w.history.fewestServing[workloadOf(&pod)]++
		}
	}
	w.original = maps.Clone(w.pods)

	watcher, err := client.Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	must(t, err)
	t.Cleanup(watcher.Stop)
	go func() {
		for event := range watcher.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				w.record(event.Type, pod)
			}
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.ended = true
	}()
	return w
}

func (w *podWatch) record(event watch.EventType, changed *corev1.Pod) {
	w.mu.Lock()
	defer w.mu.Unlock()
	h, name := &w.history, workloadOf(changed)
	switch before := w.pods[changed.UID]; {
	case before == nil:
		h.created[name]++
	case w.isNew(changed) && before.DeletionTimestamp == nil &&
		(changed.DeletionTimestamp != nil || event == watch.Deleted):
		h.createdAndDeleted[name]++
	}
	w.pods[changed.UID] = changed
	if event == watch.Deleted {
		delete(w.pods, changed.UID)
	}

	count, starting := 0, map[string]bool{}
	for _, pod := range w.pods {
		if serving(pod) && workloadOf(pod) == name {
			count++
		}
		if w.isNew(pod) && pod.Status.Phase == corev1.PodPending {
			starting[workloadOf(pod)] = true
		}
	}
	h.fewestServing[name] = min(h.fewestServing[name], count)
	h.mostStarting = max(h.mostStarting, len(starting))
}

func (w *podWatch) isNew(pod *corev1.Pod) bool { return w.original[pod.UID] == nil }

// soFar waits until the watch has caught up with the API server.
func (w *podWatch) soFar() history {
	w.t.Helper()
	var h history
	w.l.Eventually("the watch to catch up", func() bool {
		pods := w.l.Pods(w.namespace, "")
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.ended {
			w.t.Fatal("the watch on pods ended early")
		}
		h = w.history
		h.fewestServing, h.created = maps.Clone(h.fewestServing), maps.Clone(h.created)
		h.createdAndDeleted = maps.Clone(h.createdAndDeleted)
		return len(pods) == len(w.pods) && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
			seen := w.pods[pod.UID]
			return seen == nil || seen.ResourceVersion != pod.ResourceVersion
		})
	})
	return h
}
