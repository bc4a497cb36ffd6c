package fargate

import (
	"regexp"
	"strings"
)

// Image is a container image reference, without its tag and digest.
type Image struct {
	Registry   string
	Repository string
}

// ParseImage splits a reference. It accepts anything, since manifests hold placeholders.
func ParseImage(reference string) Image {
	reference, _, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndex(reference, ":"); colon > strings.LastIndex(reference, "/") {
		reference = reference[:colon]
	}
	host, path, found := strings.Cut(reference, "/")
	if !found || !strings.ContainsAny(host, ".:") && host != "localhost" {
		return Image{"docker.io", reference}
	}
	return Image{host, path}
}

var ecrHost = regexp.MustCompile(`^(\d{12})\.dkr[.-]ecr(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.com(?:\.cn)?|on\.aws)$`)

// ECR gives the account and region of an image in a private ECR registry.
func (i Image) ECR() (account, region string, ok bool) {
	match := ecrHost.FindStringSubmatch(i.Registry)
	if match == nil {
		return "", "", false
	}
	return match[1], match[2], true
}

// Is reports whether the image's path ends in name. Mirrors prefix the path, or
// flatten it with dashes.
func (i Image) Is(name string) bool {
	path := "/" + i.Registry + "/" + i.Repository
	return strings.HasSuffix(path, "/"+name) || strings.HasSuffix(path, "/"+strings.ReplaceAll(name, "/", "-"))
}
