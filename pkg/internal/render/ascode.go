package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/action"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/shell"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// asCode is an action as Terraform and as eksctl configuration. Both are empty unless the action writes to AWS.
func asCode(change action.Action) (terraform, eksctl string) {
	switch change := change.(type) {
	case action.CreateProfile:
		return profileAsCode(change)
	case action.UpdateAddon:
		return addonAsCode(change)
	case action.UpdateTaints:
		return taintsAsCode(change)
	}
	return "", ""
}

// hcl quotes a string for Terraform, which would expand ${ and %{.
func hcl(s string) string {
	return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(shell.JSON(s))
}

func hclMap(values map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, hcl(key)+" = "+hcl(values[key]))
	}
	return "{ " + strings.Join(pairs, ", ") + " }"
}

// resourceName is a profile's name as Terraform accepts it for a resource, which cannot start with a digit.
func resourceName(profile string) string {
	if strings.IndexAny(profile, "0123456789") == 0 {
		return "profile_" + profile
	}
	return profile
}

func profileAsCode(profile action.CreateProfile) (terraform, eksctl string) {
	terraform = fmt.Sprintf(`resource "aws_eks_fargate_profile" %s {
  cluster_name           = %s
  fargate_profile_name   = %s
  pod_execution_role_arn = %s
  subnet_ids             = %s
`, hcl(resourceName(profile.Name)), hcl(profile.Cluster), hcl(profile.Name), hcl(string(profile.Role)),
		shell.JSON(profile.Subnets))
	for _, selector := range profile.Selectors {
		terraform += "  selector {\n    namespace = " + hcl(selector.Namespace) + "\n"
		if len(selector.Labels) > 0 {
			terraform += "    labels    = " + hclMap(selector.Labels) + "\n"
		}
		terraform += "  }\n"
	}
	eksctl = fmt.Sprintf("fargateProfiles:\n- name: %s\n  podExecutionRoleARN: %s\n  subnets: %s\n  selectors: %s",
		shell.JSON(profile.Name), shell.JSON(profile.Role), shell.JSON(profile.Subnets), shell.JSON(profile.Selectors))
	if len(profile.Tags) > 0 {
		terraform += "  tags = " + hclMap(profile.Tags) + "\n"
		eksctl += "\n  tags: " + shell.JSON(profile.Tags)
	}
	return terraform + "}", eksctl
}

func addonAsCode(update action.UpdateAddon) (terraform, eksctl string) {
	terraform = fmt.Sprintf(`# in aws_eks_addon %s, beside its other values
configuration_values        = jsonencode({ computeType = %q })
resolve_conflicts_on_update = "PRESERVE"`, hcl(update.Name), update.ComputeType)
	eksctl = fmt.Sprintf(`addons:
- name: %s
  resolveConflicts: preserve
  configurationValues: '{"computeType":%q}'`, update.Name, update.ComputeType)
	return terraform, eksctl
}

func taintsAsCode(update action.UpdateTaints) (terraform, eksctl string) {
	terraform = fmt.Sprintf("# in aws_eks_node_group %s, in place of its taint blocks", hcl(update.Group))
	eksctl = fmt.Sprintf("managedNodeGroups:\n- name: %s\n  taints:", shell.JSON(update.Group))
	if len(update.After) == 0 {
		return terraform + ": none", eksctl + " []"
	}
	for _, taint := range update.After {
		terraform += fmt.Sprintf("\ntaint {\n  key    = %s\n  value  = %s\n  effect = %q\n}",
			hcl(taint.Key), hcl(taint.Value), snapshot.GroupTaintOf(taint).Effect)
		eksctl += fmt.Sprintf("\n  - {key: %s, value: %s, effect: %s}",
			shell.JSON(taint.Key), shell.JSON(taint.Value), taint.Effect)
	}
	return terraform, eksctl
}
