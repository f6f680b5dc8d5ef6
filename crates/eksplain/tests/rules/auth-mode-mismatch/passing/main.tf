provider "aws" {
  region = "eu-west-1"
}

module "cluster" {
  source = "../../modules/cluster"
  mode   = "API_AND_CONFIG_MAP"
}

resource "aws_eks_access_entry" "admin" {
  cluster_name  = module.cluster.name
  principal_arn = "arn:aws:iam::111122223333:role/admin"
}
