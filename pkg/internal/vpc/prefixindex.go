package vpc

import (
	"net/netip"
	"slices"
)

// prefixIndex finds the most specific prefix that holds an address, in a time that does not grow with their number.
type prefixIndex[T any] struct {
	// prefixes is in the order in which they were added.
	prefixes []netip.Prefix
	values   map[netip.Prefix]T
	// lengths is the distinct lengths of the prefixes, the shortest first.
	lengths []int
}

// add keeps the first value of a prefix, which must be masked.
func (index *prefixIndex[T]) add(prefix netip.Prefix, value T) {
	if _, known := index.values[prefix]; known {
		return
	}
	if index.values == nil {
		index.values = map[netip.Prefix]T{}
	}
	index.prefixes, index.values[prefix] = append(index.prefixes, prefix), value
	if i, known := slices.BinarySearch(index.lengths, prefix.Bits()); !known {
		index.lengths = slices.Insert(index.lengths, i, prefix.Bits())
	}
}

func (index *prefixIndex[T]) longestMatch(address netip.Addr) (value T, found bool) {
	for _, bits := range slices.Backward(index.lengths) {
		if value, found = index.values[netip.PrefixFrom(address, bits).Masked()]; found {
			break
		}
	}
	return value, found
}
