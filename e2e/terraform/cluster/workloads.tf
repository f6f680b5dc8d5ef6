# Writes to the cluster through both providers, before and after a pause. Each test adds `local.plugin`.

variable "cluster" {
  type = object({ name = string, host = string, ca = string })
}

variable "prefix" {
  type = string
}

variable "pause" {
  default = "1ms"
}

# Stands for a cluster made in the same run: its output is unknown in the first plan.
resource "terraform_data" "cluster" {
  input = var.cluster
}

locals {
  exec = {
    api_version = local.plugin.api_version
    command     = local.plugin.command
    args        = concat(local.plugin.args, ["--cluster-name", terraform_data.cluster.output.name])
    env         = local.plugin.env
  }
}

provider "kubernetes" {
  host                   = terraform_data.cluster.output.host
  cluster_ca_certificate = terraform_data.cluster.output.ca
  exec {
    api_version = local.exec.api_version
    command     = local.exec.command
    args        = local.exec.args
    env         = local.exec.env
  }
}

provider "helm" {
  kubernetes = {
    host                   = terraform_data.cluster.output.host
    cluster_ca_certificate = terraform_data.cluster.output.ca
    exec                   = local.exec
  }
}

resource "kubernetes_config_map_v1" "before" {
  metadata {
    name = "${var.prefix}-before"
  }
}

resource "helm_release" "before" {
  name  = "${var.prefix}-before"
  chart = "./chart"
}

resource "time_sleep" "pause" {
  create_duration = var.pause
  depends_on      = [kubernetes_config_map_v1.before, helm_release.before]
}

resource "kubernetes_config_map_v1" "after" {
  metadata {
    name = "${var.prefix}-after"
  }
  depends_on = [time_sleep.pause]
}

resource "helm_release" "after" {
  name       = "${var.prefix}-after"
  chart      = "./chart"
  depends_on = [time_sleep.pause]
}
