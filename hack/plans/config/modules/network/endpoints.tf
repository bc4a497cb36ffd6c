# Each endpoint is opened by a different kind of security group rule.

variable "ecr_endpoint" { default = "none" }
variable "sts_endpoint" { default = "none" }

resource "aws_security_group" "ecr" {
  count  = var.ecr_endpoint == "none" ? 0 : 1
  name   = "ecr-endpoint"
  vpc_id = aws_vpc.this.id
}

resource "aws_vpc_endpoint" "ecr" {
  count               = var.ecr_endpoint == "none" ? 0 : 1
  vpc_id              = aws_vpc.this.id
  service_name        = "com.amazonaws.${local.region}.ecr.api"
  vpc_endpoint_type   = "Interface"
  private_dns_enabled = true
  subnet_ids          = [for subnet in aws_subnet.private : subnet.id]
  security_group_ids  = [aws_security_group.ecr[0].id]
}

resource "aws_security_group_rule" "ecr" {
  count             = var.ecr_endpoint == "open" ? 1 : 0
  security_group_id = aws_security_group.ecr[0].id
  type              = "ingress"
  protocol          = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_blocks       = [local.cidr]
}

resource "aws_security_group" "sts" {
  count  = var.sts_endpoint == "none" ? 0 : 1
  name   = "sts-endpoint"
  vpc_id = aws_vpc.this.id
}

resource "aws_vpc_endpoint" "sts" {
  count               = var.sts_endpoint == "none" ? 0 : 1
  vpc_id              = aws_vpc.this.id
  service_name        = "com.amazonaws.${local.region}.sts"
  vpc_endpoint_type   = "Interface"
  private_dns_enabled = true
  subnet_ids          = [for subnet in aws_subnet.private : subnet.id]
  security_group_ids  = [aws_security_group.sts[0].id]
}

resource "aws_vpc_security_group_ingress_rule" "sts" {
  count             = var.sts_endpoint == "open" ? 1 : 0
  security_group_id = aws_security_group.sts[0].id
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_ipv4         = local.cidr
}
