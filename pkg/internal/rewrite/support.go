package rewrite

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// RoleSources are the sources that Support reads to find the DaemonSet's permissions.
var RoleSources = []snapshot.Source{snapshot.ClusterRoles, snapshot.ClusterRoleBindings}

// metadataResources lists the resources that agents read to label their data. The application uses the same service
// account as the sidecar, so no other permission of the DaemonSet is copied.
var metadataResources = map[string][]string{
	"":      {"pods", "services", "endpoints"},
	"apps":  {"deployments", "replicasets", "statefulsets"},
	"batch": {"cronjobs", "jobs"},
}

func (s *Sidecar) readRules() []rbacv1.PolicyRule {
	var granted []rbacv1.PolicyRule
	account := fargate.ServiceAccount(&s.set.Spec.Template.Spec)
	for _, binding := range s.snap.ClusterRoleBindings.All() {
		role, presence := s.snap.ClusterRoles.Named(binding.RoleRef.Name)
		if presence == snapshot.Found && slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
			return subject.Kind == rbacv1.ServiceAccountKind && subject.Name == account && subject.Namespace == s.set.Namespace
		}) {
			granted = append(granted, role.Rules...)
		}
	}
	var kept []rbacv1.PolicyRule
	for _, group := range slices.Sorted(maps.Keys(metadataResources)) {
		resources := slices.DeleteFunc(slices.Clone(metadataResources[group]), func(resource string) bool {
			return !canList(granted, group, resource)
		})
		// The Fluent Bit sidecar has no filter that calls the API server.
		if len(resources) > 0 && s.Shared == nil {
			kept = append(
				kept,
				rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: []string{"get", "list", "watch"}},
			)
		}
	}
	return kept
}

// canList reports whether the rules allow listing every object of the resource.
func canList(rules []rbacv1.PolicyRule, group, resource string) bool {
	list := rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: []string{"list"}}
	covered, _ := validation.Covers(rules, []rbacv1.PolicyRule{list})
	return covered
}

// SupportSelector selects the objects of Support and NodesProxy in a file that also contains a patch.
const SupportSelector = "app.kubernetes.io/managed-by=kubectl-fargate"

func supportMeta(namespace, name string) metav1.ObjectMeta {
	key, value, _ := strings.Cut(SupportSelector, "=")
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{key: value}}
}

func rbacType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
}

// Support returns the ConfigMaps and RBAC objects that the sidecar needs in a namespace. If account is empty,
// every service account in the namespace gets the permissions.
func (s *Sidecar) Support(namespace, account string) []runtime.Object {
	var objects []runtime.Object
	for _, config := range s.Configs {
		config = config.DeepCopy()
		config.TypeMeta = metav1.TypeMeta{APIVersion: corev1.SchemeGroupVersion.String(), Kind: "ConfigMap"}
		config.ObjectMeta = supportMeta(namespace, config.Name)
		objects = append(objects, config)
	}
	rules := s.readRules()
	if len(rules) == 0 || namespace == "" {
		return objects
	}
	subject := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: account}
	if account == "" {
		subject = rbacv1.Subject{
			Kind:     rbacv1.GroupKind,
			APIGroup: rbacv1.GroupName,
			Name:     "system:serviceaccounts:" + namespace,
		}
	}
	role := supportMeta(namespace, s.own(""))
	return append(objects, &rbacv1.Role{TypeMeta: rbacType("Role"), ObjectMeta: role, Rules: rules}, &rbacv1.RoleBinding{
		TypeMeta:   rbacType("RoleBinding"),
		ObjectMeta: supportMeta(namespace, s.own(account)),
		RoleRef: rbacv1.RoleRef{
			APIGroup: rbacv1.GroupName,
			Kind:     "Role",
			Name:     role.Name,
		},
		Subjects: []rbacv1.Subject{subject},
	})
}

// NodesProxy lets the accounts, each "namespace/name", read kubelets through the API server.
func (s *Sidecar) NodesProxy(accounts []string) []runtime.Object {
	role := &rbacv1.ClusterRole{
		TypeMeta:   rbacType("ClusterRole"),
		ObjectMeta: supportMeta("", s.own("nodes-proxy")),
		Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{""}, Verbs: []string{"get"},
			Resources: []string{"nodes/healthz", "nodes/metrics", "nodes/pods", "nodes/proxy", "nodes/spec", "nodes/stats"},
		}},
	}
	objects := []runtime.Object{role}
	for _, account := range accounts {
		namespace, name, _ := strings.Cut(account, "/")
		objects = append(objects, &rbacv1.ClusterRoleBinding{
			TypeMeta: rbacType("ClusterRoleBinding"), ObjectMeta: supportMeta("", role.Name+":"+namespace+":"+name),
			RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}},
		})
	}
	return objects
}
