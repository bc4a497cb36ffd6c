// Package lab runs a likeness of EKS with Fargate on loopback: a real etcd,
// API server, scheduler and controller manager, moto in place of AWS, and a
// stand-in for Fargate. Programs under test reach Kubernetes and AWS through
// proxies that record requests and inject faults.
//
//	l := lab.Start(t)
//	l.CreateProfile(lab.Profile{Name: "web", Selectors: lab.Namespaces("default")})
//	l.Kubectl("create", "deployment", "web", "--image=nginx")
//	l.WaitReady("default", "app=web", 1)
//	l.AWS.Inject(lab.Action("ec2:*"), lab.Deny())
//	result := l.Run("kubectl", "fargate", "doctor")
//
// Methods fail the test rather than return errors. Those that set the scene
// bypass the proxies, so they are neither recorded nor hit by faults. Run,
// Shell and Command act as the user, through the proxies.
//
// The programs come from `go run ./hack/tools`. The lab runs on Linux and macOS.
package lab

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab/internal/standin"
)

// Every lab has one EKS cluster, in an AWS account of its own.
const (
	ClusterName = "lab"
	Region      = "us-west-2"
	// DefaultVersion is the minor version of the lab's API server.
	DefaultVersion = "1.34"
)

// TB is the part of testing.TB that the lab uses. Programs get one from Main.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Cleanup(func())
	TempDir() string
	Context() context.Context
}

// Option makes a lab cheaper to run.
type Option int

// What a lab can do without.
const (
	// NoControllers also turns off ServiceAccount admission, which depends on them.
	NoControllers Option = iota
	// NoScheduler leaves out the default scheduler.
	NoScheduler
	// NoStandIn leaves out Fargate's scheduler and every kubelet. The webhook stays.
	NoStandIn
	// NoRepeatedReads asks moto for a read only once, until the next write to the account.
	// The proxy still records every call, and applies its faults.
	NoRepeatedReads
)

// Lab is a running cluster and account, and one user's view of them.
type Lab struct {
	World

	// Client is an administrator's, and bypasses the proxy.
	Client kubernetes.Interface
	// Kube and AWS are the proxies that Env points at.
	Kube *KubeProxy
	AWS  *Proxy[Call]

	// Kubeconfig is the one in Env, named as by `aws eks update-kubeconfig`.
	Kubeconfig string
	// TokenKubeconfig is as Terraform writes one: only its server tells the cluster.
	TokenKubeconfig string
	// AdminKubeconfig is like Kubeconfig, but bypasses the proxy.
	AdminKubeconfig string
	// Home is the user's home directory.
	Home string

	t        TB
	plane    *controlPlane
	cloud    *cloud
	extraEnv []string
}

// Start starts a lab with a healthy World and no profiles, nodes or pods. It
// stops when the test ends.
func Start(t TB, options ...Option) *Lab {
	t.Helper()
	l := &Lab{t: t}
	var err error
	l.plane, err = newControlPlane(t.TempDir())
	l.must(err)
	t.Cleanup(l.plane.stop)
	l.Client = l.plane.client
	l.cloud = newCloud(l.Client, t.Logf)
	l.cloud.keepsReplies = slices.Contains(options, NoRepeatedReads)
	t.Cleanup(l.cloud.stop)

	var starting errgroup.Group
	starting.Go(func() error { return l.plane.start(t.Context(), options) })
	starting.Go(func() error { return l.cloud.buildWorld(t.Context()) })
	l.must(starting.Wait())
	l.World = l.cloud.world

	l.cloud.webhook = standin.WebhookConfiguration(l.serve(l.cloud.webhookHandler(), &l.plane.cert), l.plane.cert.pem)
	if !slices.Contains(options, NoStandIn) {
		fargate := &standin.Fargate{Client: l.Client, Account: account{l.cloud}, Logf: t.Logf}
		l.cloud.tasks.Go(func() { fargate.Run(l.cloud.ctx) })
	}
	return l.View(t)
}

// View returns the same cluster, account and Settings for another test, with
// new proxies and a new home. Parallel subtests can thus share a lab and still
// have their own faults and records.
func (l *Lab) View(t TB) *Lab {
	t.Helper()
	view := &Lab{
		World:    l.World,
		Client:   l.Client,
		Home:     t.TempDir(),
		t:        t,
		plane:    l.plane,
		cloud:    l.cloud,
		extraEnv: l.extraEnv,
	}
	view.Kube = view.startKubeProxy()
	view.AWS = view.startAWSProxy()
	view.Kubeconfig = view.writeKubeconfig("config", l.ClusterARN, view.Kube.URL, adminUser)
	view.TokenKubeconfig = view.writeKubeconfig("token", "terraform", view.Kube.URL, adminUser)
	view.AdminKubeconfig = view.writeKubeconfig("admin", l.ClusterARN, l.plane.config.Host, adminUser)
	return view
}

func (l *Lab) must(err error) {
	if err != nil {
		l.t.Helper()
		l.t.Fatalf("lab: %v", err)
	}
}
