provider "aws" {
  region = "eu-west-1"
}

module "karpenter" {
  source = "../../modules/karpenter"

  node_tags = { team = "platform" }

  withheld = ["ec2:TerminateInstances"]
  statements = [{
    Effect    = "Allow"
    Action    = "ec2:TerminateInstances"
    Resource  = "*"
    Condition = { StringEquals = { "ec2:ResourceTag/karpenter.sh/discovery" = "prod" } }
  }]
}
