package dist

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

var listedByKrew = regexp.MustCompile(`(?m)^(\S+/)?fargate(\s|$)`)

// Install installs the plugin with krew from an archive written to dir, or into
// GOBIN where there is no krew. It says where the plugin went.
func (p Project) Install(ctx context.Context, dir string) (string, error) {
	krew, err := exec.LookPath("kubectl-krew")
	if err != nil {
		return p.installInGOBIN(ctx)
	}
	install, err := p.BuildForKrew(ctx, dir)
	if err != nil {
		return "", err
	}
	// Krew skips a plugin that it has, whatever the version. It cannot list
	// before its first update, and then the installation speaks for itself.
	if list, err := output(exec.CommandContext(ctx, krew, "list")); err == nil && listedByKrew.MatchString(list) {
		if _, err := output(exec.CommandContext(ctx, krew, "uninstall", "fargate")); err != nil {
			return "", err
		}
	}
	_, err = output(exec.CommandContext(ctx, krew, install...))
	return "with krew", err
}

func (p Project) installInGOBIN(ctx context.Context) (string, error) {
	out, err := output(exec.CommandContext(ctx, "go", "env", "GOPATH", "GOBIN"))
	if err != nil {
		return "", err
	}
	gopath, gobin, _ := strings.Cut(out, "\n")
	first, _, _ := strings.Cut(gopath, string(filepath.ListSeparator))
	path := filepath.Join(cmp.Or(gobin, filepath.Join(first, "bin")), Host.Binary())
	return "as " + path, p.Compile(ctx, Host, path)
}
