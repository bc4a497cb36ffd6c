package pinned

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestMicromambaIsKeptOnlyIfItsChecksumMatches(t *testing.T) {
	const program = "#!/bin/sh\n"
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(program)))
	for name, tc := range map[string]struct{ published, wantErr string }{
		"bare digest":      {published: digest + "\n"},
		"sha256sum format": {published: digest + "  micromamba\n"},
		"another digest":   {published: strings.Repeat("0", 64), wantErr: "checksum"},
		"no digest":        {wantErr: "404"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("PATH", t.TempDir())
			release := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body := program
				if strings.HasSuffix(r.URL.Path, ".sha256") {
					body = tc.published
				}
				if body == "" {
					w.WriteHeader(http.StatusNotFound)
				}
				_, _ = w.Write([]byte(body))
			}))
			defer release.Close()

			dir := t.TempDir()
			_, err := findConda(t.Context(), release.URL, dir)
			if (err != nil) != (tc.wantErr != "") || err != nil && !strings.Contains(err.Error(), tc.wantErr) {
				t.Fatalf("got error %v, want %q", err, tc.wantErr)
			}
			if kept := exists(filepath.Join(dir, "micromamba")); kept != (err == nil) {
				t.Errorf("kept = %v after error %v", kept, err)
			}
		})
	}
}

func TestCondaOnPathIsPreferred(t *testing.T) {
	want := filepath.Join(t.TempDir(), "conda")
	if err := os.WriteFile(want, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(want))
	if got, err := findConda(t.Context(), "", t.TempDir()); got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestInterruptedInstallIsRedoneOnce(t *testing.T) {
	bin := filepath.Join(t.TempDir(), "key", "bin")
	err := buildOnce(bin, func(staging string) error {
		return errors.Join(os.WriteFile(filepath.Join(staging, "half"), nil, 0o644), errors.New("interrupted"))
	})
	if err == nil || exists(bin) {
		t.Fatalf("error %v, bin exists: %v", err, exists(bin))
	}

	var fills atomic.Int32
	var installers sync.WaitGroup
	for range 4 {
		installers.Go(func() {
			if err := buildOnce(bin, func(string) error { fills.Add(1); return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	installers.Wait()
	if left, err := os.ReadDir(bin); err != nil || len(left) != 0 || fills.Load() != 1 {
		t.Errorf("%d installs left %v, %v; want one clean install", fills.Load(), left, err)
	}
}
