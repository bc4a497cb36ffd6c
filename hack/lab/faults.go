package lab

import (
	"net/http"
	"sync/atomic"
	"time"
)

// Fault intercepts a request, which next would serve. The ready-made ones suit
// both proxies unless they say otherwise. Faults run on the proxy's goroutines,
// where a test may report errors but should not call Fatal.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Times limits the fault to the first n requests it meets.
func (f Fault) Times(n int) Fault { return f.when(func(i int) bool { return i <= n }) }

// Nth limits the fault to the nth request it meets, counting from 1. One such
// fault injected into both proxies counts across them.
func (f Fault) Nth(n int) Fault { return f.when(func(i int) bool { return i == n }) }

func (f Fault) when(applies func(int) bool) Fault {
	var count atomic.Int64
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if applies(int(count.Add(1))) {
			f(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	}
}

type failure int

const (
	denied failure = iota
	throttled
	broken
	expired
)

func (f failure) inject(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	messageOf(r).fail(w, f)
}

// Deny refuses as RBAC or IAM would.
func Deny() Fault { return denied.inject }

// Throttle answers 429 with Retry-After: 1, or the AWS service's throttling error.
func Throttle() Fault { return throttled.inject }

// ServerError answers 500.
func ServerError() Fault { return broken.inject }

// ExpiredCredentials answers 401, or the AWS service's expired-token error.
func ExpiredCredentials() Fault { return expired.inject }

// Hang never answers.
func Hang() Fault {
	return func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }
}

// Delay adds latency.
func Delay(d time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		select {
		case <-time.After(d):
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

// Before calls hook before the request is served.
func Before(hook func()) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		hook()
		next.ServeHTTP(w, r)
	}
}

// After calls hook once the request has taken effect, before the client hears of it.
func After(hook func()) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(hookedWriter{w, hook}, r)
	}
}

type hookedWriter struct {
	http.ResponseWriter
	hook func()
}

func (w hookedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w hookedWriter) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.hook()
	}
	w.ResponseWriter.WriteHeader(status)
}

// Cut serves the request, and closes the connection part-way through the body.
func Cut() Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(cutWriter{w}, r)
	}
}

type cutWriter struct{ http.ResponseWriter }

func (w cutWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w cutWriter) Write(p []byte) (int, error) {
	if n, err := w.ResponseWriter.Write(p[:len(p)/2]); err != nil {
		return n, err
	}
	if err := http.NewResponseController(w.ResponseWriter).Flush(); err != nil {
		return 0, err
	}
	panic(http.ErrAbortHandler)
}

// OnePerPage makes every list return one item a page, as a server may. In
// Kubernetes it affects the lists that set a limit.
func OnePerPage() Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if call, ok := messageOf(r).(Call); ok {
			rewriteReply(w, r, next, call.onePage)
			return
		}
		if query := r.URL.Query(); query.Has("limit") {
			query.Set("limit", "1")
			r.URL.RawQuery = query.Encode()
		}
		next.ServeHTTP(w, r)
	}
}
