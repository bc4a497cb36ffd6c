package v1

// Usage is the result of top.
type Usage struct {
	Header
	// Prices is absent where the region's rates are unknown.
	Prices *Prices `json:"prices,omitempty"`
	// Label is the key of --by label=KEY. Each item then has the kind KindLabel.
	Label string      `json:"label,omitempty"`
	Items []UsageItem `json:"items"`
	Total Amounts     `json:"total"`
	Footer
}

// KindLabel is the kind of an item that sums the pods with one value of a label. Its name is the value, or "<none>".
const KindLabel = "Label"

// UsageItem is a pod, or the sum of the pods of a workload, namespace, profile or label value.
type UsageItem struct {
	Object  ObjectReference  `json:"object"`
	Owner   *ObjectReference `json:"owner,omitempty"`
	Profile string           `json:"profile,omitempty"`
	Amounts
	Findings []Finding `json:"findings"`
}

// Amounts holds the requests, Fargate size, usage and cost of one or more pods.
type Amounts struct {
	Pods      int   `json:"pods"`
	Requested Size  `json:"requested"`
	Size      *Size `json:"size,omitempty"`
	// Unbilled counts the pods that have no node yet. They are in Requested and Size, but not in Cost.
	Unbilled int `json:"unbilledPods,omitempty"`
	// Predicted is set when a size was computed, not read from its pod.
	Predicted bool `json:"predicted,omitempty"`
	// Used is one sample from the metrics API.
	Used *Size `json:"used,omitempty"`
	Cost *Cost `json:"cost,omitempty"`
	// Savings is absent if the findings would not lower Cost.
	Savings *Savings `json:"savings,omitempty"`
}

// Savings is how much less the pods would cost if the findings were fixed. A pod counts once, with its largest saving.
type Savings struct {
	Monthly float64 `json:"monthly"`
	// Likely is the part of Monthly that depends on one sample of usage.
	Likely float64 `json:"likely,omitempty"`
}

// Cost is in the currency of the report's Prices. A month has 730 hours.
type Cost struct {
	Hourly  float64 `json:"hourly"`
	Monthly float64 `json:"monthly"`
}

// Prices is the hourly rates used, and where they came from.
type Prices struct {
	Region   string  `json:"region,omitempty"`
	VCPUHour float64 `json:"vcpuHour"`
	GBHour   float64 `json:"gbHour"`
	Source   string  `json:"source"`
	// Currency is CNY in China. Elsewhere it is left out, and means USD.
	Currency string `json:"currency,omitempty"`
}
