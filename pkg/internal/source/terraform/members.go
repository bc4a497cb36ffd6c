package terraform

import (
	"maps"
	"slices"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// members is the lists that several resources add to, such as the routes of each route table. A route appears twice
// in a plan: as a resource, and in its table's state. So each member has a key, by which either one can remove it.
type members[T any] struct {
	of map[string]map[string]T
	// complete is the parents whose list was seen whole, and doubtful those that may get a member that is not known.
	complete, doubtful map[string]bool
	allDoubtful        bool
}

func newMembers[T any]() *members[T] {
	return &members[T]{of: map[string]map[string]T{}, complete: map[string]bool{}, doubtful: map[string]bool{}}
}

// seed takes over a list that was read from the cluster or from files.
func (m *members[T]) seed(parent string, list snapshot.StatedList[T], keyOf func(T) string) {
	m.complete[parent] = list.Known()
	for _, member := range list {
		m.set(parent, keyOf(member), member)
	}
}

// empty makes a list known to have no member.
func (m *members[T]) empty(parent string) {
	m.of[parent], m.complete[parent] = nil, true
}

func (m *members[T]) set(parent, key string, member T) {
	if m.of[parent] == nil {
		m.of[parent] = map[string]T{}
	}
	m.of[parent][key] = member
}

// doubt records that one of the candidates gets, or loses, a member that is not known.
func (m *members[T]) doubt(parent link) {
	m.allDoubtful = m.allDoubtful || len(parent.candidates) == 0
	for _, id := range parent.candidates {
		m.doubtful[id] = true
	}
}

// put adds a member to its parent, or removes it.
func (m *members[T]) put(e edit, parent link, key string, member T) {
	switch {
	case !parent.certain:
		m.doubt(parent)
	case e.removes:
		delete(m.of[parent.id()], key)
	default:
		m.set(parent.id(), key, member)
	}
}

// list is nil unless all the members are known.
func (m *members[T]) list(parent string) snapshot.StatedList[T] {
	if !m.complete[parent] || m.doubtful[parent] || m.allDoubtful {
		return nil
	}
	list := snapshot.StatedList[T]{}
	for _, key := range slices.Sorted(maps.Keys(m.of[parent])) {
		list = append(list, m.of[parent][key])
	}
	return list
}

// inline handles the list that a parent has in one of its own attributes, and returns its items.
func (m *members[T]) inline(e edit, parent, attribute string) []value {
	list := e.at(attribute)
	switch {
	case e.removes:
	case e.isAfter && e.isNew():
		m.empty(parent)
		fallthrough
	default:
		m.complete[parent] = true
	}
	if !list.known() && !e.isComputed(attribute) {
		m.doubt(certainly(parent))
	}
	return list.items()
}

func certainly(id string) link { return link{[]string{id}, true} }
