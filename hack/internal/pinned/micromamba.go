package pinned

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

const micromambaRelease = "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0"

var condaPlatforms = map[string]string{
	"linux/amd64":  "linux-64",
	"linux/arm64":  "linux-aarch64",
	"darwin/amd64": "osx-64",
	"darwin/arm64": "osx-arm64",
}

// findConda returns a conda client from PATH, or downloads micromamba from
// release into dir.
func findConda(ctx context.Context, release, dir string) (string, error) {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	host := runtime.GOOS + "/" + runtime.GOARCH
	platform, ok := condaPlatforms[host]
	if !ok {
		return "", fmt.Errorf("no micromamba for %s; put mamba or conda on PATH", host)
	}
	url := release + "/micromamba-" + platform
	published, err := download(ctx, url+".sha256")
	if err != nil {
		return "", err
	}
	program, err := download(ctx, url)
	if err != nil {
		return "", err
	}
	want, _, _ := strings.Cut(strings.TrimSpace(string(published)), " ")
	if got := fmt.Sprintf("%x", sha256.Sum256(program)); !strings.EqualFold(got, want) {
		return "", fmt.Errorf("%s has checksum %s, but its release says %q", url, got, want)
	}
	path := filepath.Join(dir, "micromamba")
	return path, os.WriteFile(path, program, 0o755)
}

func download(ctx context.Context, url string) (body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, resp.Body.Close()) }()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("download %s: %s", url, resp.Status)
	}
	return io.ReadAll(resp.Body)
}
