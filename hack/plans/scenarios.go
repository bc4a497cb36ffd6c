package main

import v1 "github.com/kubectl-fargate/kubectl-fargate/pkg/api/v1"

// scenario is one plan. pkg/cmd/plans_test.go says what check must find in it.
type scenario struct {
	name string
	// vars override the defaults in config/variables.tf, as NAME=value.
	vars []string
	// edit names a folder in edits, whose files replace those of the configuration.
	edit string
	// causes is the finding that -verify requires of check before the apply, and of doctor after it.
	causes v1.FindingID
}

func vars(pairs ...string) []string { return pairs }

// creations are planned from an empty state.
var creations = []scenario{
	{name: "new-healthy"},
	{name: "new-no-nat", vars: vars("nat_gateway=false", "ecr_endpoint=none")},
	{name: "new-no-dns-profile", vars: vars("system_profile=false")},
	{name: "new-two-clusters", vars: vars("staging_cluster=true")},
}

// changes are planned against the healthy cluster.
var changes = []scenario{
	{name: "tags", vars: vars("team=payments")},
	{name: "add-profile", vars: vars(`profiles={apps=["shop"],jobs=["batch"]}`)},
	{name: "add-namespace", vars: vars(`profiles={apps=["shop","batch"]}`)},
	{name: "six-selectors", vars: vars(`profiles={apps=["shop"],teams=["a","b","c","d","e","f"]}`)},
	{name: "delete-system-profile", vars: vars("system_profile=false")},
	{name: "remove-nat-route", vars: vars("nat_route=false"), causes: "endpoint-missing"},
	{name: "remove-egress", vars: vars("nat_route=false", "ecr_endpoint=none"), causes: "no-egress"},
	{name: "closed-sts-endpoint", vars: vars("sts_endpoint=closed"), causes: "endpoint-blocked"},
	{name: "open-sts-endpoint", vars: vars("sts_endpoint=open")},
	{name: "remove-endpoint-rule", vars: vars("ecr_endpoint=closed"), causes: "endpoint-blocked"},
	{name: "deny-https", vars: vars("deny_https=true"), causes: "network-acl"},
	{name: "dns-hostnames-off", vars: vars("dns_hostnames=false"), causes: "vpc-dns"},
	{name: "public-subnets", vars: vars("public_subnets=true")},
	{name: "break-trust", vars: vars("trusted_service=ec2.amazonaws.com"), causes: "role-untrusted"},
	{name: "detach-pull-policy", vars: vars("pull_policy=false"), causes: "role-cannot-pull"},
	{name: "delete-access-entry", vars: vars("access_entry=false"), causes: "role-unmapped"},
	{name: "forget-profile", edit: "forget"},
	{name: "move-profile", edit: "move"},
	// These two also have a fault, so that the resources that hold the secret are printed.
	{name: "sensitive-tags", vars: vars(`secret_in=["tags"]`, "nat_route=false", "ecr_endpoint=none")},
	{name: "sensitive-added", vars: vars(secretEverywhere)},
}

const secretEverywhere = `secret_in=["tags","selector","policy"]`
