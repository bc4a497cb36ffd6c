package files

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

func TestOutputOfHooksAndProbesIsRedacted(t *testing.T) {
	hook := corev1.ContainerStateWaiting{Reason: "PostStartHookError", Message: "hunter2"}
	probe := corev1.Event{Type: corev1.EventTypeWarning, Reason: "Unhealthy", Message: "check hunter2 timed out"}
	redactor := newRedactor(&snapshot.Snapshot{})
	redactor.walk(reflect.ValueOf(&hook))
	redactor.walk(reflect.ValueOf(&probe))
	if hook.Message != redacted || probe.Message != redacted+" timed out" {
		t.Errorf("got %q and %q", hook.Message, probe.Message)
	}
}

func TestFlagsKeepOnlyWhatRulesRead(t *testing.T) {
	container := corev1.Container{
		Command: []string{"sh", "run --aws-vpc-id hunter2 --key hunter2", "--provider"},
		Args:    []string{"aws-hunter2", "--provider=hunter2", "--default-target-type=ip", "--aws-region="},
	}
	newRedactor(&snapshot.Snapshot{}).container(&container)
	want := corev1.Container{
		Command: []string{redacted, "--aws-vpc-id " + redacted, "--provider"},
		Args:    []string{"aws", "--provider=" + redacted, "--default-target-type=ip", "--aws-region="},
	}
	if !reflect.DeepEqual(container, want) {
		t.Errorf("got %q %q", container.Command, container.Args)
	}
}

func TestProfilesKeepOnlyTheTagsOfSetProfile(t *testing.T) {
	profile := snapshot.Profile{Tags: map[string]string{"token": "hunter2", snapshot.RenamesTag: "apps/1"}}
	newRedactor(&snapshot.Snapshot{}).walk(reflect.ValueOf(&profile))
	if want := map[string]string{snapshot.RenamesTag: "apps/1"}; !reflect.DeepEqual(profile.Tags, want) {
		t.Errorf("got %q, want %q", profile.Tags, want)
	}
}
