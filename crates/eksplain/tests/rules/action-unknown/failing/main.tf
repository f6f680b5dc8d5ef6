provider "aws" {
  region = "eu-west-1"
}

module "karpenter" {
  source = "../../modules/karpenter"

  withheld = ["ec2:DescribeSubnets"]
  statements = [{
    Effect   = "Allow"
    Action   = "ec2:DescribeSubnet"
    Resource = "*"
  }]
}
