provider "aws" {
  region = "eu-west-1"

  assume_role {
    role_arn = "arn:aws:iam::111122223333:role/deploy"
  }
}

module "cluster" {
  source = "../../modules/cluster"
}

resource "aws_eks_access_entry" "admin" {
  cluster_name  = module.cluster.name
  principal_arn = "arn:aws:iam::111122223333:role/admin"
}
