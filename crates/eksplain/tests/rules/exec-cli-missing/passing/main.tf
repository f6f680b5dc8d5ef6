terraform {
  cloud {
    organization = "example"
  }
}

provider "aws" {
  region = "eu-west-1"
}

module "cluster" {
  source = "../../modules/cluster"
}

provider "eksplain" {
  region = "eu-west-1"
}

ephemeral "eksplain_exec" "eks" {}

provider "kubernetes" {
  host = module.cluster.endpoint

  exec {
    api_version = ephemeral.eksplain_exec.eks.api_version
    command     = ephemeral.eksplain_exec.eks.command
    args        = concat(ephemeral.eksplain_exec.eks.args, ["--cluster-name", module.cluster.name])
    env         = ephemeral.eksplain_exec.eks.env
  }
}

resource "kubernetes_namespace" "apps" {
  metadata {
    name = "apps"
  }
}
