package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/action"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// These annotations name the tool that manages an object. Snapshots keep them.
const (
	HelmReleaseAnnotation  = "meta.helm.sh/release-name"
	ArgoTrackingAnnotation = "argocd.argoproj.io/tracking-id"
)

// managerOf names what would undo a change to the object at its next sync, or is empty.
func managerOf(object metav1.Object) string {
	switch release := object.GetAnnotations()[HelmReleaseAnnotation]; {
	case ReconcilerOf(object) != "":
		return ReconcilerOf(object)
	case release != "":
		return "Helm release " + release
	case object.GetLabels()["app.kubernetes.io/managed-by"] == "Helm":
		return "Helm"
	}
	return ""
}

// ReconcilerOf names what may undo a change to the object at any moment, which Helm does not, or is empty.
func ReconcilerOf(object metav1.Object) string {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	argoApplication, _, _ := strings.Cut(annotations[ArgoTrackingAnnotation], ":")
	for _, manager := range []struct{ kind, name string }{
		{"Argo CD application", cmp.Or(argoApplication, labels["argocd.argoproj.io/instance"])},
		{"Flux HelmRelease", labels["helm.toolkit.fluxcd.io/name"]},
		{"Flux Kustomization", labels["kustomize.toolkit.fluxcd.io/name"]},
	} {
		if manager.name != "" {
			return manager.kind + " " + manager.name
		}
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil {
		if _, builtIn := snapshot.WorkloadSource(owner.Kind); !builtIn {
			return "The operator of " + owner.Kind + " " + owner.Name
		}
	}
	return ""
}

// managerNotes warns of each object that a fix changes, and that some tool would change back.
func (e *Engine) managerNotes(fix action.Fix) []string {
	var notes []string
	for _, step := range fix.Actions {
		change, changesObject := step.(action.ObjectChange)
		if !changesObject || change.Target().Kind == snapshot.KindPod {
			continue
		}
		if metas := e.metasAt(change.Target()); len(metas) > 0 && managerOf(metas[0]) != "" {
			notes = rules.AppendNew(notes, fmt.Sprintf("%s manages %s and may undo this, so make the same change there.",
				managerOf(metas[0]), snapshot.Title(change.Target())))
		}
	}
	return notes
}
