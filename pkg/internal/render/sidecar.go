package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/cost"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
)

// SidecarCost prints each workload's size and cost without and with a sidecar, the largest increase first.
// prices is nil if they are not known.
func (p *Page) SidecarCost(changes []cost.Change, prices *v1.Prices) {
	const most = 10
	changes = slices.Clone(changes)
	slices.SortFunc(changes, func(a, b cost.Change) int {
		return cmp.Or(cmp.Compare(increase(b, prices), increase(a, prices)),
			cmp.Compare(snapshot.Title(a.Workload), snapshot.Title(b.Workload)), cmp.Compare(b.Pods, a.Pods))
	})
	header := []string{"NAMESPACE", "WORKLOAD", "PODS", "SIZE BEFORE", "AFTER"}
	if prices != nil {
		unit := cost.CurrencyIn(prices.Region).Unit()
		header = append(header, unit+"/MONTH BEFORE", "AFTER")
	}
	var rows [][]string
	for _, change := range changes[:min(len(changes), most)] {
		rows = append(rows, append([]string{
			change.Workload.Namespace, snapshot.Arg(change.Workload), strconv.Itoa(change.Pods),
			fittedSize(change.From), fittedSize(change.To),
		}, monthlyCells(prices, change)...))
	}
	if len(changes) > most {
		rest, pods := changes[most:], 0
		for _, change := range rest {
			pods += change.Pods
		}
		rows = append(rows, append([]string{"", fmt.Sprintf("(%d more)", len(rest)), strconv.Itoa(pods), "", ""},
			monthlyCells(prices, rest...)...))
	}
	p.Table(header, rows)
	p.Gap()
	p.Field("Cost", sidecarTotal(changes, prices))
	if prices != nil {
		p.prices(prices)
	}
}

// increase orders the changes. Without prices, the added memory stands in for the added cost.
func increase(change cost.Change, prices *v1.Prices) float64 {
	if prices == nil {
		return float64(change.Pods) * float64(change.To.Memory-change.From.Memory)
	}
	before, after := cost.Monthly(prices, change)
	return cost.Round(after - before)
}

func fittedSize(size fargate.Resources) string {
	if size == (fargate.Resources{}) {
		return "too large"
	}
	return size.String()
}

func monthlyCells(prices *v1.Prices, changes ...cost.Change) []string {
	if prices == nil {
		return nil
	}
	if !slices.ContainsFunc(changes, cost.Change.Fits) {
		return []string{none, none}
	}
	before, after := cost.Monthly(prices, changes...)
	return []string{fmt.Sprintf("%.2f", before), fmt.Sprintf("%.2f", after)}
}

func sidecarTotal(changes []cost.Change, prices *v1.Prices) string {
	fitting := slices.DeleteFunc(slices.Clone(changes), func(change cost.Change) bool { return !change.Fits() })
	var leftOut string
	if len(fitting) < len(changes) {
		leftOut = " Pods that are too large for Fargate are not counted."
	}
	switch {
	case len(fitting) == 0:
		return "There is no estimate, because the pods are too large for Fargate."
	case !slices.ContainsFunc(fitting, func(change cost.Change) bool { return change.From != change.To }):
		return "No pod changes its size, so these pods cost the same." + leftOut
	case prices == nil:
		return "The cost was not checked, because the region's prices are not known. " +
			"Use --region, or --vcpu-price and --memory-price."
	}
	pods := 0
	for _, change := range fitting {
		pods += change.Pods
	}
	before, after := cost.Monthly(prices, fitting...)
	currency := cost.CurrencyIn(prices.Region)
	difference := money(currency, before-after) + " less"
	if after >= before {
		difference = money(currency, after-before) + " more"
	}
	if after > before && before > 0 {
		difference += ", an increase of " + percent(after-before, before)
	}
	return fmt.Sprintf("With the sidecar, %s would cost %s a month instead of %s. That is %s. "+
		"This assumes that %s all month.%s", text.Count(pods, "pod"), money(currency, after), money(currency, before),
		difference, text.Choose(pods, "the pod runs", "the pods run"), leftOut)
}
