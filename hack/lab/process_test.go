package lab

import (
	"context"
	"strings"
	"testing"
)

func TestChildDiesWhenItsTetherCloses(t *testing.T) {
	child, err := startProcess(nil, "sleep", "600")
	if err != nil {
		t.Fatal(err)
	}
	child.stop()
	if output := child.output.String(); !strings.Contains(output, "killed") {
		t.Errorf("got %q", output)
	}
}

func TestEarlyExitIsReportedWithTheOutput(t *testing.T) {
	child, err := startProcess(nil, "sh", "-c", "echo bad flag; exit 2")
	if err != nil {
		t.Fatal(err)
	}
	err = child.await(t.Context(), func(context.Context) error { return context.DeadlineExceeded })
	if err == nil || !strings.Contains(err.Error(), "bad flag") {
		t.Errorf("got %v", err)
	}
}
