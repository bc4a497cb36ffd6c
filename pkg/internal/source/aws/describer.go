package aws

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

type operation[In, Out any] func(context.Context, *In, ...func(*ec2.Options)) (*Out, error)

// describer stands between the EC2 client and its paginators. Were the client's type
// reachable from an interface, the linker would keep all of its operations: half the binary.
type describer struct {
	dhcpOptions       operation[ec2.DescribeDhcpOptionsInput, ec2.DescribeDhcpOptionsOutput]
	natGateways       operation[ec2.DescribeNatGatewaysInput, ec2.DescribeNatGatewaysOutput]
	networkAcls       operation[ec2.DescribeNetworkAclsInput, ec2.DescribeNetworkAclsOutput]
	networkInterfaces operation[ec2.DescribeNetworkInterfacesInput, ec2.DescribeNetworkInterfacesOutput]
	routeTables       operation[ec2.DescribeRouteTablesInput, ec2.DescribeRouteTablesOutput]
	securityGroups    operation[ec2.DescribeSecurityGroupsInput, ec2.DescribeSecurityGroupsOutput]
	subnets           operation[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput]
	vpcEndpoints      operation[ec2.DescribeVpcEndpointsInput, ec2.DescribeVpcEndpointsOutput]
	vpcs              operation[ec2.DescribeVpcsInput, ec2.DescribeVpcsOutput]
}

func newDescriber(client *ec2.Client) *describer {
	return &describer{
		dhcpOptions:       client.DescribeDhcpOptions,
		natGateways:       client.DescribeNatGateways,
		networkAcls:       client.DescribeNetworkAcls,
		networkInterfaces: client.DescribeNetworkInterfaces,
		routeTables:       client.DescribeRouteTables,
		securityGroups:    client.DescribeSecurityGroups,
		subnets:           client.DescribeSubnets,
		vpcEndpoints:      client.DescribeVpcEndpoints,
		vpcs:              client.DescribeVpcs,
	}
}

func (d *describer) DescribeDhcpOptions(ctx context.Context, in *ec2.DescribeDhcpOptionsInput, options ...func(*ec2.Options)) (*ec2.DescribeDhcpOptionsOutput, error) {
	return d.dhcpOptions(ctx, in, options...)
}

func (d *describer) DescribeNatGateways(ctx context.Context, in *ec2.DescribeNatGatewaysInput, options ...func(*ec2.Options)) (*ec2.DescribeNatGatewaysOutput, error) {
	return d.natGateways(ctx, in, options...)
}

func (d *describer) DescribeNetworkAcls(ctx context.Context, in *ec2.DescribeNetworkAclsInput, options ...func(*ec2.Options)) (*ec2.DescribeNetworkAclsOutput, error) {
	return d.networkAcls(ctx, in, options...)
}

func (d *describer) DescribeNetworkInterfaces(ctx context.Context, in *ec2.DescribeNetworkInterfacesInput, options ...func(*ec2.Options)) (*ec2.DescribeNetworkInterfacesOutput, error) {
	return d.networkInterfaces(ctx, in, options...)
}

func (d *describer) DescribeRouteTables(ctx context.Context, in *ec2.DescribeRouteTablesInput, options ...func(*ec2.Options)) (*ec2.DescribeRouteTablesOutput, error) {
	return d.routeTables(ctx, in, options...)
}

func (d *describer) DescribeSecurityGroups(ctx context.Context, in *ec2.DescribeSecurityGroupsInput, options ...func(*ec2.Options)) (*ec2.DescribeSecurityGroupsOutput, error) {
	return d.securityGroups(ctx, in, options...)
}

func (d *describer) DescribeSubnets(ctx context.Context, in *ec2.DescribeSubnetsInput, options ...func(*ec2.Options)) (*ec2.DescribeSubnetsOutput, error) {
	return d.subnets(ctx, in, options...)
}

func (d *describer) DescribeVpcEndpoints(ctx context.Context, in *ec2.DescribeVpcEndpointsInput, options ...func(*ec2.Options)) (*ec2.DescribeVpcEndpointsOutput, error) {
	return d.vpcEndpoints(ctx, in, options...)
}

func (d *describer) DescribeVpcs(ctx context.Context, in *ec2.DescribeVpcsInput, options ...func(*ec2.Options)) (*ec2.DescribeVpcsOutput, error) {
	return d.vpcs(ctx, in, options...)
}
