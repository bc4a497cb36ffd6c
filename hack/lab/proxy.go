package lab

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
)

// Message is what a proxy records: a Kubernetes Request or an AWS Call.
type Message interface {
	// IsWrite reports whether it asks for a lasting change.
	IsWrite() bool

	// fail answers with an error in the shape of the message's own protocol.
	fail(http.ResponseWriter, failure)
}

// Proxy records messages and passes them on, unless a fault gets in the way.
type Proxy[M Message] struct {
	URL string

	mu       sync.Mutex
	recorded []M
	rules    []*rule[M]
}

type rule[M Message] struct {
	match func(M) bool
	fault Fault
}

// Requests returns all that arrived since the last Reset, in order, whether or
// not it succeeded.
func (p *Proxy[M]) Requests() []M {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.recorded)
}

// Writes returns the Requests that asked for a lasting change.
func (p *Proxy[M]) Writes() []M {
	return slices.DeleteFunc(p.Requests(), func(m M) bool { return !m.IsWrite() })
}

// Reset forgets the records and removes every fault.
func (p *Proxy[M]) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recorded, p.rules = nil, nil
}

// Inject applies a fault to the messages that match, or to all if match is nil.
// A message meets faults in the order they were injected.
func (p *Proxy[M]) Inject(match func(M) bool, fault Fault) (remove func()) {
	added := &rule[M]{match, fault}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, added)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.rules = slices.DeleteFunc(p.rules, func(r *rule[M]) bool { return r == added })
	}
}

type messageKey struct{}

func messageOf(r *http.Request) Message { return r.Context().Value(messageKey{}).(Message) }

func (p *Proxy[M]) handler(parse func(*http.Request, []byte) M, backend http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		message := parse(r, body)
		p.mu.Lock()
		p.recorded = append(p.recorded, message)
		rules := slices.Clone(p.rules)
		p.mu.Unlock()

		chain := backend
		for _, rule := range slices.Backward(rules) {
			if next := chain; rule.match == nil || rule.match(message) {
				chain = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { rule.fault(w, r, next) })
			}
		}
		chain.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), messageKey{}, message)))
	}
}

// readBody reads the body and leaves it to be read again.
func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}
