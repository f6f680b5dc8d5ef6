provider "aws" {
  region = "eu-west-1"
}

module "cluster" {
  source = "../../modules/cluster"
}

data "aws_eks_cluster_auth" "this" {
  name = module.cluster.name
}

provider "kubernetes" {
  host = module.cluster.endpoint

  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = ["eks", "get-token", "--cluster-name", module.cluster.name]
  }
}

resource "kubernetes_namespace" "apps" {
  metadata {
    name = "apps"
  }
}
