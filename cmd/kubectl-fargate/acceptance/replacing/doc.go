// Package replacing holds the lab tests of recycle and set-profile. Each watches the pods of its workloads
// throughout, and fails if one of them ever has fewer Ready pods than its floor.
package replacing
