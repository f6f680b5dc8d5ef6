provider "aws" {
  region = "eu-west-1"
}

module "cluster" {
  source = "../../modules/cluster"
}

provider "kubernetes" {
  host = module.cluster.endpoint

  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = ["eks", "get-token", "--cluster-name", module.cluster.name]
  }
}

data "kubernetes_secret" "deployer" {
  metadata {
    name = "deployer-token"
  }
}

provider "kubernetes" {
  alias = "apps"
  host  = module.cluster.endpoint

  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = ["eks", "get-token", "--cluster-name", module.cluster.name]
  }
}

resource "kubernetes_namespace" "apps" {
  provider = kubernetes.apps

  metadata {
    name = "apps"
  }
}
