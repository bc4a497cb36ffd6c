package action

import (
	"slices"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/shell"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// CreateProfile creates a Fargate profile.
type CreateProfile struct {
	Cluster, Name string
	Role          snapshot.ARN
	Subnets       []string
	Selectors     []fargate.Selector
	Tags          map[string]string `json:",omitempty"`
}

// Key implements Action.
func (c CreateProfile) Key() Key { return KeyOf("CreateProfile", shell.JSON(c)) }

// Effect implements Action.
func (c CreateProfile) Effect() Effect {
	if c.Role == RolePlaceholder || slices.Contains(c.Subnets, SubnetPlaceholder) {
		return NeedsInput
	}
	return Writes
}

// The placeholders for what could not be looked up.
const (
	RolePlaceholder   = "ROLE_ARN"
	SubnetPlaceholder = "PRIVATE_SUBNET_IDS"
)

// Command implements Action.
func (c CreateProfile) Command() shell.Command {
	command := shell.AWS("eks", "create-fargate-profile", "--cluster-name", c.Cluster, "--fargate-profile-name", c.Name).
		With("--pod-execution-role-arn", string(c.Role)).
		With("--subnets").With(c.Subnets...).
		With("--selectors", shell.JSON(c.Selectors))
	if len(c.Tags) > 0 {
		return command.With("--tags", shell.JSON(c.Tags))
	}
	return command
}

// DeleteProfile deletes a Fargate profile, and with it all its pods.
type DeleteProfile struct {
	Cluster, Name string
	// ARN tells the profile from a later one of the same name.
	ARN snapshot.ARN
}

// Key implements Action.
func (d DeleteProfile) Key() Key { return KeyOf("DeleteProfile", d.Cluster, d.Name, string(d.ARN)) }

// Effect implements Action.
func (DeleteProfile) Effect() Effect { return Destroys }

// Command implements Action.
func (d DeleteProfile) Command() shell.Command {
	return shell.AWS("eks", "delete-fargate-profile", "--cluster-name", d.Cluster, "--fargate-profile-name", d.Name)
}

// UntagProfile removes one tag from a Fargate profile.
type UntagProfile struct {
	Name, Tag string
	ARN       snapshot.ARN
}

// Key implements Action.
func (u UntagProfile) Key() Key { return KeyOf("UntagProfile", u.Name, u.Tag) }

// Effect implements Action.
func (UntagProfile) Effect() Effect { return Writes }

// Command implements Action.
func (u UntagProfile) Command() shell.Command {
	return shell.AWS("eks", "untag-resource", "--resource-arn", string(u.ARN), "--tag-keys", u.Tag)
}

// AwaitProfile waits until a Fargate profile is active.
type AwaitProfile struct{ Cluster, Name string }

// Key implements Action.
func (a AwaitProfile) Key() Key { return KeyOf("AwaitProfile", a.Cluster, a.Name) }

// Effect implements Action.
func (AwaitProfile) Effect() Effect { return Reads }

// Command implements Action.
func (a AwaitProfile) Command() shell.Command {
	return shell.AWS(
		"eks",
		"wait",
		"fargate-profile-active",
		"--cluster-name",
		a.Cluster,
		"--fargate-profile-name",
		a.Name,
	)
}
