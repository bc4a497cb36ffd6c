package render

import (
	"cmp"
	"fmt"
	"io"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/cost"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
)

// Gauges collects a report as Prometheus metrics.
type Gauges struct {
	command  string
	cluster  string
	families []*dto.MetricFamily
	byName   map[string]*dto.MetricFamily
	series   map[string]*dto.Metric
}

// newGauges starts the metrics of a command, with the number of checks that it could not make.
func newGauges(command string, header v1.Header, footer v1.Footer) *Gauges {
	g := &Gauges{
		command: command,
		cluster: header.Cluster,
		byName:  map[string]*dto.MetricFamily{},
		series:  map[string]*dto.Metric{},
	}
	g.add(
		"not_checked",
		"Number of checks that the command could not make.",
		float64(len(footer.NotChecked)),
		"verb",
		command,
	)
	return g
}

// add adds to a series. labels is names and values in turn.
func (g *Gauges) add(name, help string, value float64, labels ...string) {
	name = "kubectl_fargate_" + name
	family := g.byName[name]
	if family == nil {
		family = &dto.MetricFamily{Name: &name, Help: &help, Type: dto.MetricType_GAUGE.Enum()}
		g.byName[name], g.families = family, append(g.families, family)
	}
	labels = append([]string{"cluster", g.cluster}, labels...)
	metric := &dto.Metric{Gauge: &dto.Gauge{Value: new(0.0)}}
	for i := 0; i < len(labels); i += 2 {
		labels[i+1] = text.Escape(labels[i+1])
		metric.Label = append(metric.Label, &dto.LabelPair{Name: &labels[i], Value: &labels[i+1]})
	}
	key := fmt.Sprintf("%s %q", name, labels)
	if g.series[key] == nil {
		g.series[key], family.Metric = metric, append(family.Metric, metric)
	}
	*g.series[key].Gauge.Value += value
}

func objectLabels(object v1.ObjectReference, more ...string) []string {
	return append([]string{"namespace", object.Namespace, "kind", object.Kind, "name", object.Name}, more...)
}

func (g *Gauges) findings(object v1.ObjectReference, findings []v1.Finding) {
	for _, finding := range findings {
		g.add("findings", "Findings, by ID and object. Those of pods are counted under their workload.", 1,
			objectLabels(object, "verb", g.command, "id", string(finding.ID), "severity", string(finding.Severity))...)
	}
}

// Prometheus implements Metrics.
func (m ReportMetrics) Prometheus() *Gauges {
	report := m.Report
	g := newGauges(m.Command, report.Header, report.Footer)
	for _, item := range report.Items {
		g.findings(*cmp.Or(item.Owner, &item.Object), item.Findings)
	}
	if m.Command == "why-pending" {
		g.add("pending_pods", "Pods that are pending, or that a Fargate node refused.", pendingPods(report))
	}
	for _, area := range report.Areas {
		for _, status := range []v1.AreaStatus{v1.AreaPassed, v1.AreaWarning, v1.AreaFailed, v1.AreaNotChecked} {
			g.add(
				"area_status",
				"1 for the current status of each area that doctor checks.",
				map[bool]float64{true: 1}[area.Status == status],
				"area",
				area.Name,
				"status",
				string(status),
			)
		}
	}
	return g
}

// Prometheus implements Metrics.
func (m CoverageMetrics) Prometheus() *Gauges {
	report := m.Report
	g := newGauges("coverage", report.Header, report.Footer)
	g.add("pods", "Fargate pods that were counted.", float64(report.FargatePods))
	for _, item := range report.Items {
		g.add("uncovered_pods", "Fargate pods that lack what a DaemonSet provides.", float64(item.UncoveredPods),
			objectLabels(item.Object, "purpose", string(item.Purpose), "status", string(item.Status))...)
		g.findings(item.Object, item.Findings)
	}
	return g
}

// Prometheus implements Metrics.
func (m UsageMetrics) Prometheus() *Gauges {
	report := m.Report
	g := newGauges("top", report.Header, report.Footer)
	for _, item := range report.Items {
		labels := objectLabels(item.Object)
		for _, amount := range []struct {
			name, help string
			size       *v1.Size
		}{
			{"requested", "requested", &item.Requested},
			{"provisioned", "provisioned by Fargate", item.Size},
			{"used", "in use, from one sample", item.Used},
		} {
			if amount.size != nil {
				g.add(amount.name+"_vcpus", "vCPUs "+amount.help+".", amount.size.VCPU, labels...)
				g.add(amount.name+"_memory_bytes", "Memory "+amount.help+".", amount.size.MemoryGB*(1<<30), labels...)
			}
		}
		if item.Cost != nil && report.Prices.Currency == string(cost.CNY) {
			g.add("hourly_cost_yuan", "On-demand cost per hour, in Chinese yuan.", item.Cost.Hourly, labels...)
		} else if item.Cost != nil {
			g.add("hourly_cost_dollars", "On-demand cost per hour, in US dollars.", item.Cost.Hourly, labels...)
		}
		g.findings(*cmp.Or(item.Owner, &item.Object), item.Findings)
	}
	return g
}

// Write prints the gauges in the text format.
func (g *Gauges) Write(out io.Writer) error {
	for _, family := range g.families {
		if _, err := expfmt.MetricFamilyToText(out, family); err != nil {
			return err
		}
	}
	return nil
}
