provider "aws" {
  region = "eu-west-1"

  assume_role {
    role_arn = "arn:aws:iam::111122223333:role/deploy"
  }
}

module "billing" {
  source   = "../../modules/role"
  name     = "billing"
  service  = "pods.eks"
  boundary = null
}
