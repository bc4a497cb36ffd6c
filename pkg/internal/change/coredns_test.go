package change

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestDNSIsNotDoneWhileItRolls(t *testing.T) {
	for name, test := range map[string]struct {
		status appsv1.DeploymentStatus
		done   bool
	}{
		"at rest":               {appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 2, ReadyReplicas: 2}, true},
		"a change not yet seen": {appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 2, UpdatedReplicas: 2, ReadyReplicas: 2}, false},
		"only old pods":         {appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 2, ReadyReplicas: 2}, false},
	} {
		dns := &DNS{Deployment: &appsv1.Deployment{Status: test.status}, Wanted: 2, OnFargate: 2, Pods: make([]*corev1.Pod, 2)}
		dns.Deployment.Generation = 2
		if dns.Done() != test.done || (dns.Settled(false) != "") != test.done {
			t.Errorf("%s: done is %t", name, dns.Done())
		}
	}
}
