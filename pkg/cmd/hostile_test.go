package cmd_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"mvdan.cc/sh/v3/syntax"

	"github.com/kubectl-fargate/kubectl-fargate/hack/labtest"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/shell"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/source/files/filestest"
)

// hostile would clear a screen, reverse a line, forge a line of a report, and run a command.
const hostile = "\x1b[2J\u009b\u202e\a\r\nFORGED: it's \"quoted\" $(touch x) `id` ; [link](x) \\ %s\t"

// hostileCluster has such text wherever a name, label or message stands. An API
// server would refuse some of it, but files can hold it.
func hostileCluster() string {
	const documents = `
{apiVersion: v1, kind: Pod, metadata: {name: a@, namespace: shop,
  labels: {eks.amazonaws.com/fargate-profile: apps, k@: v@}, ownerReferences: [{kind: StatefulSet, name: s@,
  controller: true}]},
 spec: {schedulerName: fargate-scheduler, volumes: [{name: v@, hostPath: {path: p@}}],
  containers: [{name: c@, image: i@, securityContext: {privileged: true}}]}, status: {phase: Pending}}
---
{apiVersion: v1, kind: Pod, metadata: {name: b@, namespace: n@, labels: {k@: v@},
  ownerReferences: [{kind: Job, name: j@, controller: true}]}, spec: {containers: [{name: c@}]},
  status: {phase: Pending}}
---
{apiVersion: v1, kind: Pod, metadata: {name: c@, namespace: shop, labels: {eks.amazonaws.com/fargate-profile: apps}},
 spec: {schedulerName: fargate-scheduler, nodeName: fargate-1, containers: [{name: c@, image: i@,
  resources: {requests: {cpu: 1, memory: 2Gi}}}]},
 status: {phase: Pending, containerStatuses: [{name: c@, state: {waiting: {reason: r@, message: m@}}}]}}
---
{apiVersion: v1, kind: Event, metadata: {name: e, namespace: shop}, type: Warning, reason: FailedScheduling,
  message: m@, involvedObject: {kind: Pod, name: a@}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: xray, namespace: n@},
  spec: {template: {spec: {nodeSelector: {k@: v@}, containers: [{name: c@, image: i@, args: [a@]}]}}}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: d@, namespace: n@},
  spec: {template: {spec: {tolerations: [{operator: Exists}], containers: [{name: c@, image: i@}]}}}}
---
fargateProfile: {fargateProfileName: p@, status: s@, podExecutionRoleArn: r@, subnets: [s@],
  selectors: [{namespace: n@, labels: {k@: w@}}], health: {issues: [{code: c@, message: m@}]}}
nodegroup: {nodegroupName: g@, status: s@, taints: [{key: k@, value: v@, effect: NO_SCHEDULE}]}`
	var pairs []string
	for letter := 'a'; letter <= 'z'; letter++ {
		pairs = append(pairs, string(letter)+"@", fmt.Sprintf("%+q", string(letter)+hostile))
	}
	return filestest.Text(strings.NewReplacer(pairs...).Replace(documents))
}

func TestClusterTextStaysText(t *testing.T) {
	for _, line := range []string{
		"why", "why -o wide", "why -o json",
		"why-pending", "why-pending -o wide", "doctor", "coverage", "coverage -o wide", "coverage xray",
		"check -A -o wide", "top -o wide", "top -o csv",
		"top --by workload", "profiles -o wide", "profiles apps", "taint-ng", "sidecar xray --into shop " +
			"--policy", "coverage missing",
		"why-pending -o json", "doctor -o yaml", "top -o json", "profiles -o json", "check -A -o sarif",
		"why-pending -o prometheus", "coverage -o prometheus", "top -o prometheus", "doctor -o prometheus",
	} {
		t.Run(line, func(t *testing.T) {
			out, _ := run(hostileCluster(), append(strings.Fields(line), "--from", "-")...)
			if strings.Contains(line, "yaml") || strings.Contains(line, "--policy") {
				out = strings.ReplaceAll(out, "\u202e", "") // YAML's encoder quotes controls, but not direction marks.
			}
			if !strings.Contains(out, "FORGED") || strings.Contains(out, "\nFORGED") || strings.Contains(out, "%!") ||
				strings.ContainsFunc(out, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' }) {
				t.Fatalf("the text is missing, or not escaped:\n%q", out)
			}
			switch {
			case strings.HasSuffix(line, "prometheus"):
				parser := expfmt.NewTextParser(model.LegacyValidation)
				_, err := parser.TextToMetricFamilies(strings.NewReader(out))
				must(t, err)
			case strings.HasSuffix(line, "sarif") && (!json.Valid([]byte(out)) || strings.Contains(out, `"text": "[link]`)):
				t.Errorf("not plain SARIF:\n%s", out)
			case line == "why-pending -o json" && !strings.Contains(readBack(t, out), shell.JSON("a"+hostile)):
				t.Errorf("a name does not read back:\n%s", out)
			case !strings.Contains(line, "-o"):
				wantPlainCommands(t, labtest.Commands(out))
			}
		})
	}
}

func readBack(t *testing.T, document string) string {
	t.Helper()
	var decoded map[string]any
	must(t, json.Unmarshal([]byte(document), &decoded))
	return shell.JSON(decoded)
}

// wantPlainCommands holds a script to calls of kubectl and aws, with nothing for the shell to expand.
func wantPlainCommands(t *testing.T, script string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	must(t, err)
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ParamExp, *syntax.Redirect:
			t.Errorf("the shell would act on a part of:\n%s", script)
		case *syntax.CallExpr:
			if program := node.Args[0].Lit(); program != "kubectl" && program != "aws" {
				t.Errorf("%q would run in:\n%s", program, script)
			}
		}
		return true
	})
}
