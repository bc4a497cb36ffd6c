package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/cost"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// priceFlags are the flags of every command that shows a cost.
type priceFlags struct {
	perVCPU, perGB float64
	// overrides is set by resolve.
	overrides cost.Overrides
}

func (f *priceFlags) add(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.perVCPU, "vcpu-price", 0,
		"The price of a vCPU-hour, in USD (CNY in China). Overrides the list price.")
	cmd.Flags().Float64Var(&f.perGB, "memory-price", 0,
		"The price of a GB-hour, in USD (CNY in China). Overrides the list price.")
}

func (f *priceFlags) resolve(cmd *cobra.Command) error {
	const highest = 1e6
	if valid := min(f.perVCPU, f.perGB) >= 0 && f.perVCPU+f.perGB <= highest; !valid {
		return fmt.Errorf("a price must be an amount per hour, such as 0.04048")
	}
	if cmd.Flags().Changed("vcpu-price") {
		f.overrides.VCPUHour = &f.perVCPU
	}
	if cmd.Flags().Changed("memory-price") {
		f.overrides.GBHour = &f.perGB
	}
	return nil
}

// sources is the price list, unless the flags give both prices.
func (f *priceFlags) sources() []snapshot.Source {
	if f.overrides.VCPUHour != nil && f.overrides.GBHour != nil {
		return nil
	}
	return []snapshot.Source{snapshot.Prices}
}
