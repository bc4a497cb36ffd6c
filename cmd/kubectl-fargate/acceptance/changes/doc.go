// Package changes holds the lab tests of the verbs that write, and of why-pending --watch.
package changes
