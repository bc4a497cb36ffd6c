package kube

import (
	"context"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// Notify signals whenever a source's objects change, until the context ends. A watch
// that drops is opened again, and signals too, since it may have missed something.
func (c *Client) Notify(ctx context.Context, source snapshot.Source, scope snapshot.Scope, changed chan<- struct{}) {
	signal := func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	for ctx.Err() == nil {
		request := selected(c.request(http.MethodGet, source.Resource(), scope.Namespace, ""), source, scope)
		stream, err := request.Param("watch", "true").Watch(ctx)
		if apierrors.IsForbidden(err) {
			return // The caller also looks again at intervals.
		}
		if err == nil {
			for event := range stream.ResultChan() {
				if event.Type == watch.Error {
					break
				}
				signal()
			}
			stream.Stop()
		}
		signal()
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}
