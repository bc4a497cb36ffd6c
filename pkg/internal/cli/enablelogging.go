package cli

import (
	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/workflow"
)

func (a *app) enableLogging() *cobra.Command {
	flags := &writeFlags{}
	var logging workflow.Logging
	cmd := &cobra.Command{
		Use:   "enable-logging",
		Short: "Send Fargate pods' logs to CloudWatch Logs",
		Long: `Set up Fargate's built-in log router to send logs to a CloudWatch log group. This command creates the
aws-observability namespace and the aws-logging ConfigMap.

It then prints the IAM command for each pod execution role that lacks permission to write logs, and the
recycle commands for the running workloads, because only new pods use the log router.`,
		Example: templates.Examples(`
			# Log to /aws/eks/CLUSTER/fargate
			kubectl fargate enable-logging

			# Choose the group, and keep its logs for a month
			kubectl fargate enable-logging --log-group /prod/pods --retention-days 30`),
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := logging.Validate(); err != nil {
				return err
			}
			c, err := flags.open(a)
			if err != nil {
				return err
			}
			return flags.run(cmd.Context(), c, logging)
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&logging.Group, "log-group", "",
		"The log group, which the log router creates. The default is /aws/eks/CLUSTER/fargate.")
	cmd.Flags().IntVar(&logging.RetentionDays, "retention-days", 0,
		"How long CloudWatch keeps the logs. 0 does not change the retention; a new log group keeps logs forever.")
	cmd.Flags().BoolVar(&logging.Overwrite, "overwrite", false, "Replace an existing configuration.")
	return cmd
}
