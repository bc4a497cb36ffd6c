package aws

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/kubectl-fargate/kubectl-fargate/pkg/internal/snapshot"
)

// findVPC takes the VPC from the cluster or, where that is denied, from a profile's subnet.
func (r *reading) findVPC(ctx context.Context) (string, error) {
	if r.cluster != nil && r.cluster.VPC.ID != "" {
		return r.cluster.VPC.ID, nil
	}
	r.ensure(ctx, snapshot.Profiles)
	for _, profile := range r.snap.Profiles.All() {
		out, err := ec2.NewFromConfig(r.config).DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{SubnetIds: profile.Subnets})
		if err == nil && len(profile.Subnets) > 0 && len(out.Subnets) > 0 && out.Subnets[0].VpcId != nil {
			return *out.Subnets[0].VpcId, nil
		}
	}
	return "", errors.New("the cluster's VPC is not known")
}

func (r *reading) network(ctx context.Context, source snapshot.Source) error {
	vpc, err := r.vpcID()
	if err != nil {
		return err
	}
	client, slot := ec2.NewFromConfig(r.config), r.snap.Slot(source)
	api := newDescriber(client)
	inVPC := []types.Filter{{Name: aws.String("vpc-id"), Values: []string{vpc}}}
	switch source {
	case snapshot.DNSSupport:
		return attribute(ctx, client, slot, vpc, types.VpcAttributeNameEnableDnsSupport)
	case snapshot.DNSHostnames:
		return attribute(ctx, client, slot, vpc, types.VpcAttributeNameEnableDnsHostnames)
	case snapshot.DHCP:
		return r.dhcpOptions(ctx, api)
	case snapshot.NATGateways:
		return fill(ctx, slot, ec2.NewDescribeNatGatewaysPaginator(api, &ec2.DescribeNatGatewaysInput{Filter: inVPC}),
			func(page *ec2.DescribeNatGatewaysOutput) []types.NatGateway { return page.NatGateways })
	case snapshot.Endpoints:
		return fill(ctx, slot, ec2.NewDescribeVpcEndpointsPaginator(api, &ec2.DescribeVpcEndpointsInput{Filters: inVPC}),
			func(page *ec2.DescribeVpcEndpointsOutput) []types.VpcEndpoint { return page.VpcEndpoints })
	case snapshot.Interfaces:
		return fill(ctx, slot, ec2.NewDescribeNetworkInterfacesPaginator(api, &ec2.DescribeNetworkInterfacesInput{Filters: inVPC, MaxResults: aws.Int32(1000)}),
			func(page *ec2.DescribeNetworkInterfacesOutput) []types.NetworkInterface {
				return slices.DeleteFunc(page.NetworkInterfaces, func(eni types.NetworkInterface) bool { return aws.ToBool(eni.RequesterManaged) })
			})
	case snapshot.VPCs:
		err = fill(ctx, slot, ec2.NewDescribeVpcsPaginator(api, &ec2.DescribeVpcsInput{Filters: inVPC}),
			func(page *ec2.DescribeVpcsOutput) []types.Vpc { return page.Vpcs })
	case snapshot.Subnets:
		err = fill(ctx, slot, ec2.NewDescribeSubnetsPaginator(api, &ec2.DescribeSubnetsInput{Filters: inVPC}),
			func(page *ec2.DescribeSubnetsOutput) []types.Subnet { return page.Subnets })
	case snapshot.RouteTables:
		err = fill(ctx, slot, ec2.NewDescribeRouteTablesPaginator(api, &ec2.DescribeRouteTablesInput{Filters: inVPC}),
			func(page *ec2.DescribeRouteTablesOutput) []types.RouteTable { return page.RouteTables })
	case snapshot.SecurityGroups:
		err = fill(ctx, slot, ec2.NewDescribeSecurityGroupsPaginator(api, &ec2.DescribeSecurityGroupsInput{Filters: inVPC}),
			func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
	case snapshot.NetworkACLs:
		err = fill(ctx, slot, ec2.NewDescribeNetworkAclsPaginator(api, &ec2.DescribeNetworkAclsInput{Filters: inVPC}),
			func(page *ec2.DescribeNetworkAclsOutput) []types.NetworkAcl { return page.NetworkAcls })
	}
	// Every VPC has at least one of each of these.
	if err == nil && len(slot.Facts()) == 0 {
		return errEmpty
	}
	return err
}

func attribute(ctx context.Context, client *ec2.Client, slot snapshot.Slot, vpc string, name types.VpcAttributeName) error {
	out, err := client.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &vpc, Attribute: name})
	if err != nil {
		return err
	}
	value := cmp.Or(out.EnableDnsSupport, out.EnableDnsHostnames)
	if value == nil || value.Value == nil {
		return errEmpty
	}
	if on := (&snapshot.Switch{On: value.Value}); name == types.VpcAttributeNameEnableDnsSupport {
		slot.Put(&snapshot.VPCAttribute{VPC: vpc, Support: on})
	} else {
		slot.Put(&snapshot.VPCAttribute{VPC: vpc, Hostnames: on})
	}
	return nil
}

func (r *reading) dhcpOptions(ctx context.Context, api *describer) error {
	if err := r.after(ctx, snapshot.VPCs); err != nil {
		return err
	}
	vpc, presence := r.snap.VPCs.Only()
	if presence != snapshot.Found || !strings.HasPrefix(vpc.DHCPOptions, "dopt-") {
		return nil
	}
	return fill(ctx, &r.snap.DHCPOptions, ec2.NewDescribeDhcpOptionsPaginator(api, &ec2.DescribeDhcpOptionsInput{DhcpOptionsIds: []string{vpc.DHCPOptions}}),
		func(page *ec2.DescribeDhcpOptionsOutput) []types.DhcpOptions { return page.DhcpOptions })
}
