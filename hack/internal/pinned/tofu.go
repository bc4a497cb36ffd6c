package pinned

import (
	"context"
	"io"
	"os"
	"path/filepath"
)

var (
	tofuPackages = []string{"opentofu=1.11.5", "terraform-provider-aws=6.46.0"}
	tofuPrograms = []string{"tofu"}
)

// Tofu is where OpenTofu is installed.
type Tofu struct {
	// Bin holds the program.
	Bin string
	// Plugins is the value for `tofu init -plugin-dir`.
	Plugins string
}

// InstallTofu installs OpenTofu and the AWS provider unless they are there. They
// are apart from the other programs because the provider takes over 1 GB, and no test needs it.
func InstallTofu(ctx context.Context, progress io.Writer) (Tofu, error) {
	bin, err := binFor(tofuPackages, tofuPrograms, nil)
	if err != nil {
		return Tofu{}, err
	}
	tofu := Tofu{Bin: bin, Plugins: filepath.Join(filepath.Dir(bin), "env", "plugins")}
	return tofu, buildOnce(bin, func(staging string) error {
		if err := installConda(ctx, staging, tofuPackages, tofuPrograms, progress); err != nil {
			return err
		}
		// The package files the provider under Terraform's registry, and OpenTofu looks under its own.
		return os.Rename(
			filepath.Join(tofu.Plugins, "registry.terraform.io"),
			filepath.Join(tofu.Plugins, "registry.opentofu.org"),
		)
	})
}
