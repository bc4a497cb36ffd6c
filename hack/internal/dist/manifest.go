package dist

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"text/template"
)

// ManifestName is the manifest's file name, which krew takes as the plugin's.
const ManifestName = "fargate.yaml"

// WriteManifest renders .krew.yaml for the archives into dir, and returns the path.
func (p Project) WriteManifest(archives []Archive, dir string) (string, error) {
	source, err := template.ParseFiles(filepath.Join(p.Dir, ".krew.yaml"))
	if err != nil {
		return "", err
	}
	var manifest bytes.Buffer
	if err := source.Execute(&manifest, struct {
		Project
		Archives []Archive
	}{p, archives}); err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	path := filepath.Join(dir, ManifestName)
	return path, os.WriteFile(path, manifest.Bytes(), 0o644)
}

// BuildForKrew writes the host's archive and its manifest into dir, and returns
// the arguments that make krew install them.
func (p Project) BuildForKrew(ctx context.Context, dir string) ([]string, error) {
	archive, err := p.Build(ctx, Host, dir)
	if err != nil {
		return nil, err
	}
	manifest, err := p.WriteManifest([]Archive{archive}, dir)
	return []string{"install", "--manifest=" + manifest, "--archive=" + filepath.Join(dir, archive.Name)}, err
}
