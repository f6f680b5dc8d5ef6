provider "aws" {
  region = "eu-west-1"
}

module "cluster" {
  source = "../../modules/cluster"
}

resource "aws_eks_access_entry" "admins" {
  cluster_name  = module.cluster.name
  principal_arn = "arn:aws:iam::111122223333:role/AWSReservedSSO_Admin_0123456789abcdef"
}
