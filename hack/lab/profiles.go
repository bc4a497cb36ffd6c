package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-fargate/kubectl-fargate/hack/lab/internal/standin"
)

const (
	active   = "ACTIVE"
	creating = "CREATING"
	deleting = "DELETING"
)

// Selector picks pods for a profile: {Namespace string, Labels map[string]string}.
type Selector = standin.Selector

// Namespaces returns a selector for the whole of each namespace.
func Namespaces(names ...string) []Selector {
	var selectors []Selector
	for _, name := range names {
		selectors = append(selectors, Selector{Namespace: name})
	}
	return selectors
}

// Profile is a Fargate profile. Role and Subnets default to the World's.
type Profile struct {
	Name      string            `json:"fargateProfileName"`
	Selectors []Selector        `json:"selectors"`
	Role      string            `json:"podExecutionRoleArn"`
	Subnets   []string          `json:"subnets"`
	Tags      map[string]string `json:"tags,omitempty"`
}

// profile mirrors one in moto, so that the webhook need not ask there.
type profile struct {
	standin.Profile
	arn, token string
	// tags are kept here because moto can change only a cluster's. The map is replaced, never edited.
	tags map[string]string

	activeAt, webhookAt time.Time
	// staleUntil is zero until the profile is deleted.
	staleUntil time.Time
}

// CreateProfile creates a profile that matches pods at once. Unlike a call
// through the proxy, it is not held to the quotas, and accepts any role and subnet.
func (l *Lab) CreateProfile(p Profile) {
	l.t.Helper()
	p.Role = cmp.Or(p.Role, l.ExecutionRole)
	l.must(l.cloud.addProfile(l.t.Context(), p, "", 0, 0))
}

// ProfileNames lists the cluster's profiles, in order.
func (l *Lab) ProfileNames() []string { return slices.Sorted(maps.Keys(l.cloud.profileStatuses())) }

// ProfileDescription is a profile as DescribeFargateProfile gives it.
type ProfileDescription struct {
	Profile
	ARN    string `json:"fargateProfileArn"`
	Status string `json:"status"`
}

// DescribeProfile describes a profile, which must exist.
func (l *Lab) DescribeProfile(name string) ProfileDescription {
	l.t.Helper()
	body, err := l.cloud.describeProfile(l.t.Context(), profileCall(http.MethodGet, name))
	l.must(err)
	description, err := decodeProfile(body)
	l.must(err)
	return description
}

func decodeProfile(body []byte) (ProfileDescription, error) {
	var output struct{ FargateProfile ProfileDescription }
	err := json.Unmarshal(body, &output)
	return output.FargateProfile, err
}

// DeleteProfile deletes a profile at once and, as EKS does, its pods.
func (l *Lab) DeleteProfile(name string) {
	l.t.Helper()
	l.cloud.changing.Lock()
	defer l.cloud.changing.Unlock()
	l.must(l.cloud.removeProfile(l.t.Context(), name))
	l.must(l.cloud.deletePodsOf(l.t.Context(), name))
}

func profileCall(method, name string) Call {
	return Call{Region: Region, Method: method, Path: clusterPath + "/fargate-profiles/" + name, service: "eks"}
}

func (c *cloud) createProfile(ctx context.Context, call Call) ([]byte, error) {
	var input struct {
		Profile
		ClientRequestToken string
	}
	if err := call.decode(&input); err != nil {
		return nil, err
	}
	earlier, exists := c.profile(input.Name)
	if !exists || earlier.token == "" || earlier.token != input.ClientRequestToken {
		if err := c.admitProfile(ctx, input.Profile); err != nil {
			return nil, err
		}
		s := c.current()
		if err := c.addProfile(ctx, input.Profile, input.ClientRequestToken, s.ProfileDelay, s.WebhookDelay); err != nil {
			return nil, err
		}
	}
	return c.describeProfile(ctx, profileCall(http.MethodGet, input.Name))
}

func (c *cloud) profile(name string) (profile, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p, exists := c.profiles[name]
	return p, exists
}

