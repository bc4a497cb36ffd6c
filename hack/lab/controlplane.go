package lab

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	adminUser = "admin"
	// The API server reads its tokens once, so users are made in advance.
	maxUsers = 500
	// lazyGC trades memory for processor time in the Go programs that set the scene.
	lazyGC = "GOGC=300"
)

//go:embed manifests/securitygrouppolicy.yaml
var securityGroupPolicyCRD []byte

type controlPlane struct {
	dir       string
	port      int
	secret    string
	cert      certificate
	config    *rest.Config
	client    kubernetes.Interface
	processes []*process
	users     atomic.Int32
}

func newControlPlane(dir string) (*controlPlane, error) {
	p := &controlPlane{dir: dir, secret: rand.Text()}
	var err error
	if p.port, err = freePort(); err != nil {
		return nil, err
	}
	if p.cert, err = newCertificate(); err != nil {
		return nil, err
	}
	p.config = &rest.Config{
		Host:            "https://" + loopback(p.port),
		BearerToken:     p.token(adminUser),
		TLSClientConfig: rest.TLSClientConfig{CAData: p.cert.pem},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	protobuf := rest.CopyConfig(p.config)
	protobuf.ContentType = runtime.ContentTypeProtobuf
	if p.client, err = kubernetes.NewForConfig(protobuf); err != nil {
		return nil, err
	}

	tokens := fmt.Appendf(nil, "%s,%s,0,system:masters\n", p.token(adminUser), adminUser)
	for n := 1; n <= maxUsers; n++ {
		tokens = fmt.Appendf(tokens, "%s,%s,%d\n", p.token(userName(n)), userName(n), n)
	}
	return p, errors.Join(
		os.WriteFile(p.file("tokens.csv"), tokens, 0o600),
		os.WriteFile(p.file("tls.crt"), p.cert.pem, 0o600),
		os.WriteFile(p.file("tls.key"), p.cert.keyPEM, 0o600),
		clientcmd.WriteToFile(p.kubeconfig(ClusterName, p.config.Host, adminUser), p.file("kubeconfig")),
	)
}

func userName(n int) string                      { return fmt.Sprintf("user-%d", n) }
func (p *controlPlane) token(user string) string { return user + "-" + p.secret }
func (p *controlPlane) file(name string) string  { return filepath.Join(p.dir, name) }

func (p *controlPlane) start(ctx context.Context, options []Option) error {
	etcd, err := p.startEtcd(ctx)
	if err != nil {
		return err
	}
	controllers := !slices.Contains(options, NoControllers)
	if err := p.startAPIServer(ctx, etcd, controllers); err != nil {
		return err
	}
	if err := p.client.Discovery().RESTClient().Post().AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").
		SetHeader("Content-Type", "application/yaml").Body(securityGroupPolicyCRD).Do(ctx).Error(); err != nil {
		return fmt.Errorf("define SecurityGroupPolicy: %w", err)
	}

	common := []string{
		"--kubeconfig=" + p.file("kubeconfig"), "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=1000", "--kube-api-burst=2000",
	}
	if !slices.Contains(options, NoScheduler) {
		if err := p.run(ctx, nil, "kube-scheduler", common...); err != nil {
			return err
		}
	}
	if !controllers {
		return nil
	}
	hasServiceAccount := func(ctx context.Context) error {
		_, err := p.client.CoreV1().ServiceAccounts(metav1.NamespaceSystem).Get(ctx, "default", metav1.GetOptions{})
		return err
	}
	// Nodes send no heartbeats, so their lifecycle controller would mark them lost.
	return p.run(ctx, hasServiceAccount, "kube-controller-manager", append(common,
		"--controllers=*,-node-lifecycle-controller", "--root-ca-file="+p.file("tls.crt"),
		"--flex-volume-plugin-dir="+p.file("flex"), "--pvclaimbinder-sync-period=1s")...)
}

func (p *controlPlane) startEtcd(ctx context.Context) (string, error) {
	port, err := freePort()
	if err != nil {
		return "", err
	}
	url := "http://" + loopback(port)
	return url, p.run(ctx, listening(port), "etcd",
		"--data-dir="+p.file("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+url, "--advertise-client-urls="+url, "--listen-peer-urls=http://"+loopback(0),
		// This etcd cannot be asked for its progress, and without reports a watch
		// on a quiet resource times out waiting for the API server's cache.
		// That takes 3 s, and a report can take two intervals. Reports are most of an idle lab's work.
		"--experimental-watch-progress-notify-interval=750ms",
		// The lone member elects itself only after a time-out.
		"--heartbeat-interval=10", "--election-timeout=100")
}

func (p *controlPlane) startAPIServer(ctx context.Context, etcd string, controllers bool) error {
	// Nothing would lift the not-ready taint from a new node.
	disabled := "TaintNodesByCondition"
	if !controllers {
		disabled += ",ServiceAccount"
	}
	ready := func(ctx context.Context) error {
		if err := p.client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
			return err
		}
		_, err := p.client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	}
	return p.run(ctx, ready, "kube-apiserver",
		"--etcd-servers="+etcd,
		"--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", p.port),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--tls-cert-file="+p.file("tls.crt"), "--tls-private-key-file="+p.file("tls.key"),
		"--authorization-mode=RBAC", "--token-auth-file="+p.file("tokens.csv"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file="+p.file("tls.key"), "--service-account-signing-key-file="+p.file("tls.key"),
		"--service-cluster-ip-range=172.20.0.0/16", "--allow-privileged",
		"--disable-admission-plugins="+disabled,
		// Nodes have no kubelet and no address of this type, so asking for logs
		// fails at once instead of dialling their made-up addresses.
		"--kubelet-preferred-address-types=ExternalDNS",
		"--feature-gates=MutatingAdmissionPolicy=true",
		"--runtime-config=admissionregistration.k8s.io/v1beta1=true")
}

func (p *controlPlane) run(ctx context.Context, ready func(context.Context) error, name string, args ...string) error {
	child, err := startProcess([]string{lazyGC}, name, args...)
	if err != nil {
		return err
	}
	p.processes = append(p.processes, child)
	if ready == nil {
		return nil
	}
	return child.await(ctx, ready)
}

func (p *controlPlane) stop() {
	for _, child := range slices.Backward(p.processes) {
		child.stop()
	}
}
