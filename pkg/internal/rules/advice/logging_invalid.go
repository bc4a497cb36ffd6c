package advice

import (
	"slices"
	"strings"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/action"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/rules"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// Fargate allows only some Fluent Bit sections and plugins in the aws-logging ConfigMap. If the ConfigMap is not
// valid, pods start with logging disabled.
// Source: https://docs.aws.amazon.com/eks/latest/userguide/fargate-logging.html
var loggingInvalid = rules.Error("logging-invalid",
	"The `aws-logging` ConfigMap is not valid for Fargate, so new pods start with logging disabled. "+
		"`auto_create_group On` is a warning.")

// LoggingInvalidRule validates the log router's ConfigMap and its namespace, in a cluster or in manifests.
var LoggingInvalidRule = rules.Rule[*rules.Fleet]{
	Kinds:    rules.Kinds(loggingInvalid, loggingOff),
	Optional: rules.Sources(snapshot.LoggingConfig, snapshot.LoggingNamespace),
	Check:    checkLoggingInvalid,
}

func checkLoggingInvalid(p *rules.Pass, fleet *rules.Fleet) {
	config, presence := p.LoggingConfig.Only()
	if presence != snapshot.Found {
		return
	}
	live := fleet.Files[rules.LoggingRef] == ""
	checkLoggingLabel(p, live)
	faults := fargate.ValidateLogging(config.Data)
	if len(faults) == 0 {
		checkAutoCreateGroup(p, config.Data, live)
		return
	}
	confirmed := slices.IndexFunc(faults, func(fault fargate.LoggingFault) bool { return !fault.Likely })
	first := faults[max(confirmed, 0)]
	finding := loggingInvalid.
		Found("the log router's configuration is not valid: in %s, %s.", first.Key, first.Problem).
		On(rules.LoggingRef).
		LikelyIf(confirmed < 0).
		At("data." + first.Key).
		Because("Fargate starts pods with logging disabled when the ConfigMap is not valid").
		FixWith("Correct the ConfigMap. " + recycleForLogging)
	for _, fault := range faults {
		if fault != first {
			finding = finding.Because("in " + fault.Key + ", " + fault.Problem)
		}
	}
	if live {
		finding.Fix.Actions = []action.Action{action.Edit(rules.LoggingRef)}
	}
	p.Report(finding)
}

// checkAutoCreateGroup warns about a value that Fluent Bit accepts, and that Fargate refused for one user.
// Source: https://github.com/DataDog/integrations-core/issues/10962
func checkAutoCreateGroup(p *rules.Pass, data map[string]string, live bool) {
	for _, output := range fargate.Outputs(data) {
		value := output.Get("auto_create_group")
		if !strings.EqualFold(value, "on") {
			continue
		}
		finding := loggingInvalid.
			Found("Fargate may refuse auto_create_group %s in %s.", value, fargate.OutputKey).
			AsWarning().
			LikelyIf(true).
			On(rules.LoggingRef).
			At("data." + fargate.OutputKey).
			Because("Fluent Bit accepts this value, but one user reported that Fargate does not").
			FixWith("Set auto_create_group to true. " + recycleForLogging)
		if live {
			finding.Fix.Actions = []action.Action{action.Edit(rules.LoggingRef)}
		}
		p.Report(finding)
		return
	}
}

const recycleForLogging = "Only new pods use the change, so then replace the running pods with kubectl fargate recycle."
