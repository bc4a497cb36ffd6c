package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Request is a request to Kubernetes, in the terms of RBAC. Resource is empty
// for discovery and other paths that name none.
type Request struct {
	Verb, Group, Resource, Subresource string
	Namespace, Name                    string
	DryRun                             bool

	Path   string
	Query  url.Values
	Header http.Header
	Body   []byte
}

// Resource matches requests for any of the resources, named in the plural.
func Resource(names ...string) func(Request) bool {
	return func(r Request) bool { return slices.Contains(names, r.Resource) }
}

// IsWrite is false for dry runs and for reviews of access, which store nothing.
func (r Request) IsWrite() bool {
	reads := []string{"get", "list", "watch"}
	return !slices.Contains(reads, r.Verb) && !r.DryRun && !strings.HasSuffix(r.Resource, "reviews")
}

func (r Request) String() string {
	return strings.TrimSuffix(r.Verb+" "+r.Path+"?"+r.Query.Encode(), "?")
}

func parseRequest(r *http.Request, body []byte) Request {
	req := Request{
		Verb:   strings.ToLower(r.Method),
		Path:   r.URL.Path,
		Query:  r.URL.Query(),
		Header: r.Header.Clone(),
		Body:   body,
	}
	parts := strings.Split(strings.Trim(req.Path, "/"), "/")
	switch {
	case len(parts) > 2 && parts[0] == "api":
		parts = parts[2:]
	case len(parts) > 3 && parts[0] == "apis":
		req.Group, parts = parts[1], parts[3:]
	default:
		return req
	}
	if len(parts) > 2 && parts[0] == "namespaces" && parts[2] != "status" && parts[2] != "finalize" {
		req.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	req.Resource, req.Name, req.Subresource = parts[0], parts[1], parts[2]
	req.DryRun = req.Query.Has("dryRun")

	switch r.Method {
	case http.MethodPost:
		req.Verb = "create"
		if req.Subresource == "eviction" && isDryRunEviction(body) {
			req.DryRun = true
		}
	case http.MethodPut:
		req.Verb = "update"
	case http.MethodDelete:
		if req.Name == "" {
			req.Verb = "deletecollection"
		}
		var options metav1.DeleteOptions
		if _, _, err := scheme.Codecs.UniversalDeserializer().
			Decode(body, nil, &options); err == nil &&
			len(options.DryRun) > 0 {
			req.DryRun = true
		}
	case http.MethodGet:
		if watch := req.Query.Get("watch"); watch == "true" || watch == "1" {
			req.Verb = "watch"
		} else if req.Name == "" {
			req.Verb = "list"
		}
	}
	return req
}

// isDryRunEviction looks where client-go puts the option, which is not the query.
func isDryRunEviction(body []byte) bool {
	var eviction policyv1.Eviction
	_, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, &eviction)
	return err == nil && eviction.DeleteOptions != nil && len(eviction.DeleteOptions.DryRun) > 0
}

func (r Request) fail(w http.ResponseWriter, f failure) {
	switch f {
	case denied:
		scope := "at the cluster scope"
		if r.Namespace != "" {
			scope = fmt.Sprintf("in the namespace %q", r.Namespace)
		}
		replyStatus(w, apierrors.NewForbidden(
			schema.GroupResource{Group: r.Group, Resource: r.Resource},
			r.Name,
			fmt.Errorf(
				"User %q cannot %s resource %q in API group %q %s",
				adminUser,
				r.Verb,
				r.Resource,
				r.Group,
				scope,
			),
		)) //nolint:staticcheck // the server's words
	case throttled:
		w.Header().Set("Retry-After", "1")
		replyStatus(w, apierrors.NewTooManyRequests("Too many requests, please try again later.", 1))
	case broken:
		replyStatus(w, apierrors.NewInternalError(errors.New("etcdserver: request timed out")))
	case expired:
		replyStatus(w, apierrors.NewUnauthorized("Unauthorized"))
	}
}

func replyStatus(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	replyJSON(w, int(status.Code), status)
}

func replyJSON(w http.ResponseWriter, status int, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	reply(w, status, "application/json", body)
}
