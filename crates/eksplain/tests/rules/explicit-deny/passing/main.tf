provider "aws" {
  region = "eu-west-1"
}

module "karpenter" {
  source = "../../modules/karpenter"

  node_tags = { team = "platform" }

  statements = [{
    Effect    = "Deny"
    Action    = "ec2:RunInstances"
    Resource  = "arn:aws:ec2:*:*:instance/*"
    Condition = { Null = { "aws:RequestTag/team" = "true" } }
  }]
}
