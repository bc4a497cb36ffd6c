package kube

import (
	"context"
	"encoding/json"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/patch"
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

// Patch sends a JSON merge patch.
func (c *Client) Patch(ctx context.Context, source snapshot.Source, object snapshot.Fact, change patch.Object, dryRun bool) error {
	request := c.request(http.MethodPatch, source.Resource(), object.GetNamespace(), object.GetName()).
		SetHeader("Content-Type", string(types.MergePatchType)).Body([]byte(change.String()))
	return Explain(c.send(ctx, managed(request, dryRun)).Error())
}

// Create makes an object, and fills it in with what admission made of it.
func (c *Client) Create(ctx context.Context, source snapshot.Source, namespace string, object runtime.Object, dryRun bool) error {
	object.GetObjectKind().SetGroupVersionKind(source.Resource().GroupVersionKind)
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	request := c.request(http.MethodPost, source.Resource(), namespace, "").SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body)
	return Explain(c.send(ctx, managed(request, dryRun)).Into(object))
}

// DeletePod deletes exactly the pod that was read: not a namesake, and not one that has changed since.
func (c *Client) DeletePod(ctx context.Context, pod metav1.Object, dryRun bool) error {
	uid, version := pod.GetUID(), pod.GetResourceVersion()
	options := metav1.DeleteOptions{
		TypeMeta:      metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		Preconditions: &metav1.Preconditions{UID: &uid, ResourceVersion: &version},
	}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	body, err := json.Marshal(options)
	if err != nil {
		return err
	}
	request := c.request(http.MethodDelete, snapshot.Pods.Resource(), pod.GetNamespace(), pod.GetName()).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body)
	return Explain(c.send(ctx, managed(request, dryRun)).Error())
}
