//go:build lab

package lab

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestEKSRefuses(t *testing.T) {
	t.Parallel()
	l := Start(t, NoControllers, NoScheduler, NoStandIn)
	l.Set(func(s *Settings) { s.ProfileDelay = 0 })
	l.CreateProfile(Profile{Name: "first", Selectors: Namespaces("shop")})

	// want checks that the answer, or the error, has the words.
	want := func(words string, call Call) {
		t.Helper()
		body, err := l.cloud.serve(t.Context(), call)
		if got := fmt.Sprint(string(body), err); !strings.Contains(got, words) {
			t.Errorf("%s %s: want %q, got %s", call, call.Body, words, got)
		}
	}
	create := func(words string, change func(*Profile)) {
		t.Helper()
		p := Profile{Name: "new", Selectors: Namespaces("shop"), Role: l.ExecutionRole, Subnets: l.PrivateSubnets}
		change(&p)
		call, err := eksCall(http.MethodPost, clusterPath+"/fargate-profiles", p)
		l.must(err)
		want(words, call)
	}
	quotaCall := func(operation, input string) Call {
		return Call{Action: "servicequotas:" + operation, Body: []byte(input), protocol: awsJSON}
	}

	create("already exists", func(p *Profile) { p.Name = "first" })
	create("name must match", func(p *Profile) { p.Name = "-new" })
	create("name must match", func(p *Profile) { p.Name = "a.b" })
	create("more than 5 Selectors", func(p *Profile) { p.Selectors = Namespaces("a", "b", "c", "d", "e", "f") })
	create("more than 5 labels", func(p *Profile) {
		p.Selectors[0].Labels = map[string]string{"a": "1", "b": "1", "c": "1", "d": "1", "e": "1", "f": "1"}
	})
	create("reserved prefix", func(p *Profile) { p.Tags = map[string]string{"aws:cloudformation:stack-name": "s"} })
	create("must match", func(p *Profile) { p.Tags = map[string]string{"k": strings.Repeat("v", 257)} })
	create("must match", func(p *Profile) { p.Tags = map[string]string{"k": `{"a":1}`} })
	create("not a private subnet", func(p *Profile) { p.Subnets = []string{l.PublicSubnet} })
	create("Trust Policy", func(p *Profile) { p.Role += "-gone" })
	create("Trust Policy", func(p *Profile) { p.Role = strings.Replace(p.Role, l.ExecutionRoleName, nodeRoleName, 1) })

	for n := 2; n <= 10; n++ {
		create(active, func(p *Profile) { p.Name, p.Selectors = fmt.Sprint("p", n), Namespaces("a", "b", "c", "d", "e") })
	}
	create("ResourceLimitExceededException", func(*Profile) {})
	const raise = `{"ServiceCode": "eks", "QuotaCode": "L-33415657", "DesiredValue": 12}`
	want("APPROVED", quotaCall("RequestServiceQuotaIncrease", raise))
	want("IllegalArgumentException", quotaCall("RequestServiceQuotaIncrease", raise))
	want(`"Value":12`, quotaCall("ListServiceQuotas", `{"ServiceCode": "eks"}`))
	want(`"Value":10`, quotaCall("ListAWSDefaultServiceQuotas", `{"ServiceCode": "eks"}`))

	l.Set(func(s *Settings) { s.ProfileDelay = time.Hour })
	create("CREATING", func(*Profile) {})
	create("ResourceInUseException", func(p *Profile) { p.Name = "next" })
	deletion, err := eksCall(http.MethodDelete, clusterPath+"/fargate-profiles/first", nil)
	l.must(err)
	want("ResourceInUseException", deletion)

	roles := l.Run("aws", "iam", "list-roles", "--query", "Roles[].AssumeRolePolicyDocument.Statement[].Principal.Service")
	if !strings.Contains(roles.Stdout, fargatePrincipal) {
		t.Errorf("no role trusts Fargate: %s", roles)
	}
}
