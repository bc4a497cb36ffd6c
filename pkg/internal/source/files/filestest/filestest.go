// Package filestest makes snapshots for tests: a healthy cluster, and what a test changes in it.
package filestest

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/source/files"
)

//go:embed healthy.yaml
var healthy string

// Text is the healthy cluster with further documents, as --from reads it.
func Text(changes ...string) string {
	return strings.Join(append([]string{healthy}, changes...), "\n---\n")
}

// Cluster is Text, loaded.
func Cluster(t testing.TB, changes ...string) *snapshot.Snapshot {
	t.Helper()
	snap, err := files.Load([]string{"-"}, strings.NewReader(Text(changes...)))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, strings.Join(changes, "\n---\n"))
	}
	return snap
}