func (c *cloud) addProfile(ctx context.Context, p Profile, token string, delay, webhookDelay time.Duration) error {
	if len(p.Subnets) == 0 {
		p.Subnets = c.world.PrivateSubnets
	}
	var params []string
	for i, subnet := range p.Subnets {
		params = append(params, fmt.Sprintf("SubnetId.%d=%s", i+1, subnet))
	}
	subnets, err := c.query(ctx, "ec2:DescribeSubnets", params...)
	if err != nil {
		return eksError(http.StatusBadRequest, "%v", err)
	}
	added := profile{Profile: standin.Profile{Name: p.Name, Role: p.Role, Selectors: p.Selectors}, token: token}
	for _, zone := range subnets.all("availabilityZone") {
		added.Zones = append(added.Zones, zone.Text)
	}

	if err := c.registerWebhook(ctx); err != nil {
		return err
	}
	call, err := eksCall(http.MethodPost, clusterPath+"/fargate-profiles", p)
	if err != nil {
		return err
	}
	body, err := c.forward(ctx, call)
	if err != nil {
		return err
	}
	created, err := decodeProfile(body)
	if err != nil {
		return err
	}
	added.arn, added.tags = created.ARN, created.Tags
	if err := c.authorize(ctx, p.Role); err != nil {
		return err
	}
	added.activeAt = time.Now().Add(delay)
	added.webhookAt = added.activeAt.Add(webhookDelay)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.profiles[p.Name] = added
	return nil
}

func (c *cloud) profileStatuses() map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	statuses := map[string]string{}
	for name, p := range c.profiles {
		statuses[name] = c.profileStatus(p)
	}
	return statuses
}

// profileStatus is the true status, which a description may lag. It needs c.mu held.
func (c *cloud) profileStatus(p profile) string {
	switch {
	case !p.staleUntil.IsZero():
		return deleting
	case time.Now().Before(p.activeAt):
		return cmp.Or(c.settings.ProfileStatus[p.Name], creating)
	}
	return cmp.Or(c.settings.ProfileStatus[p.Name], active)
}

func (c *cloud) describeProfile(ctx context.Context, call Call) ([]byte, error) {
	name := call.resourceName()
	c.mu.Lock()
	fields := object{"status": creating, "health": health(c.settings.ProfileIssues[name])}
	if p, exists := c.profiles[name]; exists {
		fields["status"], fields["tags"] = c.profileStatus(p), p.tags
		if time.Now().Before(p.staleUntil) {
			fields["status"] = active
		}
	}
	c.mu.Unlock()
	return c.amend(ctx, call, fields)
}

func (c *cloud) deleteProfile(ctx context.Context, call Call) ([]byte, error) {
	name := call.resourceName()
	p, exists := c.profile(name)
	if !exists {
		return nil, eksError(http.StatusNotFound, "No Fargate Profile found with name: %s.", name)
	}
	if err := c.refuseSecondChange("delete", name); err != nil {
		return nil, err
	}
	s := c.current()
	p.staleUntil = time.Now().Add(s.StaleStatusDelay)
	c.mu.Lock()
	c.profiles[name] = p
	c.mu.Unlock()

	c.later(s.StaleStatusDelay+s.DeletionDelay, func(ctx context.Context) error {
		c.changing.Lock()
		defer c.changing.Unlock()
		if current, _ := c.profile(name); current.arn != p.arn {
			return nil // Lab.DeleteProfile came first
		}
		return c.removeProfile(ctx, name)
	})
	if err := c.deletePodsOf(ctx, name); err != nil {
		return nil, err
	}
	return c.amend(ctx, profileCall(http.MethodGet, name), object{"status": deleting, "tags": p.tags})
}

// removeProfile needs c.changing held.
func (c *cloud) removeProfile(ctx context.Context, name string) error {
	if _, err := c.forward(ctx, profileCall(http.MethodDelete, name)); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.profiles, name)
	return nil
}

// deletePodsOf deletes and does not evict, so no PodDisruptionBudget holds it back.
func (c *cloud) deletePodsOf(ctx context.Context, name string) error {
	pods, err := c.client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{
		LabelSelector: "eks.amazonaws.com/fargate-profile=" + name,
		FieldSelector: "spec.schedulerName=fargate-scheduler",
	})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if err := c.client.CoreV1().
			Pods(pod.Namespace).
			Delete(ctx, pod.Name, metav1.DeleteOptions{}); err != nil &&
			!apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
