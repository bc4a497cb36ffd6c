//go:build lab

package lab

import (
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

const testProfileLabel = "eks.amazonaws.com/fargate-profile"

// TestReplacing covers what a program meets when it replaces pods and profiles.
func TestReplacing(t *testing.T) {
	t.Parallel()
	shared := Start(t, NoScheduler)
	// Each part has a namespace and an active profile with the name given, and starts from the default settings.
	part := func(what, name string, body func(t *testing.T, l *Lab, name string)) {
		t.Run(what, func(t *testing.T) {
			l := shared.View(t)
			l.Kubectl("create", "namespace", name)
			l.CreateProfile(Profile{Name: name, Selectors: Namespaces(name)})
			l.Eventually("the service account", func() bool {
				_, err := l.Client.CoreV1().ServiceAccounts(name).Get(t.Context(), "default", metav1.GetOptions{})
				return err == nil
			})
			before := l.Settings()
			defer func() {
				l.Set(func(s *Settings) { *s = before })
				for _, left := range l.ProfileNames() {
					l.DeleteProfile(left)
				}
			}()
			body(t, l, name)
		})
	}

	part("the first name wins, unless a label names another", "mid", func(t *testing.T, l *Lab, name string) {
		l.CreateProfile(Profile{Name: "zed", Selectors: Namespaces(name)})
		l.CreateProfile(Profile{Name: "abe", Selectors: Namespaces(name)})
		l.CreateProfile(Profile{Name: "aaa", Selectors: Namespaces("elsewhere")})
		for asked, want := range map[string]string{"": "abe", "zed": "zed", "aaa": "", "absent": ""} {
			if got := l.pickedProfile(name, asked); got != want {
				t.Errorf("with the label %q: got profile %q, want %q", asked, got, want)
			}
		}
	})

	part("the webhook lags a new profile", "old", func(t *testing.T, l *Lab, name string) {
		l.Set(func(s *Settings) { s.ProfileDelay, s.WebhookDelay = 0, time.Second })
		began := time.Now()
		l.must(l.requestProfile("new", name))
		if status := l.DescribeProfile("new").Status; status != active {
			t.Errorf("the profile is %s", status)
		}
		l.Eventually("the webhook", func() bool { return l.pickedProfile(name, "") == "new" })
		atLeast(t, time.Second, began)
	})

	part("a deletion hides, blocks other changes, and ignores a PDB", "gone", func(t *testing.T, l *Lab, name string) {
		l.CreateProfile(Profile{Name: "other", Selectors: Namespaces("other")})
		l.createPod(name, "web")
		l.WaitReady(name, "", 1)
		l.Kubectl("create", "pdb", "web", "-n", name, "--selector=app=web", "--min-available=1")
		first := l.DescribeProfile(name).ARN

		l.Set(func(s *Settings) { s.StaleStatusDelay, s.DeletionDelay = 2*time.Second, time.Second })
		began := time.Now()
		l.must(l.requestDeletion(name))
		if status := l.DescribeProfile(name).Status; status != active {
			t.Errorf("just after the call, the profile reads %s", status)
		}
		for what, err := range map[string]error{
			"create it":      l.requestProfile(name, name),
			"delete it":      l.requestDeletion(name),
			"create another": l.requestProfile("next", name),
			"delete another": l.requestDeletion("other"),
		} {
			if !strings.Contains(fmt.Sprint(err), "ResourceInUseException") {
				t.Errorf("%s: got %v", what, err)
			}
		}
		if got := l.pickedProfile(name, ""); got != "" {
			t.Errorf("a new pod still gets profile %s", got)
		}
		l.WaitReady(name, "", 0)
		l.Eventually(deleting, func() bool { return l.DescribeProfile(name).Status == deleting })
		l.Eventually("the end", func() bool { return !slices.Contains(l.ProfileNames(), name) })
		atLeast(t, 3*time.Second, began)

		l.must(l.requestProfile(name, name))
		if second := l.DescribeProfile(name).ARN; second == first || path.Dir(second) != path.Dir(first) {
			t.Errorf("want only a new ID, got %s and then %s", first, second)
		}
	})

	part("a profile has tags", "tags", func(t *testing.T, l *Lab, _ string) {
		eks := func(words, args string) {
			t.Helper()
			if got := l.Run("aws", strings.Fields("eks "+args)...).String(); !strings.Contains(got, words) {
				t.Errorf("%s: want %q, got %s", args, words, got)
			}
		}
		eks(`"team": "shop"`, "create-fargate-profile --cluster-name lab --fargate-profile-name tagged "+
			"--selectors namespace=a --tags team=shop,a/b=1,c=2 --pod-execution-role-arn "+l.ExecutionRole)
		arn := l.DescribeProfile("tagged").ARN
		eks("exit status 0", "untag-resource --tag-keys a/b c --resource-arn "+arn)
		eks("exit status 0", "tag-resource --tags env=prod --resource-arn "+arn)
		eks("reserved prefix", "tag-resource --tags aws:x=1 --resource-arn "+arn)
		eks("NotFoundException", "untag-resource --tag-keys team --resource-arn "+path.Dir(arn)+"/earlier")
		eks(`"env": "prod"`, "list-tags-for-resource --resource-arn "+arn)
		if got := l.DescribeProfile("tagged").Tags; !maps.Equal(got, map[string]string{"team": "shop", "env": "prod"}) {
			t.Errorf("the tags are %v", got)
		}
		if got := l.AWS.Writes()[1].Action; got != "eks:UntagResource" {
			t.Errorf("recorded as %s", got)
		}
	})

	part("a node keeps the version that the cluster had", "skew", func(t *testing.T, l *Lab, name string) {
		for _, version := range []string{"1.32", DefaultVersion} {
			l.Set(func(s *Settings) { s.Version = version })
			l.createPod(name, version)
			l.WaitReady(name, "app="+version, 1)
		}
		for _, pod := range l.Pods(name, "") {
			node, err := l.Client.CoreV1().Nodes().Get(t.Context(), pod.Spec.NodeName, metav1.GetOptions{})
			l.must(err)
			if got := node.Status.NodeInfo.KubeletVersion; !strings.HasPrefix(got, "v"+pod.Name+".") {
				t.Errorf("a pod from %s has kubelet %s", pod.Name, got)
			}
		}
	})

	part("a pod takes time to start, and to end once evicted", "slow", func(t *testing.T, l *Lab, name string) {
		l.Set(func(s *Settings) { s.ColdStart, s.ShutdownDelay = time.Second, time.Second })
		began := time.Now()
		l.createPod(name, "web")
		node := l.WaitReady(name, "", 1)[0].Spec.NodeName
		atLeast(t, time.Second, began)

		config, err := clientcmd.BuildConfigFromFlags("", l.Kubeconfig)
		l.must(err)
		user := kubernetes.NewForConfigOrDie(config).CoreV1().Pods(name)
		began = time.Now()
		for _, dryRun := range [][]string{{metav1.DryRunAll}, nil} {
			l.must(user.EvictV1(t.Context(), &policyv1.Eviction{
				ObjectMeta:    metav1.ObjectMeta{Namespace: name, Name: "web"},
				DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun},
			}))
		}
		if writes := l.Kube.Writes(); len(writes) != 1 {
			t.Errorf("want one write, and not the dry run: %v", writes)
		}
		l.WaitReady(name, "", 0)
		atLeast(t, time.Second, began)
		if _, err := l.Client.CoreV1().Nodes().Get(t.Context(), node, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			t.Errorf("the node is left: %v", err)
		}
	})

	part("a missing image stops only new pods, until it is back", "pull", func(_ *testing.T, l *Lab, name string) {
		l.createPod(name, "old")
		l.WaitReady(name, "app=old", 1)
		l.Set(func(s *Settings) { s.MissingImages = []string{"image"} })
		l.createPod(name, "new")
		l.WaitPods(name, "app=new", 1, func(pod *corev1.Pod) bool {
			return podCondition(pod, corev1.PodReady).Status == corev1.ConditionFalse &&
				pod.Status.ContainerStatuses[0].State.Waiting.Reason == "ImagePullBackOff"
		})
		l.WaitReady(name, "app=old", 1)
		l.Set(func(s *Settings) { s.MissingImages = nil })
		l.WaitReady(name, "app=new", 1)
	})
}

