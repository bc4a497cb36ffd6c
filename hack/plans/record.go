package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
)

func (w *workspace) recordAll(out string) {
	for _, s := range creations {
		w.record(out, s)
	}
	w.startCluster()
	w.recordSnapshot(out)
	for _, s := range changes {
		w.record(out, s)
	}

	// Only a plan from this state has the secret among its values before the change.
	w.apply(secretEverywhere)
	w.record(out, scenario{name: "sensitive-removed", vars: vars("trusted_service=ec2.amazonaws.com")})

	// The files that are easy to mistake for a plan's JSON.
	w.write(out, "mistakes/tfplan", w.read(planFile))
	w.write(out, "mistakes/terraform.tfstate", w.read(stateFile))
	w.write(out, "mistakes/state.json", w.succeed("tofu", "show", "-json"))
	w.write(out, "mistakes/events.json", w.succeed("tofu", "plan", "-json"))
}

func (w *workspace) record(out string, s scenario) { w.write(out, s.name+".json", w.plan(s)) }

// recordSnapshot saves the healthy cluster, for the tests of a plan with --from.
func (w *workspace) recordSnapshot(out string) {
	dir, err := filepath.Abs(filepath.Join(out, "cluster"))
	must(w.t, err)
	must(w.t, os.RemoveAll(dir))
	w.succeed("kubectl-fargate", "snapshot", "-A", "--output-directory", dir)
}

// write compresses what OpenTofu wrote, and changes none of it.
func (w *workspace) write(out, name string, data []byte) {
	var packed bytes.Buffer
	packer, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	must(w.t, err)
	_, err = packer.Write(data)
	must(w.t, err)
	must(w.t, packer.Close())
	file := filepath.Join(out, name+".gz")
	must(w.t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(w.t, os.WriteFile(file, packed.Bytes(), 0o644))
	w.t.Logf("wrote %s", file)
}
