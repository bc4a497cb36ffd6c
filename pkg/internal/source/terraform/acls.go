package terraform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

func entryKey(entry snapshot.ACLEntry) string {
	return fmt.Sprint(ptr.Deref(entry.Egress, false), entry.Number)
}

func (d *draft) seedACLs() {
	d.acls, d.aclOf, d.defaultACLs = map[string]bool{}, map[string]string{}, map[string]string{}
	d.aclEntries = newMembers[snapshot.ACLEntry]()
	for _, acl := range d.base.NetworkACLs.All() {
		d.acls[acl.ID] = true
		d.aclEntries.seed(acl.ID, acl.Entries, entryKey)
		for _, association := range acl.Associations {
			d.aclOf[association.Subnet] = acl.ID
		}
	}
}

// addOpenACL adds the ACL that a new VPC comes with, which allows all traffic.
func (d *draft) addOpenACL(id string) {
	d.acls[id] = true
	d.aclEntries.empty(id)
	for _, egress := range []bool{false, true} {
		entry := snapshot.ACLEntry{Number: 100, Egress: &egress, Action: "allow", Protocol: "-1", CIDR: "0.0.0.0/0"}
		d.aclEntries.set(id, entryKey(entry), entry)
	}
}

func (d *draft) networkACL(e edit) {
	id := e.id()
	d.touch(e, networkPart(id))
	store(e, d.acls, id, true)
	// Both lists are one list in EC2, and reading the first list of a new ACL empties that.
	ingress, egress := d.aclEntries.inline(e, id, "ingress"), d.aclEntries.inline(e, id, "egress")
	for i, written := range slices.Concat(ingress, egress) {
		isEgress := i >= len(ingress)
		d.putEntry(e, certainly(id), written, snapshot.ACLEntry{
			Number: written.at("rule_no").number(), Egress: &isEgress, Action: written.at("action").text(),
		})
	}
	if e.kind == "aws_default_network_acl" {
		// It gets every subnet that no other ACL has, whatever its own list says.
		if vpc := e.at("vpc_id").text(); vpc != "" {
			d.defaultACLs[vpc] = id
		}
		return
	}
	if !e.isComputed("subnet_ids") {
		subnets := e.many(aSubnet, "subnet_ids")
		subnets.certain = subnets.certain || len(subnets.candidates) > 0 && e.namesWholeBlock("subnet_ids")
		d.associateACL(e, subnets, id)
	}
}

func (d *draft) aclRule(e edit) {
	acl := e.one(anACL, "network_acl_id")
	d.touchAll(e, acl)
	entry := snapshot.ACLEntry{Number: e.at("rule_number").number(), Action: e.at("rule_action").text()}
	if e.at("egress").known() {
		entry.Egress = new(e.at("egress").isTrue())
	}
	d.putEntry(e, acl, e.value, entry)
}

// putEntry adds the fields that both ways to write a rule have in common.
func (d *draft) putEntry(e edit, acl link, values value, entry snapshot.ACLEntry) {
	entry.Action, entry.CIDR = strings.ToLower(entry.Action), values.at("cidr_block").text()
	ports := portsOf(values, "protocol")
	entry.Protocol, entry.Ports = protocolOf(ports.Protocol), &snapshot.PortRange{From: ports.From, To: ports.To}
	if !values.at("cidr_block").known() || entry.Egress == nil {
		d.aclEntries.doubt(acl)
		return
	}
	d.aclEntries.put(e, acl, entryKey(entry), entry)
}

func (d *draft) aclAssociation(e edit) {
	d.associateACL(e, e.one(aSubnet, "subnet_id"), e.one(anACL, "network_acl_id").id())
}

func (d *draft) associateACL(e edit, subnets link, acl string) {
	d.touch(e, networkPart(acl))
	if !subnets.certain && len(subnets.candidates) == 0 {
		d.aclEntries.doubt(subnets)
	}
	for _, subnet := range subnets.candidates {
		switch {
		case e.removes:
			d.touch(e, networkPart(subnet))
			delete(d.aclOf, subnet)
		case subnets.certain:
			d.aclOf[subnet] = acl
		default:
			d.aclOf[subnet] = unknownID
		}
	}
}

// finishACLs leaves a subnet out of every ACL if its own is not known.
func (d *draft) finishACLs() map[string]snapshot.NetworkACL {
	acls := map[string]snapshot.NetworkACL{}
	for id := range d.acls {
		acls[id] = snapshot.NetworkACL{ID: id, Entries: d.aclEntries.list(id)}
	}
	for _, subnet := range slices.Sorted(maps.Keys(d.subnets)) {
		id := d.aclOf[subnet]
		if d.managedSubnets[subnet] {
			id = cmp.Or(id, d.defaultACLs[d.subnets[subnet].VPC])
		}
		if acl, known := acls[id]; known {
			acl.Associations = append(acl.Associations, snapshot.ACLAssociation{Subnet: subnet})
			acls[id] = acl
		}
	}
	return acls
}
