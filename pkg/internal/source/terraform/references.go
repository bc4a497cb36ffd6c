package terraform

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// step is one part of an address or a reference: a name, and the key after it, if any.
type step struct{ name, key string }

var stepPattern = regexp.MustCompile(`([^.\[\]]+)(\[(?:"(?:[^"\\]|\\.)*"|[^\]]*)\])?`)

func stepsOf(address string) []step {
	var steps []step
	for _, match := range stepPattern.FindAllStringSubmatch(address, -1) {
		steps = append(steps, step{match[1], match[2]})
	}
	return steps
}

func keyOf(address string) string {
	if !strings.HasSuffix(address, "]") {
		return ""
	}
	steps := stepsOf(address)
	if len(steps) == 0 {
		return ""
	}
	return steps[len(steps)-1].key
}

// configuration follows references through the variables and outputs of modules.
type configuration struct {
	plan    *Plan
	modules map[string]*module
	// resources indexes each module's resource blocks by their address in it.
	resources map[*tfjson.ConfigModule]map[string]*tfjson.ConfigResource
	// resolved is what each variable and output refers to. It also ends a cycle.
	resolved map[scopedName]referents
}

// module is one instance of a module.
type module struct {
	address, key string
	body         *tfjson.ConfigModule
	// parent and call are nil for the root.
	parent   *module
	call     *tfjson.ModuleCall
	children map[string][]*module
}

type scopedName struct {
	module   *module
	isOutput bool
	name     string
}

// referent is a resource block that an expression refers to.
type referent struct {
	block *block
	// key names one instance. It is empty if the reference is to all, or if the instance is computed.
	key string
	// indexedBy is the key of the referring instance, if the expression has count.index or each.
	indexedBy string
	// attribute is the rest of the reference, such as "vpc_config.cluster_security_group_id".
	attribute string
}

// referents is all that an expression may take its value from. The plan keeps no function, condition or local value.
type referents struct {
	list []referent
	// chooses is set if the expression may use only some of them.
	chooses bool
	// hasLocal is set if it also uses a local value, which may refer to anything.
	hasLocal bool
}

func (r *referents) add(other referents) {
	for _, one := range other.list {
		if !slices.Contains(r.list, one) {
			r.list = append(r.list, one)
		}
	}
	r.chooses, r.hasLocal = r.chooses || other.chooses, r.hasLocal || other.hasLocal
}

func newConfiguration(config *tfjson.Config, plan *Plan) *configuration {
	root := &module{body: &tfjson.ConfigModule{}}
	if config != nil && config.RootModule != nil {
		root.body = config.RootModule
	}
	c := &configuration{
		plan: plan, modules: map[string]*module{"": root}, resolved: map[scopedName]referents{},
		resources: map[*tfjson.ConfigModule]map[string]*tfjson.ConfigResource{},
	}
	for _, r := range plan.resources {
		c.addModule(r.module)
	}
	return c
}

// addModule adds an instance of a module, and those that it is nested in.
func (c *configuration) addModule(address string) {
	if c.modules[address] != nil {
		return
	}
	parent := c.modules[""]
	for pair := range slices.Chunk(stepsOf(address), 2) {
		called := pair[len(pair)-1]
		if parent = c.child(parent, called); parent == nil {
			return
		}
	}
}

// child is an instance of a module that the parent calls. It is nil if the configuration no longer has the call.
func (c *configuration) child(parent *module, called step) *module {
	address := strings.TrimPrefix(parent.address+".module."+called.name+called.key, ".")
	call := parent.body.ModuleCalls[called.name]
	if c.modules[address] == nil && call != nil && call.Module != nil {
		c.modules[address] = &module{address: address, key: called.key, body: call.Module, parent: parent, call: call}
		if parent.children == nil {
			parent.children = map[string][]*module{}
		}
		parent.children[called.name] = append(parent.children[called.name], c.modules[address])
	}
	return c.modules[address]
}

// blockOf is the resource's block in the configuration, or nil.
func (c *configuration) blockOf(r *resource) *tfjson.ConfigResource {
	in := c.modules[r.module]
	if in == nil {
		return nil
	}
	if c.resources[in.body] == nil {
		c.resources[in.body] = map[string]*tfjson.ConfigResource{}
		for _, written := range in.body.Resources {
			if written != nil {
				c.resources[in.body][written.Address] = written
			}
		}
	}
	address := string(r.kind) + "." + r.name
	if r.isData {
		address = "data." + address
	}
	return c.resources[in.body][address]
}

// expressionsAt is the expressions of an attribute, in every nested block that has it. Some blocks are written as
// one expression, which then stands for all their attributes. A dynamic block has none.
func expressionsAt(expressions map[string]*tfjson.Expression, path []string) []*tfjson.Expression {
	found := expressions[path[0]]
	switch {
	case found == nil || found.ExpressionData == nil:
		return nil
	case len(path) == 1 || len(found.NestedBlocks) == 0:
		return []*tfjson.Expression{found}
	}
	var nested []*tfjson.Expression
	for _, inner := range found.NestedBlocks {
		nested = append(nested, expressionsAt(inner, path[1:])...)
	}
	return nested
}

