provider "aws" {
  region = "eu-west-1"

  assume_role {
    role_arn = "arn:aws:iam::111122223333:role/deploy"
  }
}

module "cluster" {
  source = "../../modules/cluster"
}

provider "kubernetes" {
  host = module.cluster.endpoint

  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = ["eks", "get-token", "--cluster-name", module.cluster.name, "--role-arn", "arn:aws:iam::111122223333:role/deploy"]
  }
}

resource "kubernetes_namespace" "apps" {
  metadata {
    name = "apps"
  }
}
