package snapshot

// VCPUQuota is the code of "Fargate On-Demand vCPU resource count".
const VCPUQuota = "L-3032A538"

// EKSQuota is one of EKS's quotas on Fargate profiles. The account's values are in EKSQuotas.
type EKSQuota struct {
	Code, What string
	Default    int
}

// The quotas.
// Source: https://docs.aws.amazon.com/general/latest/gr/eks.html#limits_eks
var (
	ProfilesPerCluster  = EKSQuota{"L-33415657", "Fargate profiles", 10}
	SelectorsPerProfile = EKSQuota{"L-D78D8AF8", "selectors in one profile", 5}
	LabelsPerSelector   = EKSQuota{"L-23414FF3", "labels in one selector", 5}
)

// LimitOf is the account's quota, or the default if that was not read.
func (e *EKS) LimitOf(quota EKSQuota) (limit int, read bool) {
	if own, presence := e.EKSQuotas.Named(quota.Code); presence == Found && own.Value != nil {
		return int(*own.Value), true
	}
	return quota.Default, false
}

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
