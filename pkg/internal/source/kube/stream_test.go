package kube

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

func encodePods(t *testing.T, next string, names ...string) []byte {
	t.Helper()
	list := &corev1.PodList{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, ListMeta: metav1.ListMeta{Continue: next},
	}
	for _, name := range names {
		list.Items = append(list.Items, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	var encoded bytes.Buffer
	if err := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(list, &encoded); err != nil {
		t.Fatal(err)
	}
	return encoded.Bytes()
}

func listPods(
	t *testing.T,
	acceptsStale bool,
	scope snapshot.Scope,
	serve http.HandlerFunc,
) *snapshot.Set[*corev1.Pod] {
	t.Helper()
	server := httptest.NewServer(serve)
	defer server.Close()
	client, err := New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	client.AcceptsStale = acceptsStale
	var pods snapshot.Set[*corev1.Pod]
	_ = client.Read(t.Context(), &pods, snapshot.Pods, scope) // The set records a failure.
	return &pods
}

func TestOnlyAReadOfAllNamespacesMayBeStale(t *testing.T) {
	for _, c := range []struct {
		acceptsStale    bool
		namespace, want string
	}{{true, "", `["0" ""]`}, {true, "shop", `["" ""]`}, {false, "", `["" ""]`}} {
		var versions []string
		pods := listPods(
			t,
			c.acceptsStale,
			snapshot.Scope{Namespace: c.namespace},
			func(w http.ResponseWriter, r *http.Request) {
				versions = append(versions, r.URL.Query().Get("resourceVersion"))
				page := encodePods(t, "more", "a", "b")
				if r.URL.Query().Get("continue") == "more" {
					page = encodePods(t, "", "c")
				}
				_, _ = w.Write(page)
			},
		)
		if got := fmt.Sprintf("%q", versions); got != c.want || c.namespace == "" && len(pods.All()) != 3 {
			t.Errorf("%+v: asked for versions %s, and got %d pods", c, got, len(pods.All()))
		}
	}
}

func TestAListThatEndsBetweenTwoItemsIsNotKept(t *testing.T) {
	whole := encodePods(t, "", "a", "b")
	// The envelope ends with two empty fields of two bytes each.
	const trailer = 4
	cut := whole[:len(encodePods(t, "", "a"))-trailer]
	pods := listPods(t, true, snapshot.Scope{}, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(cut) })
	if pods.Read() || len(pods.All()) > 0 {
		t.Errorf("got %d pods, and %+v", len(pods.All()), pods.Reading)
	}
}