// isWritten reports whether the configuration gives the attribute a value that may not be null.
func (c *configuration) isWritten(r *resource, path ...string) bool {
	written := c.blockOf(r)
	return written == nil ||
		slices.ContainsFunc(expressionsAt(written.Expressions, path), func(e *tfjson.Expression) bool {
			return e.ConstantValue != nil || len(e.NestedBlocks) > 0
		})
}

// referentsOf is what an attribute of a resource refers to.
func (c *configuration) referentsOf(r *resource, path ...string) referents {
	written := c.blockOf(r)
	if written == nil {
		return referents{}
	}
	expressions := expressionsAt(written.Expressions, path)
	all := referents{chooses: len(expressions) > 1, hasLocal: len(expressions) == 0}
	for _, expression := range expressions {
		all.add(c.resolve(expression, scope{c.modules[r.module], r.key, written.ForEachExpression}))
	}
	return all
}

// scope is where an expression is written: in which module, and for which instance of its block.
type scope struct {
	module  *module
	key     string
	forEach *tfjson.Expression
}

func (c *configuration) resolve(expression *tfjson.Expression, in scope) referents {
	var all referents
	if expression == nil || expression.ExpressionData == nil {
		return all
	}
	indexed := false
	for i, reference := range expression.References {
		// Each reference is followed by its own prefixes: a.b[0].id, a.b[0], a.b.
		if i > 0 && (strings.HasPrefix(expression.References[i-1], reference+".") ||
			strings.HasPrefix(expression.References[i-1], reference+"[")) {
			continue
		}
		steps := stepsOf(reference)
		if len(steps) < 2 {
			continue
		}
		indexed = indexed || steps[0].name == "count" || steps[0].name == "each"
		all.add(c.follow(steps, in))
	}
	for i := range all.list {
		if indexed && all.list[i].indexedBy == "" {
			all.list[i].indexedBy = in.key
		}
	}
	return all
}

func (c *configuration) follow(steps []step, in scope) referents {
	switch steps[0].name {
	case "local":
		return referents{chooses: true, hasLocal: true}
	case "count", "path", "terraform":
		return referents{chooses: true}
	case "each":
		found := c.resolve(in.forEach, scope{module: in.module})
		found.chooses = true
		return found
	case "var":
		found := c.variable(in.module, steps[1].name)
		found.chooses = found.chooses || len(steps) > 2 || steps[1].key != "" || len(found.list) == 0
		return found
	case "module":
		return c.outputs(in.module, steps[1:])
	}
	key := blockKey{module: in.module.address}
	if steps[0].name == "data" && len(steps) > 2 {
		key.isData, steps = true, steps[1:]
	}
	key.kind, key.name = resourceType(steps[0].name), steps[1].name
	instances := c.plan.blocks[key]
	if instances == nil {
		return referents{}
	}
	if input, passesOn := passedOn[key.kind]; passesOn {
		return c.remember(scopedName{in.module, false, steps[0].name + "." + key.name}, func() referents {
			found := c.referentsOf(instances.all[0], input)
			found.chooses = true
			return found
		})
	}
	var attribute []string
	for _, rest := range steps[2:] {
		attribute = append(attribute, rest.name)
	}
	return referents{
		list:    []referent{{block: instances, key: steps[1].key, attribute: strings.Join(attribute, ".")}},
		chooses: steps[1].key == "" && len(instances.all) > 1,
	}
}

// passedOn has the resources that only pass on one of their attributes, to delay or to order others.
var passedOn = map[resourceType]string{"time_sleep": "triggers", "null_resource": "triggers", "terraform_data": "input"}

func (c *configuration) variable(in *module, name string) referents {
	if in.parent == nil {
		return referents{}
	}
	return c.remember(scopedName{in, false, name}, func() referents {
		return c.resolve(in.call.Expressions[name], scope{in.parent, in.key, in.call.ForEachExpression})
	})
}

// outputs follows module.NAME, or module.NAME.OUTPUT.
func (c *configuration) outputs(in *module, steps []step) referents {
	call := in.body.ModuleCalls[steps[0].name]
	if call == nil {
		return referents{}
	}
	instances := in.children[steps[0].name]
	if steps[0].key != "" || call.CountExpression == nil && call.ForEachExpression == nil {
		// A module that has no resource of its own is not known yet.
		instances = []*module{c.child(in, steps[0])}
	}
	all := referents{chooses: len(steps) != 2 || len(instances) > 1}
	for _, called := range instances {
		if called == nil {
			continue
		}
		names := slices.Sorted(maps.Keys(called.body.Outputs))
		if len(steps) > 1 {
			names = []string{steps[1].name}
		}
		for _, name := range names {
			if output := called.body.Outputs[name]; output != nil {
				all.add(c.remember(scopedName{called, true, name}, func() referents {
					return c.resolve(output.Expression, scope{module: called})
				}))
			}
		}
	}
	return all
}

func (c *configuration) remember(name scopedName, find func() referents) referents {
	if _, found := c.resolved[name]; !found {
		c.resolved[name] = referents{}
		c.resolved[name] = find()
	}
	found := c.resolved[name]
	found.list = slices.Clone(found.list)
	return found
}
