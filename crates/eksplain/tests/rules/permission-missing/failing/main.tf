provider "aws" {
  region = "eu-west-1"
}

module "karpenter" {
  source = "../../modules/karpenter"

  chart_version = "1.14.1"
  withheld      = ["iam:ListInstanceProfiles", "ec2:DescribeInstanceStatus"]
}
