// Command lab starts a lab to try things in by hand, until it is interrupted.
//
//	go run ./hack/lab/cmd/lab -env /tmp/lab.env &
//	(. /tmp/lab.env; kubectl get pods -A; aws eks list-clusters)
package main

import (
	"flag"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab"
)

func main() {
	env := flag.String("env", filepath.Join(os.TempDir(), "fargate-lab.env"), "file to write the environment to")
	namespaces := flag.String("profile", "", "create a profile for these comma-separated namespaces")
	nodes := flag.Int("nodes", 0, "create a managed node group of this size")
	coreDNS := flag.Bool("coredns", false, "install CoreDNS")
	coldStart := flag.Duration("cold-start", 0, "make each Fargate pod wait this much longer for its node")
	flag.Parse()

	lab.Main(func(t lab.TB) {
		l := lab.Start(t)
		l.Set(func(s *lab.Settings) { s.ColdStart += *coldStart })
		if *namespaces != "" {
			l.CreateProfile(lab.Profile{Name: "default", Selectors: lab.Namespaces(strings.Split(*namespaces, ",")...)})
		}
		if *nodes > 0 {
			l.CreateNodegroup(lab.Nodegroup{Name: "workers", Size: *nodes})
		}
		if *coreDNS {
			l.InstallCoreDNS(nil)
		}
		l.WriteEnv(*env)
		t.Logf("ready: source %s in another shell\n%+v", *env, l.World)
		<-t.Context().Done()
	})
}
