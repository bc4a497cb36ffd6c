package vpc

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/action"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/iam"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/shell"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/text"
)

// endpointsFor is the VPC's working endpoints for a service.
func (t *tracer) endpointsFor(need Need) []*snapshot.Endpoint {
	var endpoints []*snapshot.Endpoint
	for _, endpoint := range t.Endpoints.All() {
		if endpoint.VPC == t.subnet.VPC && strings.EqualFold(endpoint.State, "available") && t.serves(endpoint, need) {
			endpoints = append(endpoints, endpoint)
		}
	}
	return endpoints
}

func (t *tracer) serves(endpoint *snapshot.Endpoint, need Need) bool {
	return strings.Contains(endpoint.Service, "com.amazonaws.") &&
		strings.HasSuffix(endpoint.Service, t.Target.Region+"."+need.Service)
}

// reliesOnEndpoints reports whether endpoints, seen or not, are the subnet's only network path to AWS.
func (t *tracer) reliesOnEndpoints() bool {
	return t.isolated() && slices.ContainsFunc(Launch, func(need Need) bool {
		return need.Service != "" &&
			(len(t.endpointsFor(need)) > 0 || t.partialEndpoint(need) != nil || t.unseenEndpoints(need) != "")
	})
}

func isGateway(endpoint *snapshot.Endpoint) bool { return strings.EqualFold(endpoint.Type, "Gateway") }

func (t *tracer) toService() {
	if t.Need.Service == "" {
		t.toInternet(nil)
		return
	}
	if !t.Endpoints.Read() {
		t.missing(snapshot.Endpoints, "")
		return
	}
	if partial := t.partialEndpoint(t.Need); partial != nil {
		t.undecided("%s", leftOut("the settings of VPC endpoint "+partial.ID))
		return
	}
	endpoints := t.endpointsFor(t.Need)
	i := slices.IndexFunc(endpoints, func(e *snapshot.Endpoint) bool {
		return !isGateway(e) && ptr.Deref(e.PrivateDNS, false) && !e.DNSOptions.InboundOnly
	})
	if i < 0 {
		t.byPublicName(endpoints)
		return
	}
	endpoint := endpoints[i]
	private := func(t *tracer) { t.toInterface(endpoint) }
	public := func(t *tracer) { t.byPublicName(endpoints) }
	switch resolver := t.resolver(); {
	case resolver.amazon:
		for _, source := range []snapshot.Source{snapshot.VPCs, snapshot.DHCP} {
			if !t.Slot(source).State().Read() {
				t.missing(source, "") // Another resolver may not know the private name.
			}
		}
		private(t)
	case t.isolated():
		t.block(Block{Cause: BrokenDNS, Likely: !resolver.public, Fix: t.amazonDNSFix(),
			Why: fmt.Sprintf("DHCP options %s name %s, and only Amazon's resolver knows the private names of VPC endpoints",
				resolver.options, text.List(resolver.servers))})
		private(t)
	case resolver.public:
		public(t)
	default:
		everyAlternative(
			t,
			[]func(*tracer){private, public},
			"where DNS server "+text.List(resolver.servers)+" sends "+t.Need.Name,
			func(t *tracer, way func(*tracer)) { way(t) },
		)
	}
}

func (t *tracer) toInterface(endpoint *snapshot.Endpoint) {
	t.hop("private DNS sends %s to VPC endpoint %s, so NAT is not used", endpoint.Service, endpoint.ID)
	to := t.inSubnets("VPC endpoint "+endpoint.ID, snapshot.GroupIDs(endpoint.Groups), endpoint.Subnets...)
	t.withinVPC(to)
	t.enter(to, Block{Cause: EndpointBlocked, Culprits: []string{endpoint.ID}, Likely: !t.DHCPOptions.Read()})
	t.checkPolicy(endpoint)
}

func (t *tracer) checkPolicy(endpoint *snapshot.Endpoint) {
	if !iam.AllowsEverything(endpoint.Policy) {
		t.undecided("the policy of VPC endpoint %s", endpoint.ID)
	}
}

