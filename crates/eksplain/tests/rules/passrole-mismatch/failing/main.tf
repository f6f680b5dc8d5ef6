provider "aws" {
  region = "eu-west-1"
}

module "karpenter" {
  source = "../../modules/karpenter"

  withheld = ["iam:PassRole"]
  statements = [{
    Effect   = "Allow"
    Action   = "iam:PassRole"
    Resource = "arn:aws:iam::*:role/KarpenterNodeRole-prod"
  }]
}
