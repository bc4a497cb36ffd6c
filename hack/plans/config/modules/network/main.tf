variable "nat_gateway" { default = true }
variable "nat_route" { default = true }
variable "dns_hostnames" { default = true }
variable "deny_https" { default = false }
variable "tags" { default = {} }

data "aws_region" "current" {}

locals {
  cidr    = "10.20.0.0/16"
  region  = data.aws_region.current.region
  private = { a = "10.20.64.0/18", b = "10.20.128.0/18" }
}

resource "aws_vpc" "this" {
  cidr_block           = local.cidr
  enable_dns_hostnames = var.dns_hostnames
  tags                 = var.tags
}

# The public side uses count and an inline route.

resource "aws_internet_gateway" "this" {
  vpc_id = aws_vpc.this.id
}

resource "aws_subnet" "public" {
  count             = 2
  vpc_id            = aws_vpc.this.id
  cidr_block        = cidrsubnet(local.cidr, 8, count.index)
  availability_zone = "${local.region}${keys(local.private)[count.index]}"
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.this.id

  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.this.id
  }
}

resource "aws_route_table_association" "public" {
  count          = 2
  subnet_id      = aws_subnet.public[count.index].id
  route_table_id = aws_route_table.public.id
}

resource "aws_eip" "nat" {
  count  = var.nat_gateway ? 1 : 0
  domain = "vpc"
}

resource "aws_nat_gateway" "this" {
  count         = var.nat_gateway ? 1 : 0
  allocation_id = aws_eip.nat[0].id
  subnet_id     = aws_subnet.public[0].id
}

# The private side uses for_each, and resources for its route and rules.

resource "aws_subnet" "private" {
  for_each          = local.private
  vpc_id            = aws_vpc.this.id
  cidr_block        = each.value
  availability_zone = "${local.region}${each.key}"
  tags              = var.tags
}

resource "aws_route_table" "private" {
  vpc_id = aws_vpc.this.id
  tags   = var.tags
}

resource "aws_route" "nat" {
  count                  = var.nat_gateway && var.nat_route ? 1 : 0
  route_table_id         = aws_route_table.private.id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.this[0].id
}

resource "aws_route_table_association" "private" {
  for_each       = aws_subnet.private
  subnet_id      = each.value.id
  route_table_id = aws_route_table.private.id
}

resource "aws_network_acl" "private" {
  vpc_id     = aws_vpc.this.id
  subnet_ids = [for subnet in aws_subnet.private : subnet.id]
}

resource "aws_network_acl_rule" "allow" {
  for_each       = { inbound = false, outbound = true }
  network_acl_id = aws_network_acl.private.id
  egress         = each.value
  rule_number    = 100
  rule_action    = "allow"
  protocol       = "-1"
  cidr_block     = "0.0.0.0/0"
}

resource "aws_network_acl_rule" "deny_https" {
  count          = var.deny_https ? 1 : 0
  network_acl_id = aws_network_acl.private.id
  egress         = true
  rule_number    = 50
  rule_action    = "deny"
  protocol       = "tcp"
  from_port      = 443
  to_port        = 443
  cidr_block     = "0.0.0.0/0"
}

output "public_subnets" { value = aws_subnet.public[*].id }
output "private_subnets" { value = [for subnet in aws_subnet.private : subnet.id] }
