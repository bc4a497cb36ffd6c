package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/manifest"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/source/files"
)

// inputFlags name manifests.
type inputFlags struct {
	names     []string
	recursive bool
	kustomize string
}

func (f *inputFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.names, "filename", "f", nil, "A manifest, a folder of them, or - for stdin. Repeatable.")
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "Read the subfolders of a folder too.")
	cmd.Flags().StringVarP(&f.kustomize, "kustomize", "k", "", "A kustomization folder to build.")
	completeFlag(cmd, "filename", fileNames)
	completeFlag(cmd, "kustomize", fileNames)
}

func (f *inputFlags) given() bool { return len(f.names) > 0 || f.kustomize != "" }

// read gives the files that could be read, beside the errors of those that could not.
func (f *inputFlags) read(a *app) ([]*manifest.File, error) {
	read, err := files.Read(f.names, f.recursive, a.In)
	if f.kustomize == "" {
		return read, err
	}
	built, failed := files.Kustomize(f.kustomize)
	if failed != nil {
		return read, errors.Join(err, failed)
	}
	return append(read, built), errors.Join(append(built.Errors(), err)...)
}

// offline is a cluster of which nothing is known, for manifests to be added to.
func (a *app) offline() *cluster {
	c := &cluster{Snapshot: &snapshot.Snapshot{}, app: a, namespace: *a.config.Namespace}
	c.override()
	return c
}

// collect adds manifests to the cluster. -n is the namespace of those that have none.
func (c *cluster) collect(read []*manifest.File) *manifest.Bundle {
	return manifest.Collect(c.Snapshot, read, cmp.Or(c.namespace, metav1.NamespaceDefault))
}
