package render

import (
	"strings"
	"testing"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/action"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
)

func TestProfileAsCodeWithANumberForAName(t *testing.T) {
	terraform, eksctl := profileAsCode(action.CreateProfile{Name: "007", Selectors: []fargate.Selector{{Namespace: "a"}}})
	for _, want := range []string{
		`"aws_eks_fargate_profile" "profile_007"`, `fargate_profile_name   = "007"`, `- name: "007"`,
		"namespace = \"a\"\n  }",
	} {
		if !strings.Contains(terraform+eksctl, want) {
			t.Errorf("no %q in:\n%s\n%s", want, terraform, eksctl)
		}
	}
}
