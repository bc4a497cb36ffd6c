package snapshot

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/fargate"
)

// global makes an AWS resource a Fact, given a name.
type global struct{}

func (global) GetNamespace() string { return "" }

// Time reads both forms that the AWS CLI prints: ISO 8601, and version 1's seconds since 1970.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	var seconds float64
	if string(data) != "null" && json.Unmarshal(data, &seconds) == nil {
		t.Time = time.Unix(int64(seconds), 0).UTC()
		return nil
	}
	err := t.Time.UnmarshalJSON(data)
	t.Time = t.UTC().Truncate(time.Second)
	return err
}

// ARN is an Amazon Resource Name.
type ARN string

func (a ARN) part(i int) string {
	if parts := strings.SplitN(string(a), ":", 6); len(parts) == 6 && parts[0] == "arn" {
		return parts[i]
	}
	return ""
}

// Partition is "aws", "aws-cn" or "aws-us-gov".
func (a ARN) Partition() string { return a.part(1) }

// Service is the part after the partition.
func (a ARN) Service() string { return a.part(2) }

// Region is empty for IAM.
func (a ARN) Region() string { return a.part(3) }

// Account is the twelve-digit account ID.
func (a ARN) Account() string { return a.part(4) }

// Name is the last segment, such as a role's name.
func (a ARN) Name() string { return string(a[strings.LastIndex(string(a), "/")+1:]) }

// WithoutPath is a role's ARN as aws-auth must spell it.
func (a ARN) WithoutPath() ARN {
	if prefix, _, found := strings.Cut(string(a), ":role/"); found {
		return ARN(prefix + ":role/" + a.Name())
	}
	return a
}

// AuthMode says where a cluster looks up IAM principals.
type AuthMode string

// The authentication modes.
const (
	ConfigMapAuth AuthMode = "CONFIG_MAP"
	BothAuth      AuthMode = "API_AND_CONFIG_MAP"
	APIAuth       AuthMode = "API"
)

// EKSCluster is DescribeCluster's answer.
type EKSCluster struct {
	global
	Name         string     `json:"name"`
	ARN          ARN        `json:"arn,omitempty"`
	Version      string     `json:"version,omitempty"`
	Endpoint     string     `json:"endpoint,omitempty"`
	VPC          ClusterVPC `json:"resourcesVpcConfig"`
	AccessConfig struct {
		Mode AuthMode `json:"authenticationMode,omitempty"`
	} `json:"accessConfig"`
	AutoMode struct {
		Enabled bool `json:"enabled"`
	} `json:"computeConfig"`
}

// ClusterVPC is where the control plane stands, and who may reach it.
type ClusterVPC struct {
	ID           string   `json:"vpcId,omitempty"`
	Subnets      []string `json:"subnetIds,omitempty"`
	ExtraGroups  []string `json:"securityGroupIds,omitempty"`
	ClusterGroup string   `json:"clusterSecurityGroupId,omitempty"`
	Public       bool     `json:"endpointPublicAccess"`
	Private      bool     `json:"endpointPrivateAccess"`
	PublicCIDRs  []string `json:"publicAccessCidrs,omitempty"`
}

// GetName implements Fact.
func (c *EKSCluster) GetName() string { return c.Name }

// Status is the state of a profile, node group or add-on.
type Status string

// The statuses that rules tell apart.
const (
	Active   Status = "ACTIVE"
	Creating Status = "CREATING"
	Updating Status = "UPDATING"
	Deleting Status = "DELETING"
)

// Profile is a Fargate profile.
type Profile struct {
	global
	Name      string             `json:"fargateProfileName"`
	ARN       ARN                `json:"fargateProfileArn,omitempty"`
	Cluster   string             `json:"clusterName,omitempty"`
	Status    Status             `json:"status"`
	Created   Time               `json:"createdAt,omitzero"`
	Role      ARN                `json:"podExecutionRoleArn"`
	Subnets   []string           `json:"subnets"`
	Selectors []fargate.Selector `json:"selectors"`
	Health    struct {
		Issues []Issue `json:"issues,omitempty"`
	} `json:"health"`
}

// Issue is a health issue that EKS reports.
type Issue struct {
	Code      string   `json:"code"`
	Message   string   `json:"message"`
	Resources []string `json:"resourceIds,omitempty"`
}

func (i Issue) String() string {
	if len(i.Resources) == 0 {
		return i.Code + ": " + i.Message
	}
	return fmt.Sprintf("%s: %s (%s)", i.Code, i.Message, strings.Join(i.Resources, ", "))
}

// GetName implements Fact.
func (p *Profile) GetName() string { return p.Name }

// Matches reports whether any selector takes such a pod.
func (p *Profile) Matches(namespace string, labels map[string]string) bool {
	return slices.ContainsFunc(p.Selectors, func(s fargate.Selector) bool { return s.Matches(namespace, labels) })
}

// Overlaps reports whether the profiles compete for pods.
func (p *Profile) Overlaps(other *Profile) bool {
	return slices.ContainsFunc(p.Selectors, func(s fargate.Selector) bool {
		return slices.ContainsFunc(other.Selectors, s.Overlaps)
	})
}

