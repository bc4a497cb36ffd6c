package snapshot

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// global makes an AWS resource a Fact, given a name.
type global struct{}

func (global) GetNamespace() string { return "" }

// Time reads both forms that the AWS CLI prints: ISO 8601, and version 1's seconds since 1970.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var seconds float64
	if json.Unmarshal(data, &seconds) == nil {
		t.Time = time.Unix(int64(seconds), 0).UTC()
		return nil
	}
	written := strings.Replace(strings.Trim(string(data), `"`), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if parsed, err := time.Parse(layout, written); err == nil {
			t.Time = parsed.UTC().Truncate(time.Second)
			return nil
		}
	}
	return fmt.Errorf("%s is not a time with its zone, such as 2026-12-01T09:30:00Z", data)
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
