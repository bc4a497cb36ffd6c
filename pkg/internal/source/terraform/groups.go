package terraform

import (
	"fmt"
	"strings"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// firewalls is the security groups and network ACLs of a draft.
type firewalls struct {
	groups map[string]bool
	// ingress and egress hold a Permission for each single peer, since a rule resource can remove one peer of several.
	ingress, egress *members[snapshot.Permission]

	acls map[string]bool
	// aclOf is the ACL of each subnet that has one of its own, and defaultACLs that of each VPC.
	aclOf, defaultACLs map[string]string
	aclEntries         *members[snapshot.ACLEntry]
}

func permissionKey(p snapshot.Permission) string {
	return fmt.Sprint(p.Protocol, p.From, p.To, p.Ranges, p.IPv6Ranges, p.Groups, p.PrefixLists, p.UnknownPeer)
}

// protocolOf spells a protocol as EC2 does in a security group.
func protocolOf(written string) string {
	if spelt, differs := map[string]string{"all": "-1", "6": "tcp", "17": "udp"}[strings.ToLower(written)]; differs {
		return spelt
	}
	return strings.ToLower(written)
}

// byPeer splits a rule into one for each of its peers.
func byPeer(rule snapshot.Permission) []snapshot.Permission {
	ports := snapshot.Permission{Protocol: protocolOf(rule.Protocol), From: rule.From, To: rule.To}
	if ports.Protocol == "-1" {
		ports.From, ports.To = 0, 0
	}
	var split []snapshot.Permission
	add := func(count int, set func(one *snapshot.Permission, i int)) {
		for i := range count {
			one := ports
			set(&one, i)
			split = append(split, one)
		}
	}
	add(len(rule.Ranges), func(one *snapshot.Permission, i int) { one.Ranges = rule.Ranges[i : i+1] })
	add(len(rule.IPv6Ranges), func(one *snapshot.Permission, i int) { one.IPv6Ranges = rule.IPv6Ranges[i : i+1] })
	add(len(rule.Groups), func(one *snapshot.Permission, i int) { one.Groups = rule.Groups[i : i+1] })
	add(len(rule.PrefixLists), func(one *snapshot.Permission, i int) { one.PrefixLists = rule.PrefixLists[i : i+1] })
	if rule.UnknownPeer || rule.Protocol == "" {
		add(1, func(one *snapshot.Permission, _ int) { one.UnknownPeer = true })
	}
	return split
}

func (d *draft) seedFirewalls() {
	d.groups, d.ingress, d.egress = map[string]bool{}, newMembers[snapshot.Permission](), newMembers[snapshot.Permission]()
	seed := func(into *members[snapshot.Permission], id string, rules snapshot.StatedList[snapshot.Permission]) {
		into.complete[id] = rules.Known()
		for _, rule := range rules {
			putPermission(into, edit{}, certainly(id), rule)
		}
	}
	for _, group := range d.base.SecurityGroups.All() {
		d.groups[group.ID] = true
		seed(d.ingress, group.ID, group.Ingress)
		seed(d.egress, group.ID, group.Egress)
	}
	d.seedACLs()
}

func putPermission(into *members[snapshot.Permission], e edit, group link, rule snapshot.Permission) {
	for _, one := range byPeer(rule) {
		into.put(e, group, permissionKey(one), one)
	}
}

// addDefaultGroup adds the group that a new VPC or a new cluster comes with. It allows all traffic from its members,
// and to everywhere.
// Source: https://docs.aws.amazon.com/eks/latest/userguide/sec-group-reqs.html
func (d *draft) addDefaultGroup(id string) {
	d.groups[id] = true
	d.ingress.empty(id)
	d.egress.empty(id)
	putPermission(
		d.ingress,
		edit{},
		certainly(id),
		snapshot.Permission{Protocol: "-1", Groups: []snapshot.GroupID{{ID: id}}},
	)
	putPermission(
		d.egress,
		edit{},
		certainly(id),
		snapshot.Permission{Protocol: "-1", Ranges: []snapshot.IPRange{{CIDR: "0.0.0.0/0"}}},
	)
}

// securityGroup starts a new group with no rule, because the provider removes EC2's default outbound rule.
func (d *draft) securityGroup(e edit) {
	id := e.id()
	d.touch(e, networkPart(id))
	store(e, d.groups, id, true)
	for attribute, into := range map[string]*members[snapshot.Permission]{"ingress": d.ingress, "egress": d.egress} {
		for _, written := range into.inline(e, id, attribute) {
			rule := portsOf(written, "protocol")
			addLists(&rule, written, id)
			named := written.at("security_groups")
			if groups, all := named.texts(); all {
				addGroups(&rule, link{groups, true})
			} else {
				addGroups(&rule, e.oneIn(value{afterApply}, aGroup, attribute, "security_groups"))
			}
			putPermission(into, e, certainly(id), rule)
		}
	}
}

// groupRule reads an aws_security_group_rule.
func (d *draft) groupRule(e edit) {
	group := e.one(aGroup, "security_group_id")
	d.touchAll(e, group)
	rule := portsOf(e.value, "protocol")
	addLists(&rule, e.value, group.id())
	// The provider computes this attribute if the rule has another kind of peer.
	hasPeer := len(rule.Ranges)+len(rule.IPv6Ranges)+len(rule.PrefixLists)+len(rule.Groups) > 0
	if source := "source_security_group_id"; !hasPeer && e.at(source).isSet() && !e.isComputed(source) {
		addGroups(&rule, e.one(aGroup, source))
	}
	switch e.at("type").text() {
	case "ingress":
		putPermission(d.ingress, e, group, rule)
	case "egress":
		putPermission(d.egress, e, group, rule)
	default:
		d.ingress.doubt(group)
		d.egress.doubt(group)
	}
}

// singleGroupRule reads an aws_vpc_security_group_ingress_rule or its counterpart for egress.
func (d *draft) singleGroupRule(e edit) {
	group := e.one(aGroup, "security_group_id")
	d.touchAll(e, group)
	rule := portsOf(e.value, "ip_protocol")
	switch {
	case e.at("cidr_ipv4").text() != "":
		rule.Ranges = []snapshot.IPRange{{CIDR: e.at("cidr_ipv4").text()}}
	case e.at("cidr_ipv6").isSet():
		rule.IPv6Ranges = []snapshot.IPv6Range{{CIDR: e.at("cidr_ipv6").text()}}
	case e.at("prefix_list_id").text() != "":
		rule.PrefixLists = []snapshot.PrefixListID{{ID: e.at("prefix_list_id").text()}}
	default:
		addGroups(&rule, e.one(aGroup, "referenced_security_group_id"))
	}
	if e.kind == "aws_vpc_security_group_ingress_rule" {
		putPermission(d.ingress, e, group, rule)
	} else {
		putPermission(d.egress, e, group, rule)
	}
}

// portsOf leaves the protocol empty, which means unknown, if a port is not known.
func portsOf(values value, protocolAttribute string) snapshot.Permission {
	from, to := values.at("from_port"), values.at("to_port")
	if !from.known() || !to.known() {
		return snapshot.Permission{}
	}
	return snapshot.Permission{Protocol: values.at(protocolAttribute).text(), From: from.number(), To: to.number()}
}

// addLists adds the peers that inline rules and aws_security_group_rule write alike.
func addLists(rule *snapshot.Permission, values value, self string) {
	ranges, allRanges := values.at("cidr_blocks").texts()
	for _, cidr := range ranges {
		rule.Ranges = append(rule.Ranges, snapshot.IPRange{CIDR: cidr})
	}
	ranges, _ = values.at("ipv6_cidr_blocks").texts()
	for _, cidr := range ranges {
		rule.IPv6Ranges = append(rule.IPv6Ranges, snapshot.IPv6Range{CIDR: cidr})
	}
	lists, allLists := values.at("prefix_list_ids").texts()
	for _, id := range lists {
		rule.PrefixLists = append(rule.PrefixLists, snapshot.PrefixListID{ID: id})
	}
	if values.at("self").isTrue() {
		rule.Groups = append(rule.Groups, snapshot.GroupID{ID: self})
	}
	rule.UnknownPeer = !allRanges || !allLists || !values.at("self").known()
}

func addGroups(rule *snapshot.Permission, peers link) {
	if !peers.certain {
		rule.UnknownPeer = true
		return
	}
	for _, id := range peers.candidates {
		rule.Groups = append(rule.Groups, snapshot.GroupID{ID: id})
	}
}

func (d *draft) finishGroups() map[string]snapshot.SecurityGroup {
	groups := map[string]snapshot.SecurityGroup{}
	for id := range d.groups {
		groups[id] = snapshot.SecurityGroup{ID: id, Ingress: d.ingress.list(id), Egress: d.egress.list(id)}
	}
	return groups
}
