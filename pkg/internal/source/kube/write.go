package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/action"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// FieldManager owns the fields that this plugin writes.
const FieldManager = "kubectl-fargate"

func managed(request *rest.Request, dryRun bool) *rest.Request {
	if dryRun {
		request = request.Param("dryRun", metav1.DryRunAll)
	}
	return request.Param("fieldManager", FieldManager)
}

// resourceOf finds a kind among those that the plugin reads.
func resourceOf(kind string) (*snapshot.Resource, error) {
	for _, source := range snapshot.AllSources() {
		if resource := source.Resource(); resource != nil && resource.Kind == kind {
			return resource, nil
		}
	}
	return nil, fmt.Errorf("cannot write objects of kind %s", kind)
}

// Patch changes one object.
func (c *Client) Patch(ctx context.Context, change action.Patch, dryRun bool) error {
	resource, err := resourceOf(change.Object.Kind)
	if err != nil {
		return err
	}
	patchType := types.StrategicMergePatchType
	if change.JSONMerge {
		patchType = types.MergePatchType
	}
	request := c.request(http.MethodPatch, resource, change.Object.Namespace, change.Object.Name).
		SetHeader("Content-Type", string(patchType)).
		Body([]byte(change.Change.String()))
	return Explain(c.send(ctx, managed(request, dryRun)).Error())
}

// Create makes an object, and fills it in with what admission made of it.
func (c *Client) Create(ctx context.Context, object action.Object, dryRun bool) error {
	// An API type has the name of its kind, which is also how runtime.Scheme registers it.
	resource, err := resourceOf(reflect.TypeOf(object).Elem().Name())
	if err != nil {
		return err
	}
	object.GetObjectKind().SetGroupVersionKind(resource.GroupVersionKind)
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	request := c.request(http.MethodPost, resource, object.GetNamespace(), "").
		SetHeader("Content-Type", runtime.ContentTypeJSON).
		Body(body)
	return Explain(c.send(ctx, managed(request, dryRun)).Into(object))
}

func deleteOptions(uid types.UID, ifVersion string, dryRun bool) *metav1.DeleteOptions {
	options := &metav1.DeleteOptions{
		TypeMeta:      metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		Preconditions: &metav1.Preconditions{UID: &uid},
	}
	if ifVersion != "" {
		options.Preconditions.ResourceVersion = &ifVersion
	}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return options
}

// DeletePod deletes the pod with that UID. If ifVersion is set, it fails if the pod has changed since.
func (c *Client) DeletePod(ctx context.Context, pod action.DeletePod, ifVersion string, dryRun bool) error {
	body, err := json.Marshal(deleteOptions(pod.UID, ifVersion, dryRun))
	if err != nil {
		return err
	}
	request := c.request(http.MethodDelete, snapshot.Pods.Resource(), pod.Namespace, pod.Name).
		SetHeader("Content-Type", runtime.ContentTypeJSON).
		Body(body)
	return Explain(c.send(ctx, managed(request, dryRun)).Error())
}

// Evict is DeletePod through the Eviction API. A PodDisruptionBudget refuses it with 429 Too Many Requests.
func (c *Client) Evict(ctx context.Context, pod action.Evict, ifVersion string, dryRun bool) error {
	body, err := json.Marshal(policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: deleteOptions(pod.UID, ifVersion, dryRun),
	})
	if err != nil {
		return err
	}
	// client-go would try again after 10 seconds, when the eviction may no longer be safe.
	request := c.request(http.MethodPost, snapshot.Pods.Resource(), pod.Namespace, pod.Name).
		SubResource("eviction").
		MaxRetries(0).
		SetHeader("Content-Type", runtime.ContentTypeJSON).
		Body(body)
	return Explain(c.send(ctx, managed(request, dryRun)).Error())
}
