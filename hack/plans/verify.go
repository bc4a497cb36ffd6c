package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
)

const recipePage = "docs/terraform.md"

// verifyFaults applies each faulty plan, and restores the healthy configuration after it.
func (w *workspace) verifyFaults() {
	fmt.Println("| Plan | `check` | `check --live` | `doctor` after the apply |\n|---|---|---|---|")
	var failed []string
	for _, s := range changes {
		if s.causes == "" {
			continue
		}
		if found := w.findings("doctor"); slices.Contains(found, s.causes) {
			w.t.Fatalf("before %s is applied, doctor already finds %v", s.name, found)
		}
		must(w.t, os.WriteFile(filepath.Join(w.dir, "plan.json"), w.plan(s), 0o600))
		alone := w.findings("check", "-f", "plan.json")
		live := w.findings("check", "-f", "plan.json", "--live")
		w.succeed("tofu", "apply", planFile)
		after := w.findings("doctor")
		fmt.Printf("| %s | %v | %v | %v |\n", s.name, alone, live, after)
		if !slices.Contains(live, s.causes) || !slices.Contains(after, s.causes) {
			failed = append(failed, fmt.Sprintf("%s (%s)", s.name, s.causes))
		}
		w.apply()
	}
	if len(failed) > 0 {
		w.t.Fatalf("check --live or doctor missed the finding of %v", failed)
	}
}

// findings runs the plugin, and returns the IDs that it reports.
func (w *workspace) findings(args ...string) []v1.FindingID {
	var report v1.Report
	must(w.t, json.Unmarshal(w.succeed("kubectl-fargate", append(args, "-o=json", "--fail-on=never")...), &report))
	var ids []v1.FindingID
	for _, item := range report.Items {
		for _, finding := range item.Findings {
			ids = append(ids, finding.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// verifyRecipe runs the page's first script, which must apply a harmless change and stop before a harmful one.
func (w *workspace) verifyRecipe() {
	page, err := os.ReadFile(recipePage)
	must(w.t, err)
	recipe := regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(page)
	if recipe == nil {
		w.t.Fatalf("%s has no script", recipePage)
	}
	for _, change := range []struct {
		variable string
		status   int
	}{{"sts_endpoint=closed", 1}, {"sts_endpoint=open", 0}} {
		pipeline := *w
		pipeline.lab = w.lab.With("TF_VAR_" + change.variable)
		result := pipeline.run("bash", "-c", string(recipe[1]))
		applied := slices.Contains(w.lab.Values("serviceName", "ec2:DescribeVpcEndpoints"), "com.amazonaws.us-west-2.sts")
		fmt.Printf("The recipe with %s: exit status %d, applied: %t\n", change.variable, result.Code, applied)
		if result.Code != change.status || applied != (change.status == 0) {
			w.t.Fatalf("the recipe in %s should exit %d: %v", recipePage, change.status, result)
		}
	}
	w.apply()
}
