package lab

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Result is how a program ended. Code is -1 if a signal ended it.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\nstdout:\n%s\nstderr:\n%s", r.Code, r.Stdout, r.Stderr)
}

// Command prepares a program to run in Env, looking it up on Env's PATH. It is
// killed when the test ends.
func (l *Lab) Command(name string, args ...string) *exec.Cmd {
	l.t.Helper()
	env := l.Env()
	path, err := lookPath(env, name)
	l.must(err)
	cmd := exec.CommandContext(l.t.Context(), path, args...)
	cmd.Env = env
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

func lookPath(env []string, name string) (string, error) {
	if strings.ContainsRune(name, filepath.Separator) {
		return name, nil
	}
	var dirs string
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, "PATH="); ok {
			dirs = value
		}
	}
	for _, dir := range filepath.SplitList(dirs) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH; `make test` provides it", name)
}

// Run runs a program as the user. An exit status other than 0 does not fail the test.
func (l *Lab) Run(name string, args ...string) Result {
	l.t.Helper()
	return l.Output(l.Command(name, args...))
}

// Shell runs a script in bash as the user, stopping at the first command that fails.
func (l *Lab) Shell(script string) Result {
	l.t.Helper()
	return l.Run("bash", "-e", "-o", "pipefail", "-c", script)
}

// Output is Run for a Command that the caller has adjusted.
func (l *Lab) Output(cmd *exec.Cmd) Result {
	l.t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		l.must(err)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// Kubectl runs kubectl as an administrator, bypassing the proxy, and returns its
// output. It must succeed.
func (l *Lab) Kubectl(args ...string) string {
	l.t.Helper()
	return l.kubectl("", args...)
}

// Apply applies YAML documents as an administrator.
func (l *Lab) Apply(manifests string) {
	l.t.Helper()
	l.kubectl(manifests, "apply", "-f", "-")
}

func (l *Lab) kubectl(stdin string, args ...string) string {
	l.t.Helper()
	// With one cache for all views, kubectl discovers the API once.
	admin := l.With("KUBECONFIG="+l.AdminKubeconfig, "KUBECACHEDIR="+l.plane.file("kubectl"), lazyGC)
	cmd := admin.Command("kubectl", args...)
	cmd.Stdin = strings.NewReader(stdin)
	result := l.Output(cmd)
	if result.Code != 0 {
		l.t.Fatalf("kubectl %s: %v", strings.Join(args, " "), result)
	}
	return result.Stdout
}
