provider "aws" {
  region = "eu-west-1"
}

module "karpenter" {
  source = "../../modules/karpenter"

  settings = { isolatedVPC = true }
}
