package snapshot

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
)

// Kinds of object that make or are pods.
const (
	KindPod                   = "Pod"
	KindDeployment            = "Deployment"
	KindReplicaSet            = "ReplicaSet"
	KindStatefulSet           = "StatefulSet"
	KindDaemonSet             = "DaemonSet"
	KindJob                   = "Job"
	KindCronJob               = "CronJob"
	KindReplicationController = "ReplicationController"
)

// WorkloadSources is the sources of the built-in kinds with a pod template.
var WorkloadSources = []Source{
	Deployments,
	ReplicaSets,
	StatefulSets,
	DaemonSets,
	Jobs,
	CronJobs,
	ReplicationControllers,
}

// WorkloadSource is the source of a built-in workload kind.
func WorkloadSource(kind string) (Source, bool) {
	for _, source := range WorkloadSources {
		if source.Resource().Kind == kind {
			return source, true
		}
	}
	return "", false
}

// Workload is any object with a pod template. A bare pod is its own template.
type Workload struct {
	Ref v1.ObjectReference
	// Meta and Template are nil for an owner that is known only by name.
	Meta     *metav1.ObjectMeta
	Template *corev1.PodTemplateSpec
	// TemplatePath is the template's field path; it is empty for a pod.
	TemplatePath string
	Claims       []corev1.PersistentVolumeClaim
	// Job is set for Jobs and CronJobs.
	Job *batchv1.JobSpec
	// Object is the built-in object behind the workload, if any.
	Object Fact
}

// Selector is the immutable selector of a Deployment, StatefulSet or ReplicaSet. It is nil for other kinds.
func (w *Workload) Selector() *metav1.LabelSelector {
	switch object := w.Object.(type) {
	case *appsv1.Deployment:
		return object.Spec.Selector
	case *appsv1.StatefulSet:
		return object.Spec.Selector
	case *appsv1.ReplicaSet:
		return object.Spec.Selector
	}
	return nil
}

// WorkloadOf views a built-in object as a workload. It gives nil for any other.
func WorkloadOf(fact Fact) *Workload {
	view := func(kind string, meta *metav1.ObjectMeta, template *corev1.PodTemplateSpec) *Workload {
		return &Workload{Ref: Ref(kind, meta), Meta: meta, Template: template, TemplatePath: "spec.template", Object: fact}
	}
	var workload *Workload
	switch o := fact.(type) {
	case *corev1.Pod:
		workload = view(KindPod, &o.ObjectMeta, &corev1.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec})
		workload.TemplatePath = ""
	case *appsv1.Deployment:
		workload = view(KindDeployment, &o.ObjectMeta, &o.Spec.Template)
	case *appsv1.ReplicaSet:
		workload = view(KindReplicaSet, &o.ObjectMeta, &o.Spec.Template)
	case *appsv1.DaemonSet:
		workload = view(KindDaemonSet, &o.ObjectMeta, &o.Spec.Template)
	case *corev1.ReplicationController:
		workload = view(KindReplicationController, &o.ObjectMeta, o.Spec.Template)
	case *appsv1.StatefulSet:
		workload = view(KindStatefulSet, &o.ObjectMeta, &o.Spec.Template)
		workload.Claims = o.Spec.VolumeClaimTemplates
	case *batchv1.Job:
		workload = view(KindJob, &o.ObjectMeta, &o.Spec.Template)
		workload.Job = &o.Spec
	case *batchv1.CronJob:
		workload = view(KindCronJob, &o.ObjectMeta, &o.Spec.JobTemplate.Spec.Template)
		workload.Job, workload.TemplatePath = &o.Spec.JobTemplate.Spec, "spec.jobTemplate.spec.template"
	}
	return workload
}

// Ref names an object of a kind.
func Ref(kind string, fact Fact) v1.ObjectReference {
	return v1.ObjectReference{Kind: kind, Namespace: fact.GetNamespace(), Name: fact.GetName()}
}

// Arg gives "deployment/api", as kubectl takes it.
func Arg(ref v1.ObjectReference) string { return strings.ToLower(ref.Kind) + "/" + ref.Name }

// Title gives "Deployment orders/api".
func Title(ref v1.ObjectReference) string {
	return ref.Kind + " " + strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/")
}

// Titles names the first few objects, and counts the rest.
func Titles(objects []v1.ObjectReference, most int) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = strings.TrimSpace(Title(object))
	}
	return text.Some(names, most)
}

// Pod is the pod that the template would make, after the API server's defaulting.
func (w *Workload) Pod() *corev1.Pod {
	pod := &corev1.Pod{Spec: *w.Template.Spec.DeepCopy()}
	pod.Namespace, pod.Name = w.Ref.Namespace, w.Ref.Name
	pod.Labels, pod.Annotations = maps.Clone(w.Template.Labels), maps.Clone(w.Template.Annotations)
	fargate.ApplyDefaults(&pod.Spec)
	return pod
}

// Finished reports whether the workload is a Job that will create no more pods.
func (w *Workload) Finished() bool {
	job, isJob := w.Object.(*batchv1.Job)
	return isJob && slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue
	})
}

// Field turns a pod's field path into the workload's.
func (w *Workload) Field(podField string) string {
	return strings.Trim(w.TemplatePath+"."+podField, ".")
}