// Matching is the profiles that select such a pod, whatever their status, by name.
func (e *EKS) Matching(namespace string, labels map[string]string) []*Profile {
	var matching []*Profile
	for _, profile := range e.Profiles.All() {
		if profile.Matches(namespace, labels) {
			matching = append(matching, profile)
		}
	}
	return matching
}

// Taking is the active profile that would take such a pod now: the one that its
// label chooses, else the first by name. It is nil if there is none.
func (e *EKS) Taking(namespace string, labels map[string]string) *Profile {
	var first *Profile
	for _, profile := range e.Matching(namespace, labels) {
		if profile.Status == Active && (first == nil || profile.Name == labels[fargate.ProfileLabel]) {
			first = profile
		}
	}
	return first
}

// ExecutionRoles is the distinct roles of all profiles.
func (e *EKS) ExecutionRoles() []ARN {
	var roles []ARN
	for _, profile := range e.Profiles.All() {
		if profile.Role != "" && !slices.Contains(roles, profile.Role) {
			roles = append(roles, profile.Role)
		}
	}
	return roles
}

// Nodegroup is a managed node group. One that was only listed has no Status.
type Nodegroup struct {
	global
	Name    string            `json:"nodegroupName"`
	Status  Status            `json:"status,omitempty"`
	Role    ARN               `json:"nodeRole,omitempty"`
	AMIType string            `json:"amiType,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Taints  []GroupTaint      `json:"taints,omitempty"`
	Scaling struct {
		Min     int `json:"minSize"`
		Max     int `json:"maxSize"`
		Desired int `json:"desiredSize"`
	} `json:"scalingConfig"`
	Resources struct {
		AutoScalingGroups []struct {
			Name string `json:"name"`
		} `json:"autoScalingGroups,omitempty"`
	} `json:"resources"`
}

// GetName implements Fact.
func (n *Nodegroup) GetName() string { return n.Name }

// NodeTaints is the group's taints in Kubernetes' spelling.
func (n *Nodegroup) NodeTaints() []corev1.Taint {
	taints := make([]corev1.Taint, len(n.Taints))
	for i, taint := range n.Taints {
		taints[i] = corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: Effects[taint.Effect]}
	}
	return taints
}

// GroupTaint is a taint in EKS's spelling.
type GroupTaint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Effects maps EKS's spelling of an effect to Kubernetes'.
var Effects = map[string]corev1.TaintEffect{
	"NO_SCHEDULE":        corev1.TaintEffectNoSchedule,
	"NO_EXECUTE":         corev1.TaintEffectNoExecute,
	"PREFER_NO_SCHEDULE": corev1.TaintEffectPreferNoSchedule,
}

// GroupTaintOf spells a taint as EKS does.
func GroupTaintOf(taint corev1.Taint) GroupTaint {
	spelt := GroupTaint{Key: taint.Key, Value: taint.Value}
	for effect, inKubernetes := range Effects {
		if inKubernetes == taint.Effect {
			spelt.Effect = effect
		}
	}
	return spelt
}

// Addon is a managed add-on. One that was only listed has no Status.
type Addon struct {
	global
	Name   string `json:"addonName"`
	Status Status `json:"status,omitempty"`
	Values string `json:"configurationValues,omitempty"`
}

// GetName implements Fact.
func (a *Addon) GetName() string { return a.Name }

// AccessEntry lets an IAM principal into the cluster. One that was only listed has no Type.
type AccessEntry struct {
	global
	Principal ARN    `json:"principalArn"`
	Type      string `json:"type,omitempty"`
}

// GetName implements Fact.
func (a *AccessEntry) GetName() string { return string(a.Principal.WithoutPath()) }

// Association gives a service account a role through EKS Pod Identity.
type Association struct {
	Namespace      string `json:"namespace"`
	ServiceAccount string `json:"serviceAccount"`
	ID             string `json:"associationId,omitempty"`
}

// GetNamespace implements Fact.
func (a *Association) GetNamespace() string { return a.Namespace }

// GetName implements Fact.
func (a *Association) GetName() string { return a.ServiceAccount }

// VCPUQuota is the code of "Fargate On-Demand vCPU resource count".
const VCPUQuota = "L-3032A538"

// Quota is a service quota.
type Quota struct {
	global
	Code  string   `json:"QuotaCode"`
	Value *float64 `json:"Value"`
}

// GetName implements Fact.
func (q *Quota) GetName() string { return q.Code }

// Metric is the vCPUs that the account runs on Fargate, newest first.
type Metric struct {
	global
	ID     string    `json:"Id"`
	Values []float64 `json:"Values"`
}

// GetName implements Fact.
func (m *Metric) GetName() string { return m.ID }

// Price is a region's hourly rates from the Price List API.
type Price struct {
	global
	Region   string  `json:"region"`
	VCPUHour float64 `json:"vcpuHour"`
	GBHour   float64 `json:"gbHour"`
	ReadAt   Time    `json:"readAt"`
}

// GetName implements Fact.
func (p *Price) GetName() string { return p.Region }
