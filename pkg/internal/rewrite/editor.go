// Package rewrite edits manifests for Fargate, and turns DaemonSets into sidecars.
package rewrite

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/manifest"
)

// editor changes one document's tree, which it copies first.
type editor struct {
	document *manifest.Document
	root     *yaml.Node
	expanded bool
}

func newEditor(document *manifest.Document) *editor {
	return &editor{document: document, root: copyTree(document.Tree(), false)}
}

// copyTree copies a tree. To expand is to write out aliases and merges, so that
// an edit of one place cannot show in another.
func copyTree(node *yaml.Node, expand bool) *yaml.Node {
	if expand && node.Kind == yaml.AliasNode {
		return copyTree(node.Alias, true)
	}
	copied := *node
	copied.Content = nil
	for _, child := range node.Content {
		copied.Content = append(copied.Content, copyTree(child, expand))
	}
	if !expand {
		return &copied
	}
	copied.Anchor = ""
	for i := mergeKey(&copied); i >= 0; i = mergeKey(&copied) {
		sources := []*yaml.Node{copied.Content[i+1]}
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		copied.Content = slices.Delete(copied.Content, i, i+2)
		for _, source := range sources {
			for j := 0; source.Kind == yaml.MappingNode && j+1 < len(source.Content); j += 2 {
				if keyIndex(&copied, source.Content[j].Value) < 0 {
					copied.Content = append(copied.Content, source.Content[j], source.Content[j+1])
				}
			}
		}
	}
	return &copied
}

func mergeKey(node *yaml.Node) int {
	if i := keyIndex(node, "<<"); i >= 0 && node.Content[i].Tag == "!!merge" {
		return i
	}
	return -1
}

func keyIndex(node *yaml.Node, key string) int {
	for i := len(node.Content) - 2; node.Kind == yaml.MappingNode && i >= 0; i -= 2 {
		if node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

// reach is the node at a path, made of maps where it is missing.
func (e *editor) reach(path manifest.Path) *yaml.Node {
	node := e.root.Content[0]
	for i := 0; ; i++ {
		if !e.expanded && (node.Anchor != "" || node.Kind == yaml.AliasNode || mergeKey(node) >= 0) {
			e.expand()
			return e.reach(path)
		}
		if i == len(path) {
			return node
		}
		child, _ := manifest.Child(node, path[i])
		if child == nil {
			become(node, yaml.MappingNode)
			child = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
			node.Content = append(node.Content, e.text(path[i]), child)
		}
		node = child
	}
}

// expand resolves aliases against the edited tree. Anchored nodes are as they were, since no edit has touched one.
func (e *editor) expand() { e.root, e.expanded = copyTree(e.root, true), true }

// become makes an empty node a block collection.
func become(node *yaml.Node, kind yaml.Kind) {
	if node.Kind != kind || len(node.Content) == 0 {
		node.Kind, node.Tag, node.Value, node.Style, node.Content = kind, "", "", 0, nil
	}
}

func (e *editor) text(s string) *yaml.Node {
	node := &yaml.Node{}
	_ = node.Encode(s) // A string always encodes, and is quoted if it would read as anything else.
	return node
}

// setText replaces a string, keeping its quotes and comments.
func (e *editor) setText(path manifest.Path, value string) {
	node, fresh := e.reach(path), e.text(value)
	node.Kind, node.Tag, node.Value, node.Content = yaml.ScalarNode, "!!str", value, nil
	if node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) == 0 {
		node.Style = fresh.Style
	}
}

func (e *editor) setNumber(path manifest.Path, value int32) {
	node := e.reach(path)
	node.Kind, node.Tag, node.Value, node.Style = yaml.ScalarNode, "!!int", strconv.Itoa(int(value)), 0
}

// add appends an item to a list.
func (e *editor) add(path manifest.Path, item *yaml.Node) {
	list := e.reach(path)
	become(list, yaml.SequenceNode)
	list.Content = append(list.Content, item)
}

// mapping builds a map from keys and string values in turn.
func (e *editor) mapping(pairs ...string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, word := range pairs {
		node.Content = append(node.Content, e.text(word))
	}
	return node
}

// drop removes a list's item, and the list with its last.
func (e *editor) drop(parent manifest.Path, key string, i int) {
	list := e.reach(parent.To(key))
	if !e.expanded && hasAnchor(list) {
		e.expand()
		list = e.reach(parent.To(key))
	}
	if list.Content = slices.Delete(list.Content, i, i+1); len(list.Content) == 0 {
		owner := e.reach(parent)
		at := keyIndex(owner, key)
		owner.Content = slices.Delete(owner.Content, at, at+2)
	}
}
