package snapshot

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// Fact is one object that was read. Kubernetes objects are facts as they are.
type Fact interface {
	GetNamespace() string
	GetName() string
}

// Extent is how much of a source was read.
type Extent int

// The extents.
const (
	// Unread means that nothing is known to be absent, though a failed read may leave some items.
	Unread Extent = iota
	// Sample is files that may be incomplete.
	Sample
	// Whole is everything, within the Reading's namespace.
	Whole
)

// Reading records how far a source was read.
type Reading struct {
	Extent Extent
	// Namespace, when set, is the only one that was read.
	Namespace string
	// Failure says why a read failed, or did not cover every namespace. It is zero when none was tried.
	Failure Failure
}

// Failed reports whether a read was tried, and failed for at least a part of the source.
func (r Reading) Failed() bool { return r.Failure.Cause != "" }

// Attempted reports whether a read was tried.
func (r Reading) Attempted() bool { return r.Read() || r.Failed() }

// Presence is the answer to a look-up.
type Presence int

// The answers to a look-up.
const (
	Unknown Presence = iota
	// Unlisted is absent from files that may be incomplete.
	Unlisted
	Absent
	Found
)

// Missing reports whether the object is not there, certainly or likely.
func (p Presence) Missing() bool { return p == Absent || p == Unlisted }

// Read reports whether the source was read.
func (r Reading) Read() bool { return r.Extent != Unread }

// Covers reports whether the source was read for the namespace. "" stands for all.
func (r Reading) Covers(namespace string) bool {
	return r.Read() && (r.Namespace == "" || r.Namespace == namespace)
}

// Miss is what it means that something is not among the items of a namespace.
func (r Reading) Miss(namespace string) Presence {
	switch {
	case !r.Covers(namespace):
		return Unknown
	case r.Extent == Sample:
		return Unlisted
	}
	return Absent
}

type key struct{ namespace, name string }

// Set is the facts of one source, indexed. The zero value is unread.
type Set[T Fact] struct {
	Reading
	items []T
	index map[key]int
	// resolver is set where the same name can stand for several objects.
	resolver Resolver
	// derived is what derive has built for each namespace of a finished set. The views of a snapshot share it.
	derived *sync.Map
	// undeclared is set in a strict view that does not include the source.
	undeclared Source
}

// Resolver chooses among objects of the same name, such as a Service that is written once for each environment.
type Resolver interface {
	// Candidates is the objects that a stored fact may stand for.
	Candidates(Fact) []Fact
	// Resolve is the only candidate, if there is only one.
	Resolve(Fact) (Fact, bool)
}

func (s *Set[T]) mustBeDeclared() {
	if s.undeclared != "" {
		panic(fmt.Sprintf("a rule read the source %q, which is not among its Inputs or Optional", s.undeclared))
	}
}

func (s *Set[T]) resolve(fact T) (T, Presence) {
	if s.resolver == nil {
		return fact, Found
	}
	if resolved, ok := s.resolver.Resolve(fact); ok {
		return resolved.(T), Found
	}
	var none T
	return none, Unknown
}

func (s *Set[T]) candidates(facts []T) []T {
	s.mustBeDeclared()
	if s.resolver == nil {
		return facts
	}
	var all []T
	for _, fact := range facts {
		for _, candidate := range s.resolver.Candidates(fact) {
			all = append(all, candidate.(T))
		}
	}
	return all
}

// Add stores facts. One that is there already is replaced.
func (s *Set[T]) Add(facts ...T) {
	if s.index == nil {
		s.index = map[key]int{}
	}
	s.derived = nil
	for _, fact := range facts {
		k := key{fact.GetNamespace(), fact.GetName()}
		if i, known := s.index[k]; known && k.name != "" {
			s.items[i] = fact
			continue
		}
		s.index[k] = len(s.items)
		s.items = append(s.items, fact)
	}
}

// Get looks up a namespaced fact.
func (s *Set[T]) Get(namespace, name string) (T, Presence) {
	s.mustBeDeclared()
	if i, known := s.index[key{namespace, name}]; known {
		return s.resolve(s.items[i])
	}
	var none T
	return none, s.Miss(namespace)
}

// Named looks up a fact that has no namespace.
func (s *Set[T]) Named(name string) (T, Presence) { return s.Get("", name) }

// Only is the fact of a source that holds at most one.
func (s *Set[T]) Only() (T, Presence) {
	s.mustBeDeclared()
	if len(s.items) > 0 {
		return s.resolve(s.items[0])
	}
	var none T
	return none, s.Miss("")
}

// All is every fact, by namespace and name once the set is finished.
func (s *Set[T]) All() []T { return s.candidates(s.items) }

// In is the facts of one namespace of a finished set. "" stands for all.
func (s *Set[T]) In(namespace string) []T {
	if namespace == "" {
		return s.All()
	}
	from, _ := slices.BinarySearchFunc(s.items, namespace, func(fact T, wanted string) int {
		return cmp.Compare(fact.GetNamespace(), wanted)
	})
	to := from
	for to < len(s.items) && s.items[to].GetNamespace() == namespace {
		to++
	}
	return s.candidates(s.items[from:to:to])
}

// Finish records how far the source was read, and sorts it so that results do not
// depend on the order of reading.
func (s *Set[T]) Finish(reading Reading) {
	s.Reading, s.derived = reading, &sync.Map{}
	if reading.Namespace != "" {
		s.items = slices.DeleteFunc(s.items, func(fact T) bool { return fact.GetNamespace() != reading.Namespace })
	}
	slices.SortStableFunc(s.items, func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	clear(s.index)
	for i, fact := range s.items {
		s.index[key{fact.GetNamespace(), fact.GetName()}] = i
	}
}

// derive builds something from the facts of one namespace, once. A set can have only one such function.
func derive[T Fact, D any](s *Set[T], namespace string, build func([]T) D) D {
	s.mustBeDeclared()
	if s.derived == nil || s.resolver != nil {
		return build(s.In(namespace))
	}
	built, known := s.derived.Load(namespace)
	if !known {
		built, _ = s.derived.LoadOrStore(namespace, build(s.In(namespace)))
	}
	return built.(D)
}

// Slot is a Set as readers and writers see it, whatever its type.
type Slot interface {
	State() Reading
	Finish(Reading)
	// New is an empty fact to decode into, and Put stores it.
	New() Fact
	Put(Fact)
	Facts() []Fact
	Find(namespace, name string) (Fact, Presence)
	Reset()
	copyFrom(Slot)
	setResolver(Resolver)
	markUndeclared(Source)
}

// State implements Slot.
func (s *Set[T]) State() Reading { return s.Reading }

// New implements Slot.
func (s *Set[T]) New() Fact { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }

// Put implements Slot.
func (s *Set[T]) Put(fact Fact) { s.Add(fact.(T)) }

// Find implements Slot.
func (s *Set[T]) Find(namespace, name string) (Fact, Presence) { return s.Get(namespace, name) }

// Reset implements Slot.
func (s *Set[T]) Reset() { *s = Set[T]{} }

// Facts implements Slot.
func (s *Set[T]) Facts() []Fact {
	s.mustBeDeclared()
	facts := make([]Fact, len(s.items))
	for i, item := range s.items {
		facts[i] = item
	}
	return facts
}

func (s *Set[T]) copyFrom(other Slot) { *s = *other.(*Set[T]) }

func (s *Set[T]) setResolver(resolver Resolver) { s.resolver = resolver }

func (s *Set[T]) markUndeclared(source Source) { s.undeclared = source }
