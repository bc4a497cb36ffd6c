package terraform

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// Plan is the resources of a plan that matter to Fargate, and the configuration that links them.
type Plan struct {
	resources []*resource
	// blocks has the instances of each resource block, and byType the new resources of each type.
	blocks map[blockKey]*block
	byType map[resourceType][]*resource
	// deferred is the types of the data sources that are read during apply.
	deferred []resourceType
	config   *configuration
	// clusters is each cluster once, as it is after the plan or, if it is deleted, before.
	clusters []instance
	// region, partition and account are empty where the plan does not show them.
	region, partition, account string
}

type resourceType string

// resource is one instance of a resource or a data source.
type resource struct {
	address string
	blockKey
	// key is the instance's key as it is written, such as [0] or ["apps"], or empty.
	key string
	// verb is empty if the resource stays as it is, apart from its tags.
	verb          snapshot.Verb
	before, after value
	forcedBy      []string
}

// blockKey names a resource block in one instance of a module.
type blockKey struct {
	module string
	isData bool
	kind   resourceType
	name   string
}

// block is the instances that one resource block has after the plan.
type block struct {
	all   []*resource
	byKey map[string]*resource
}

func (r *resource) isNew() bool { return r.verb == snapshot.Creates || r.verb == snapshot.Replaces }

func (r *resource) change() snapshot.Change { return snapshot.Change{Address: r.address, Verb: r.verb} }

func newPlan(read *document) *Plan {
	plan := &Plan{blocks: map[blockKey]*block{}, byType: map[resourceType][]*resource{}}
	seen := map[string]bool{}
	for _, change := range read.Changes {
		// A deposed object is an old copy that a failed apply left behind.
		if change != nil && change.Change != nil && change.DeposedKey == "" {
			seen[change.Address], seen[change.PreviousAddress] = true, true
			plan.addChange(change)
		}
	}
	// The state also has data sources, and the resources that -target leaves out.
	plan.addState(read.PriorState.Values.Root, seen)
	plan.dropUnmarkedSecrets(read.Variables, read.Config)
	slices.SortStableFunc(plan.resources, func(a, b *resource) int {
		return int(handlers[a.kind].order) - int(handlers[b.kind].order)
	})
	plan.config = newConfiguration(read.Config, plan)
	plan.findAccount(read.Config)
	plan.findClusters()
	return plan
}

func (p *Plan) addChange(change *tfjson.ResourceChange) {
	values := change.Change
	r := &resource{
		address: change.Address,
		key:     keyOf(change.Address),
		blockKey: blockKey{
			change.ModuleAddress,
			change.Mode == tfjson.DataResourceMode,
			resourceType(change.Type),
			change.Name,
		},
		before: newValue(values.Before, nil, values.BeforeSensitive),
		after:  newValue(values.After, values.AfterUnknown, values.AfterSensitive),
	}
	creates := slices.Contains(values.Actions, tfjson.ActionCreate)
	deletes := slices.Contains(values.Actions, tfjson.ActionDelete) && !handlers[r.kind].outlivesDeletion
	switch {
	case values.Actions.Read():
		p.deferred = append(p.deferred, r.kind)
		r.verb = snapshot.Creates
	case creates && deletes:
		r.verb = snapshot.Replaces
	case creates:
		r.verb, r.before = snapshot.Creates, value{}
	case deletes:
		r.verb = snapshot.Deletes
	case values.Actions.Update() && r.before.differsFrom(r.after):
		r.verb = snapshot.Updates
	default:
		// This is also what a removed block does: Terraform forgets the resource, which stays.
		r.after = r.before
	}
	for _, path := range values.ReplacePaths {
		if steps, isPath := path.([]any); isPath && len(steps) > 0 && !slices.Contains(r.forcedBy, fmt.Sprint(steps[0])) {
			r.forcedBy = append(r.forcedBy, fmt.Sprint(steps[0]))
		}
	}
	p.add(r)
}

func (p *Plan) addState(module *tfjson.StateModule, seen map[string]bool) {
	if module == nil {
		return
	}
	for _, stored := range module.Resources {
		if stored == nil || seen[stored.Address] || stored.DeposedKey != "" {
			continue
		}
		var mask any
		if len(stored.SensitiveValues) > 0 && json.Unmarshal(stored.SensitiveValues, &mask) != nil {
			continue
		}
		values := newValue(stored.AttributeValues, nil, mask)
		p.add(&resource{
			address: stored.Address, key: keyOf(stored.Address), before: values, after: values,
			blockKey: blockKey{module.Address, stored.Mode == tfjson.DataResourceMode, resourceType(stored.Type), stored.Name},
		})
	}
	for _, child := range module.ChildModules {
		p.addState(child, seen)
	}
}

func (p *Plan) add(r *resource) {
	p.resources = append(p.resources, r)
	if r.verb == snapshot.Deletes {
		return
	}
	if p.blocks[r.blockKey] == nil {
		p.blocks[r.blockKey] = &block{byKey: map[string]*resource{}}
	}
	instances := p.blocks[r.blockKey]
	instances.all, instances.byKey[r.key] = append(instances.all, r), r
	if r.isNew() && !r.isData {
		p.byType[r.kind] = append(p.byType[r.kind], r)
	}
}

// findAccount takes the account and region from whatever shows them, if all that do agree.
func (p *Plan) findAccount(config *tfjson.Config) {
	regions, accounts, partitions := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, r := range p.resources {
		if !strings.HasPrefix(string(r.kind), "aws_") {
			continue
		}
		arn := snapshot.ARN(r.after.at("arn").text())
		if arn.Account() != "aws" {
			accounts[arn.Account()], partitions[arn.Partition()] = true, true
		}
		regions[r.after.at("region").text()] = true
	}
	if config != nil && config.ProviderConfigs["aws"] != nil && only(regions) == "" {
		if region := config.ProviderConfigs["aws"].Expressions["region"]; region != nil && region.ExpressionData != nil {
			regions[value{region.ConstantValue}.text()] = true
		}
	}
	p.region, p.account, p.partition = only(regions), only(accounts), only(partitions)
}

func only(values map[string]bool) string {
	delete(values, "")
	for one := range values {
		if len(values) == 1 {
			return one
		}
	}
	return ""
}
