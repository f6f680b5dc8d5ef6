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

  token = data.aws_eks_cluster_auth.this.token
}

resource "kubernetes_namespace" "apps" {
  metadata {
    name = "apps"
  }
}
