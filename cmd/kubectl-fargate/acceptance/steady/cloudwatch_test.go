//go:build lab

package steady

import (
	"encoding/json"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
	"github.com/kubectl-fargate/kubectl-fargate/hack/labtest"
	v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"
)

func askCloudWatch[T any](t *testing.T, l *lab.Lab, args ...string) (answer T) {
	t.Helper()
	result := l.Run("aws", append([]string{"cloudwatch", "--output=json"}, args...)...)
	if err := json.Unmarshal([]byte(result.Stdout), &answer); err != nil {
		t.Fatalf("%v: %s", err, result.Stderr)
	}
	return answer
}

// moto does not evaluate alarms, so this test asks for the series that each alarm watches.
func TestTheManualsAlarmsWatchWhatIsSent(t *testing.T) {
	t.Parallel()
	l := shared.View(t).With("CLUSTER="+lab.ClusterName, "TOPIC_ARN=arn:aws:sns:"+lab.Region+":111122223333:on-call")
	page, err := os.ReadFile("../../../../docs/monitoring.md")
	must(t, err)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), 2)
	labtest.Paste(t, l, "cd \"$HOME\"\n"+blocks[0][1]+blocks[1][1])

	report := labtest.JSON[v1.Report](t, l, "why-pending", "-A")
	want := map[string]float64{"NotChecked": float64(len(report.NotChecked))}
	for _, item := range report.Items {
		for _, finding := range item.Findings {
			if finding.Severity == v1.SeverityError {
				want["Errors"]++
			}
		}
	}
	type alarm struct {
		Namespace, MetricName, Statistic, TreatMissingData string
		Dimensions                                         json.RawMessage
		Period                                             int
	}
	alarms := askCloudWatch[struct{ MetricAlarms []alarm }](t, l, "describe-alarms").MetricAlarms
	if len(alarms) != 2 || want["Errors"] == 0 {
		t.Fatalf("want two alarms and some errors, got %+v and %v", alarms, want)
	}
	for _, alarm := range alarms {
		points := askCloudWatch[struct{ Datapoints []map[string]json.RawMessage }](t, l, "get-metric-statistics",
			"--namespace", alarm.Namespace, "--metric-name", alarm.MetricName, "--statistics", alarm.Statistic,
			"--dimensions", strings.TrimSpace(string(alarm.Dimensions)), "--period", strconv.Itoa(alarm.Period),
			"--start-time", time.Now().Add(-time.Hour).Format(time.RFC3339),
			"--end-time", time.Now().Add(time.Hour).Format(time.RFC3339)).Datapoints
		if len(points) != 1 || alarm.TreatMissingData != "breaching" {
			t.Fatalf("%s: got %s, and missing data is %q", alarm.MetricName, points, alarm.TreatMissingData)
		}
		var got float64
		must(t, json.Unmarshal(points[0][alarm.Statistic], &got))
		if got != want[alarm.MetricName] {
			t.Errorf("%s is %v, want %v", alarm.MetricName, got, want[alarm.MetricName])
		}
	}
}
