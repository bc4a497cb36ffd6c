package cost

import (
	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
)

// Change is what happens to the size of some pods of a workload.
type Change struct {
	Workload v1.ObjectReference
	Pods     int
	fargate.Resize
}

// Fits reports whether Fargate can run the pods before and after the change.
func (c Change) Fits() bool { return c.From != fargate.Resources{} && c.To != fargate.Resources{} }

// Monthly is what the pods cost before and after the changes. It leaves out the pods that do not fit.
func Monthly(prices *v1.Prices, changes ...Change) (before, after float64) {
	for _, change := range changes {
		if change.Fits() {
			before += float64(change.Pods) * Of(change.From, prices).Monthly
			after += float64(change.Pods) * Of(change.To, prices).Monthly
		}
	}
	return Round(before), Round(after)
}
