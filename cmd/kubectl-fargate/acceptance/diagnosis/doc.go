// Package diagnosis tests why-pending, doctor, coverage and sidecar in a lab, by
// doing what they print. Its tests need the build tag "lab".
package diagnosis
