provider "aws" {
  region = "cn-north-1"
}

module "karpenter" {
  source = "../../modules/karpenter"

  withheld = ["iam:PassRole"]
  statements = [{
    Effect    = "Allow"
    Action    = "iam:PassRole"
    Resource  = "*"
    Condition = { StringEquals = { "iam:PassedToService" = ["ec2.amazonaws.com", "ec2.amazonaws.com.cn"] } }
  }]
}
