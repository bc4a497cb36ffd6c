package lab

import (
	"encoding/xml"
	"slices"
)

// element is a node of an XML reply, which the lab edits without a schema.
type element struct {
	XMLName  xml.Name
	Text     string     `xml:",chardata"`
	Children []*element `xml:",any"`
}

func leaf(name, text string) *element { return &element{XMLName: xml.Name{Local: name}, Text: text} }

func branch(name string, children ...*element) *element {
	return &element{XMLName: xml.Name{Local: name}, Children: children}
}

func parseXML(body []byte) (*element, error) {
	root := &element{}
	if err := xml.Unmarshal(body, root); err != nil {
		return nil, err
	}
	root.walk(func(e *element) {
		e.XMLName.Space = ""
		if len(e.Children) > 0 {
			e.Text = ""
		}
	})
	return root, nil
}

func (e *element) encode() ([]byte, error) { return xml.Marshal(e) }

func (e *element) walk(visit func(*element)) {
	visit(e)
	for _, child := range e.Children {
		child.walk(visit)
	}
}

// all returns the elements of a name at any depth.
func (e *element) all(name string) []*element {
	var found []*element
	e.walk(func(e *element) {
		if e.XMLName.Local == name {
			found = append(found, e)
		}
	})
	return found
}

// first returns the first element of a name at any depth, or an empty one.
func (e *element) first(name string) *element {
	if found := e.all(name); len(found) > 0 {
		return found[0]
	}
	return branch(name)
}

// set replaces or adds a child.
func (e *element) set(name, text string) {
	e.Children = slices.DeleteFunc(e.Children, func(c *element) bool { return c.XMLName.Local == name })
	e.Children = append(e.Children, leaf(name, text))
}