func atLeast(t *testing.T, want time.Duration, since time.Time) {
	t.Helper()
	if got := time.Since(since); got < want {
		t.Errorf("it took %s, want at least %s", got, want)
	}
}

func testPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "image"}}},
	}
}

func (l *Lab) createPod(namespace, name string) {
	l.t.Helper()
	_, err := l.Client.CoreV1().Pods(namespace).Create(l.t.Context(), testPod(name), metav1.CreateOptions{})
	l.must(err)
}

// pickedProfile is the profile that the webhook gives a pod that asks for one, or for none. It is "" if there is none.
func (l *Lab) pickedProfile(namespace, asked string) string {
	l.t.Helper()
	pod := testPod("probe")
	if asked != "" {
		pod.Labels[testProfileLabel] = asked
	}
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	pod, err := l.Client.CoreV1().Pods(namespace).Create(l.t.Context(), pod, dryRun)
	l.must(err)
	if pod.Spec.SchedulerName == corev1.DefaultSchedulerName {
		return ""
	}
	return pod.Labels[testProfileLabel]
}

func (l *Lab) requestProfile(name, namespace string) error {
	return l.requestEKS(http.MethodPost, "", Profile{Name: name, Selectors: Namespaces(namespace), Role: l.ExecutionRole})
}

func (l *Lab) requestDeletion(name string) error {
	return l.requestEKS(http.MethodDelete, "/"+name, Profile{})
}

func (l *Lab) requestEKS(method, suffix string, input Profile) error {
	call, err := eksCall(method, clusterPath+"/fargate-profiles"+suffix, input)
	l.must(err)
	_, err = l.cloud.serve(l.t.Context(), call)
	return err
}