// Workload looks up a built-in workload or a pod.
func (c *Cluster) Workload(ref v1.ObjectReference) (*Workload, Presence) {
	switch ref.Kind {
	case KindPod:
		return lookUp(&c.Pods, ref)
	case KindDeployment:
		return lookUp(&c.Deployments, ref)
	case KindReplicaSet:
		return lookUp(&c.ReplicaSets, ref)
	case KindStatefulSet:
		return lookUp(&c.StatefulSets, ref)
	case KindDaemonSet:
		return lookUp(&c.DaemonSets, ref)
	case KindJob:
		return lookUp(&c.Jobs, ref)
	case KindCronJob:
		return lookUp(&c.CronJobs, ref)
	case KindReplicationController:
		return lookUp(&c.ReplicationControllers, ref)
	}
	return nil, Unknown
}

func lookUp[T Fact](set *Set[T], ref v1.ObjectReference) (*Workload, Presence) {
	fact, presence := set.Get(ref.Namespace, ref.Name)
	if presence != Found {
		return nil, presence
	}
	return WorkloadOf(fact), Found
}

// Workloads is the workloads of a namespace that no other built-in workload controls.
func (s *Snapshot) Workloads(namespace string) []*Workload {
	return s.WorkloadsFrom(WorkloadSources, namespace)
}

// WorkloadsFrom is Workloads for some kinds only.
func (s *Snapshot) WorkloadsFrom(sources []Source, namespace string) []*Workload {
	var workloads []*Workload
	for _, source := range sources {
		for _, fact := range s.Slot(source).Facts() {
			if namespace != "" && fact.GetNamespace() != namespace {
				continue
			}
			if workload := WorkloadOf(fact); workload.Template != nil && !Controlled(workload.Meta) {
				workloads = append(workloads, workload)
			}
		}
	}
	return workloads
}

// Controlled reports whether a built-in workload controls the object.
func Controlled(meta *metav1.ObjectMeta) bool {
	owner := metav1.GetControllerOfNoCopy(meta)
	if owner == nil {
		return false
	}
	_, builtIn := WorkloadSource(owner.Kind)
	return builtIn
}

// Owners is a pod's controllers, from the one that made it to the one that people edit.
type Owners []*Workload

// OwnersOf follows a pod's controllers up to the last built-in one.
func (c *Cluster) OwnersOf(pod *corev1.Pod) Owners {
	var owners Owners
	// The bound ends a cycle of references, which files can hold.
	for meta := &pod.ObjectMeta; meta != nil && len(owners) < 4; {
		controller := metav1.GetControllerOfNoCopy(meta)
		if controller == nil || len(owners) > 0 && owners.Top().Ref.Kind != KindReplicaSet && !Controlled(meta) {
			break
		}
		owners = append(owners, c.owner(controller.Kind, pod.Namespace, controller.Name))
		meta = owners.Top().Meta
	}
	// A Deployment names its ReplicaSets after the hash that it puts on their pods.
	if len(owners) == 1 && owners[0].Meta == nil && owners[0].Ref.Kind == KindReplicaSet {
		hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		if name, hashed := strings.CutSuffix(owners[0].Ref.Name, "-"+hash); hashed {
			owners = append(owners, c.owner(KindDeployment, pod.Namespace, name))
		}
	}
	return owners
}

func (c *Cluster) owner(kind, namespace, name string) *Workload {
	ref := v1.ObjectReference{Kind: kind, Namespace: namespace, Name: name}
	if workload, presence := c.Workload(ref); presence == Found {
		return workload
	}
	return &Workload{Ref: ref, TemplatePath: "spec.template"}
}

// Top is the owner that people edit, or nil for a bare pod.
func (o Owners) Top() *Workload {
	if len(o) == 0 {
		return nil
	}
	return o[len(o)-1]
}

// Ref names the top owner, or is nil for a bare pod.
func (o Owners) Ref() *v1.ObjectReference {
	if len(o) == 0 {
		return nil
	}
	return &o.Top().Ref
}

// Include reports whether ref is among the owners.
func (o Owners) Include(ref v1.ObjectReference) bool {
	return slices.ContainsFunc(o, func(w *Workload) bool { return w.Ref == ref })
}

// OwnerRef names the pod's top owner, or the pod itself.
func (c *Cluster) OwnerRef(pod *corev1.Pod) v1.ObjectReference {
	if owner := c.OwnersOf(pod).Ref(); owner != nil {
		return *owner
	}
	return Ref(KindPod, pod)
}

// OwnerSources is the sources that OwnersOf needs for these pods.
func OwnerSources(pods []*corev1.Pod) []Source {
	var sources []Source
	for _, pod := range pods {
		controller := metav1.GetControllerOfNoCopy(pod)
		if controller == nil {
			continue
		}
		if source, builtIn := WorkloadSource(controller.Kind); builtIn && !slices.Contains(sources, source) {
			sources = append(sources, WithOwners(source)...)
		}
	}
	return sources
}

// WithOwners is a workload source, and that of the workloads that control its kind.
func WithOwners(source Source) []Source {
	switch source {
	case ReplicaSets:
		return []Source{source, Deployments}
	case Jobs:
		return []Source{source, CronJobs}
	}
	return []Source{source}
}

// Selects reports whether a label selector matches. One that is nil or invalid matches nothing.
func Selects(selector *metav1.LabelSelector, objectLabels map[string]string) bool {
	return Selector(selector).Matches(labels.Set(objectLabels))
}

// Selector compiles a label selector for use on many objects.
func Selector(selector *metav1.LabelSelector) labels.Selector {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}
