provider "aws" {
  region = "eu-west-1"
}

module "karpenter" {
  source = "../../modules/karpenter"

  chart_version = "1.6.8"
  withheld      = ["iam:ListInstanceProfiles", "ec2:DescribeInstanceStatus"]
}