// byPublicName follows a name that resolves to public addresses: to a gateway endpoint, or out.
func (t *tracer) byPublicName(endpoints []*snapshot.Endpoint) {
	table, likely := tableOf(t.Snapshot, t.subnet)
	for _, endpoint := range endpoints {
		if !isGateway(endpoint) {
			continue
		}
		if table == nil {
			t.table()
			return
		}
		i := slices.IndexFunc(table.Routes, func(route snapshot.Route) bool { return route.Gateway == endpoint.ID })
		if i < 0 && !slices.Contains(endpoint.RouteTables, table.ID) {
			continue
		}
		to := internet
		to.name = t.Need.Name
		if i >= 0 {
			to.prefixList = table.Routes[i].PrefixList
		}
		t.hop("route table %s sends %s to gateway endpoint %s", table.ID, t.Need.Name, endpoint.ID)
		t.leave(to, https, false)
		t.crossBetween("", to)
		t.checkPolicy(endpoint)
		return
	}
	// The files may be incomplete, and lack the endpoint that is used.
	sampled := t.Endpoints.Extent == snapshot.Sample
	unseen := t.unseenEndpoints(t.Need)
	if unseen != "" && t.isolated() {
		t.undecided("%s", unseen)
		return
	}
	if t.isShared() {
		// Private DNS would send the traffic to the owner's endpoint, even if there is a NAT gateway.
		t.undecided("%s", unseen)
	}
	if !t.reliesOnEndpoints() {
		before := len(t.Blocks)
		t.toInternet(nil)
		for i := range t.Blocks[before:] {
			t.Blocks[before+i].Likely = t.Blocks[before+i].Likely || sampled || unseen != ""
		}
		return
	}
	t.hop("route table %s has no route to the internet, so the subnet relies on VPC endpoints", table.ID)
	block := t.missingEndpoint(table, endpoints)
	block.Culprits = []string{serviceName(t.Need, t.Target.Region), table.ID, t.Subnet}
	for _, endpoint := range endpoints {
		block.Culprits = append(block.Culprits, endpoint.ID)
	}
	block.Cause, block.Likely = EndpointMissing, block.Likely || likely || sampled
	t.block(block)
}

func (t *tracer) toControlPlane() {
	if t.cluster == nil || !t.cluster.VPC.Public && !t.cluster.VPC.Private {
		t.missing(snapshot.ClusterSettings, "the cluster's endpoint access")
		return
	}
	access := t.cluster.VPC
	// A private-only endpoint resolves to its private addresses everywhere.
	// If the subnet has only VPC endpoints, a public resolver is a separate finding.
	if access.Private && (!access.Public || !t.resolver().public || t.reliesOnEndpoints()) {
		groups := slices.DeleteFunc(
			append([]string{access.ClusterGroup}, access.ExtraGroups...),
			func(id string) bool { return id == "" },
		)
		t.hop("the cluster endpoint resolves to the control plane's interfaces in the VPC")
		to := t.inSubnets("the control plane", groups, access.Subnets...)
		t.withinVPC(to)
		t.enter(to, Block{Cause: Group})
		return
	}
	t.hop("the cluster endpoint resolves to a public address")
	if t.reliesOnEndpoints() && !access.Private {
		table, likely := t.table()
		t.block(Block{Cause: APIAccess, Culprits: []string{t.cluster.Name, table.ID}, Likely: likely, Fix: t.accessFix(nil),
			Why: "private endpoint access is disabled, and there is no NAT route to its public address"})
		return
	}
	if t.isolated() && !t.Endpoints.Read() {
		t.missing(snapshot.Endpoints, "") // They decide which fault this is.
		return
	}
	t.toInternet(func(t *tracer, nat *snapshot.NATGateway) {
		var refused []string
		var outcome tally
		for _, address := range nat.Addresses {
			if public, err := netip.ParseAddr(address.PublicIP); err == nil && len(access.PublicCIDRs) > 0 {
				outcome.add(within(prefixes(access.PublicCIDRs...), public))
				if !within(prefixes(access.PublicCIDRs...), public) {
					refused = append(refused, address.PublicIP)
				}
			}
		}
		why := fmt.Sprintf("its publicAccessCidrs (%s) do not include %s, the address of NAT gateway %s",
			strings.Join(access.PublicCIDRs, ", "), text.List(refused), nat.ID)
		switch {
		case outcome.answer() == snapshot.No && len(t.Undecided) == 0:
			t.block(Block{Cause: APIAccess, Culprits: []string{t.cluster.Name, nat.ID}, Why: why, Fix: t.accessFix(refused)})
		case outcome.stopped:
			t.undecided("%s", why)
		case !outcome.passed && len(access.PublicCIDRs) > 0 && !slices.Contains(access.PublicCIDRs, everywhere.String()):
			t.undecided("%s", leftOut("the public address of NAT gateway "+nat.ID))
		}
	})
}

// accessFix repeats the public ranges, since the API replaces what it is given.
func (t *tracer) accessFix(natAddresses []string) action.Fix {
	access := t.cluster.VPC
	summary, ranges := "Enable private endpoint access, so that pods reach the endpoint inside the VPC. "+
		"Public access does not change.", access.PublicCIDRs
	if access.Private {
		summary = "Add the NAT gateway's address to the ranges that may reach the endpoint."
		for _, address := range natAddresses {
			ranges = append(slices.Clone(ranges), address+"/32")
		}
	}
	settings := "endpointPrivateAccess=true,endpointPublicAccess=true"
	if len(ranges) > 0 && !slices.Contains(ranges, everywhere.String()) {
		settings += ",publicAccessCidrs=" + strings.Join(ranges, ",")
	}
	return action.Do(
		summary,
		action.Write(shell.AWS("eks", "update-cluster-config", "--name", t.cluster.Name, "--resources-vpc-config", settings)),
	)
}
