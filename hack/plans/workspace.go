package main

import (
	"embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/kubectl-fargate/kubectl-fargate/hack/internal/pinned"
	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
)

//go:embed config edits unrelated
var sources embed.FS

const (
	planFile  = "tfplan"
	stateFile = "terraform.tfstate"
)

// workspace is a copy of a configuration, with its state.
type workspace struct {
	t   lab.TB
	lab *lab.Lab
	dir string
}

// newWorkspace runs OpenTofu in the lab's environment, which has made-up
// credentials, an endpoint on loopback, and no instance metadata service.
func newWorkspace(t lab.TB, l *lab.Lab, tofu pinned.Tofu, config string) *workspace {
	searchPath := filepath.Dir(os.Getenv(lab.BinaryVariable)) + string(os.PathListSeparator) +
		tofu.Bin + string(os.PathListSeparator) + pinned.SearchPath()
	w := &workspace{t: t, dir: t.TempDir(), lab: l.With(
		"PATH="+searchPath,
		"TF_CLI_ARGS_init=-plugin-dir="+tofu.Plugins,
		"TF_INPUT=false",
	)}
	files, err := fs.Sub(sources, config)
	must(t, err)
	must(t, os.CopyFS(w.dir, files))
	w.succeed("tofu", "init")
	return w
}

func (w *workspace) run(name string, args ...string) lab.Result {
	cmd := w.lab.Command(name, args...)
	cmd.Dir = w.dir
	return w.lab.Output(cmd)
}

func (w *workspace) succeed(name string, args ...string) []byte {
	result := w.run(name, args...)
	if result.Code != 0 {
		w.t.Fatalf("%s %v: %v", name, args, result)
	}
	return []byte(result.Stdout)
}

func varFlags(vars []string) []string {
	var flags []string
	for _, pair := range vars {
		flags = append(flags, "-var="+pair)
	}
	return flags
}

// plan leaves the scenario's plan in planFile, and returns its JSON.
func (w *workspace) plan(s scenario) []byte {
	if s.edit != "" {
		edit := path.Join("edits", s.edit)
		files, err := sources.ReadDir(edit)
		must(w.t, err)
		for _, file := range files {
			w.copyFrom(edit, file.Name())
			defer w.copyFrom("config", file.Name())
		}
	}
	w.succeed("tofu", append([]string{"plan", "-out=" + planFile}, varFlags(s.vars)...)...)
	return w.succeed("tofu", "show", "-json", planFile)
}

func (w *workspace) copyFrom(folder, name string) {
	data, err := sources.ReadFile(path.Join(folder, name))
	must(w.t, err)
	must(w.t, os.WriteFile(filepath.Join(w.dir, name), data, 0o600))
}

func (w *workspace) apply(vars ...string) {
	w.succeed("tofu", append([]string{"apply", "-auto-approve"}, varFlags(vars)...)...)
}

func (w *workspace) read(name string) []byte {
	data, err := os.ReadFile(filepath.Join(w.dir, name))
	must(w.t, err)
	return data
}
