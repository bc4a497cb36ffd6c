package fixes

import (
	"os"
	"slices"
	"strings"
	"testing"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
)

// A fixCase is one way to get a finding. Only id and fault are required.
type fixCase struct {
	id v1.FindingID
	// variant tells the cases of one finding apart.
	variant string
	// fault sets up the fault, and returns when the plugin can see it.
	fault func(*scene)
	// commands must all report the finding before the fix, and not after it. The default is why-pending.
	commands []command

	// alone is for a case that changes AWS, or anything else outside its namespace. No profile matches the namespace
	// of such a case at first. The other cases run in parallel, in namespaces that the shared profile matches.
	alone bool
	// ec2 gives the cluster a managed node group, named ec2.
	ec2 bool

	// with is another finding whose commands are pasted too, because its fix continues this one's.
	with v1.FindingID
	// rounds is set for a fix that tells the user to run the plugin again for the next commands.
	rounds int
	// beforehand and afterwards take the steps that the fix describes only in words, before or after its commands.
	beforehand, afterwards func(*scene)
	// check makes further assertions after the fix, about the cluster or the finding as it was first reported.
	check func(*scene, v1.Finding)
}

type command string

const (
	whyPending command = "why-pending"
	why        command = "why"
	doctor     command = "doctor"
	top        command = "top"
	checkPlan  command = "check"
)

var (
	inWhy    = []command{why}
	inDoctor = []command{doctor}
	inTop    = []command{top}
	inBoth   = []command{whyPending, doctor}
)

func allCases() []fixCase {
	return slices.Concat(
		matchingCases,
		unsupportedCases,
		launchingCases,
		networkCases,
		inboundCases,
		dnsCases,
		startupCases,
		runningCases,
		adviceCases,
		routingCases,
		irsaCases,
		unfinishedCases,
		plannedCases,
	)
}

func TestEveryWritingFixHasACase(t *testing.T) {
	// make golden writes the list, from the effects of the actions in the rules' own cases.
	list, err := os.ReadFile("../../../../pkg/internal/rules/testdata/writing-fixes.txt")
	if err != nil {
		t.Fatal(err)
	}
	ids := strings.Fields(string(list))
	if len(ids) == 0 {
		t.Fatal("the list of findings is empty")
	}
	for _, id := range ids {
		if !slices.ContainsFunc(allCases(), func(c fixCase) bool { return string(c.id) == id }) {
			t.Errorf("the fix of %s writes, but no test runs it: add a fixCase to the file of its stage", id)
		}
	}
}
