package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/kubectl/pkg/util/templates"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/change"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

func (a *app) enableLogging() *cobra.Command {
	flags, options := &writeFlags{}, &change.LoggingOptions{}
	cmd := &cobra.Command{
		Use:   "enable-logging",
		Short: "Send Fargate pods' logs to CloudWatch Logs",
		Long: `Set up Fargate's built-in log router for a CloudWatch log group: the aws-observability namespace and the aws-logging ConfigMap.

It then prints the IAM command for each pod execution role that lacks the rights, and the workloads that must restart to use the router.`,
		Example: templates.Examples(`
			# Log to /aws/eks/CLUSTER/fargate
			kubectl fargate enable-logging

			# Choose the group, and keep its logs for a month
			kubectl fargate enable-logging --log-group /prod/pods --retention-days 30`),
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.Validate(); err != nil {
				return err
			}
			w, err := flags.open(a)
			if err != nil {
				return err
			}
			return w.run(cmd.Context(), loggingJob(w, *options))
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&options.Group, "log-group", "", "The log group, which the router creates. The default is /aws/eks/CLUSTER/fargate.")
	cmd.Flags().IntVar(&options.RetentionDays, "retention-days", 0, "How long CloudWatch keeps the logs. 0 leaves that as it is: for ever, in a new group.")
	cmd.Flags().BoolVar(&options.Overwrite, "overwrite", false, "Replace a configuration that is there already.")
	return cmd
}

func loggingJob(w *writer, options change.LoggingOptions) job {
	plan := func(ctx context.Context) (change.Plan, error) {
		w.loader.Forget(snapshot.LoggingConfig, snapshot.LoggingNamespace)
		w.load(ctx, snapshot.Scope{}, change.LoggingSources...)
		if err := w.require(ctx, "", snapshot.LoggingConfig, snapshot.LoggingNamespace); err != nil {
			return change.Plan{}, err
		}
		return change.PlanLogging(w.Snapshot, options)
	}
	return job{plan, func(ctx context.Context) error {
		if len(w.runner.Done) == 0 {
			return nil
		}
		left, err := plan(ctx)
		if err == nil && len(left.Steps) > 0 {
			err = errors.New("the configuration does not read back as it was written; something else is changing it")
		}
		return err
	}}
}
