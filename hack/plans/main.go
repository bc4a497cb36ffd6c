// Command plans makes the Terraform plans that the tests of `check` read. OpenTofu
// plans the configuration in this folder against the lab's AWS, on loopback.
//
// With -verify it writes nothing. It applies faulty plans to the lab, and requires that
// `doctor` then finds what `check` predicted. It also runs the recipe in docs/terraform.md.
package main

import (
	"flag"
	"os"
	"path/filepath"

	"github.com/kubectl-fargate/kubectl-fargate/hack/internal/pinned"
	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
)

func main() {
	binary := flag.String("binary", "bin/kubectl-fargate", "the plugin")
	out := flag.String("out", "pkg/cmd/testdata/plans", "the `folder` to write the plans to")
	verify := flag.Bool("verify", false, "write nothing: apply faulty plans, and compare check with doctor")
	flag.Parse()

	lab.Main(func(t lab.TB) {
		plugin, err := filepath.Abs(*binary)
		must(t, err)
		must(t, os.Setenv(lab.BinaryVariable, plugin))
		_, err = pinned.Install(t.Context(), os.Stderr)
		must(t, err)
		tofu, err := pinned.InstallTofu(t.Context(), os.Stderr)
		must(t, err)

		l := lab.Start(t)
		letTofuCreateCluster(t, l)
		w := newWorkspace(t, l, tofu, "config")
		if *verify {
			w.startCluster()
			w.verifyRecipe()
			w.verifyFaults()
			return
		}
		must(t, os.MkdirAll(*out, 0o755))
		newWorkspace(t, l, tofu, "unrelated").record(*out, scenario{name: "unrelated"})
		w.recordAll(*out)
	})
}

func must(t lab.TB, err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}
