// Package dist builds the plugin's release archives and its krew manifest.
package dist

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

// Platform is a target of the Go compiler.
type Platform struct{ OS, Arch string }

// Platforms are those of a release.
var Platforms = []Platform{
	{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}, {"windows", "amd64"},
}

// Host is the platform that this program runs on.
var Host = Platform{runtime.GOOS, runtime.GOARCH}

// ParsePlatforms reads os/arch pairs between commas or spaces. None means all.
func ParsePlatforms(list string) ([]Platform, error) {
	var platforms []Platform
	for name := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		i := slices.IndexFunc(Platforms, func(p Platform) bool { return p.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("platform %q is not one of %v", name, Platforms)
		}
		if !slices.Contains(platforms, Platforms[i]) {
			platforms = append(platforms, Platforms[i])
		}
	}
	if platforms == nil {
		return Platforms, nil
	}
	return platforms, nil
}

func (p Platform) String() string { return p.OS + "/" + p.Arch }

// Binary is the name of the executable.
func (p Platform) Binary() string {
	if p.OS == "windows" {
		return "kubectl-fargate.exe"
	}
	return "kubectl-fargate"
}

// Project is the source tree, at a version.
type Project struct {
	Module, Dir, Version string
	// Home is where releases are hosted: the module's path as a URL.
	Home string
}

var semver = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

// Load finds the module that holds the working directory.
func Load(ctx context.Context, version string) (Project, error) {
	if !semver.MatchString(version) {
		return Project{}, fmt.Errorf("version %q is not of the form v1.2.3, which krew requires", version)
	}
	out, err := output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Path}} {{.Dir}}"))
	module, dir, _ := strings.Cut(out, " ")
	return Project{Module: module, Dir: dir, Version: version, Home: "https://" + module}, err
}

// Compile writes the executable to an absolute path. The flags make it
// reproducible, and are those of the tests, so that both share a build cache.
func (p Project) Compile(ctx context.Context, platform Platform, path string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags", fmt.Sprintf("-s -w -X %s/pkg/internal/about.version=%s", p.Module, p.Version),
		"-o", path, "./cmd/kubectl-fargate")
	cmd.Dir = p.Dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Arch)
	_, err := output(cmd)
	return err
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
