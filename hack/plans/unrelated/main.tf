provider "aws" {}

resource "aws_vpc" "office" {
  cidr_block = "10.30.0.0/16"
}

resource "aws_subnet" "printers" {
  vpc_id     = aws_vpc.office.id
  cidr_block = "10.30.1.0/24"
}
