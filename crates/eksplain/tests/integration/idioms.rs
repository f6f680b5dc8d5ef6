//! Ways of writing a stack that are common in the wild, and easy to misjudge.

use std::path::Path;

use serde_json::{Value as Json, json};

use crate::project::{Project, faults, rules};
use crate::rules::fixtures;

const CLUSTER: &str = r#"
provider "aws" { region = "eu-west-1" }
module "cluster" { source = "../modules/cluster" }
"#;

/// A role that one service account may assume.
fn role(name: &str, account: &str, policy: &str) -> String {
    format!(
        r#"
resource "aws_iam_role" "{name}" {{
  name = "{name}"
  assume_role_policy = jsonencode({{ Statement = [{{
    Effect    = "Allow"
    Action    = "sts:AssumeRoleWithWebIdentity"
    Principal = {{ Federated = module.cluster.provider_arn }}
    Condition = {{ StringEquals = {{ "${{module.cluster.issuer}}:sub" = "system:serviceaccount:{account}" }} }}
  }}] }})
}}
resource "aws_iam_role_policy" "{name}" {{
  name   = "{name}"
  role   = "{name}"
  policy = {policy}
}}
"#
    )
}

fn allowing(actions: &[&str], resource: &str) -> String {
    format!(r#"jsonencode({{ Statement = [{{ Effect = "Allow", Action = {actions:?}, Resource = {resource} }}] }})"#)
}

fn annotated(role: &str) -> String {
    format!(r#"yamlencode({{ serviceAccount = {{ annotations = {{ "eks.amazonaws.com/role-arn" = {role} }} }} }})"#)
}

fn release(chart: &str, version: &str, values: &str) -> String {
    format!(
        r#"
resource "helm_release" "this" {{
  name      = "{chart}"
  namespace = "ops"
  chart     = "{chart}"
  version   = "{version}"
  values    = [{values}]
}}
"#
    )
}

/// A root module in the folder `base`, with a cluster.
fn stack(parts: &[&str]) -> Project {
    let project = Project::empty();
    project.copy(&fixtures().join("modules"), Path::new("modules"));
    project.write("base/main.tf", [CLUSTER, &parts.concat()].concat());
    project
}

const DNS_CALLS: [&str; 3] =
    ["route53:ListHostedZones", "route53:ListResourceRecordSets", "route53:ChangeResourceRecordSets"];

fn dns_role(actions: &[&str]) -> String {
    role("dns", "ops:external-dns", &allowing(actions, r#""*""#))
}

fn dns_release(values: &str) -> String {
    release("external-dns", "1.15.0", values)
}

#[track_caller]
fn assert_says(report: &Json, section: &str, words: &str) {
    assert!(report[section].to_string().contains(words), "{words:?} is not among the {section} of {report:#}");
}

fn open_questions<'a>(report: &'a Json, rule: &str) -> Vec<&'a Json> {
    report["undecided"].as_array().unwrap().iter().filter(|item| item["rule"] == rule).collect()
}

#[test]
fn a_load_balancer_controller_may_be_cut_down_to_bindings() {
    let actions = ["ec2:Describe*", "elasticloadbalancing:DescribeTarget*", "elasticloadbalancing:*registerTargets"];
    let project = stack(&[
        &role("lb", "ops:aws-load-balancer-controller", &allowing(&actions, r#""*""#)),
        &release("aws-load-balancer-controller", "1.11.0", &annotated("aws_iam_role.lb.arn")),
    ]);
    assert_says(&project.check("base", 0), "assumptions", "serves only TargetGroupBindings");

    let ingress =
        "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: shop}\nspec: {ingressClassName: alb}";
    project.write("ingress.yaml", ingress);
    assert_says(&project.check("base ingress.yaml", 1), "findings", "elasticloadbalancing:CreateLoadBalancer");

    project.replace("base/main.tf", "DescribeTarget*", "DescribeTargetGroups");
    assert_eq!(faults(&project.check("base", 1))[0]["actions"], json!(["elasticloadbalancing:DescribeTargetHealth"]));
}

#[test]
fn an_empty_arn_is_a_variable_that_is_set_elsewhere() {
    let project = stack(&[
        r#"variable "zone" { default = "" }"#,
        &role("dns", "ops:external-dns", &allowing(&DNS_CALLS, "var.zone")),
        &dns_release(&annotated("aws_iam_role.dns.arn")),
    ]);
    assert_says(&project.check("base", 0), "undecided", "the ARN that is empty in statement 1 of dns");
    assert_says(&project.check("base --var zone=*", 0), "verified", "all 3 calls are allowed");
}

#[test]
fn a_zone_that_is_looked_up_is_a_zone() {
    let zone = r#"{ Effect = "Allow", Action = "route53:*RecordSets", Resource = data.aws_route53_zone.shop.arn }"#;
    let listing = r#"{ Effect = "Allow", Action = "route53:ListHostedZones", Resource = "*" }"#;
    let project = stack(&[
        r#"data "aws_route53_zone" "shop" { name = "shop.example" }"#,
        &role("dns", "ops:external-dns", &format!("jsonencode({{ Statement = [{zone}, {listing}] }})")),
        &dns_release(&annotated("aws_iam_role.dns.arn")),
    ]);
    assert_says(&project.check("base", 0), "verified", "all 3 calls are allowed");
}

#[test]
fn values_pass_through_providers_that_merge_them() {
    let values = annotated("aws_iam_role.dns.arn");
    let merging =
        format!(r#"data "utils_deep_merge_yaml" "all" {{ input = [{values}, "serviceAccount: {{create: true}}"] }}"#);
    let layers = format!("yamldecode({values}), {{ serviceAccount = {{ create = true }} }}");
    for merged in [
        "data.utils_deep_merge_yaml.all.output".to_owned(),
        format!("yamlencode(provider::deepmerge::mergo({layers}))"),
        format!("yamlencode(provider::lara-utils::deep_merge([{layers}]))"),
    ] {
        let project = stack(&[&merging, &dns_role(&DNS_CALLS), &dns_release(&merged)]);
        assert_says(&project.check("base", 0), "verified", "all 3 calls are allowed");
    }
}

#[test]
fn a_chart_of_ones_own_may_take_its_role_from_any_key() {
    let project = stack(&[&dns_role(&DNS_CALLS), &dns_release("yamlencode({ role = aws_iam_role.dns.arn })")]);
    assert_eq!(rules(&project.check("base", 1)), ["workload-role-not-bound"]);

    project.replace("base/main.tf", r#"chart     = "external-dns""#, r#"chart = "${path.module}/charts/external-dns""#);
    assert_eq!(open_questions(&project.check("base", 3), "workload-role-not-bound").len(), 1);
}

#[test]
fn a_role_for_a_controller_that_is_installed_elsewhere_is_no_pass() {
    let project = stack(&[&dns_role(&DNS_CALLS[..2])]);
    assert_says(&project.check("base", 3), "undecided", "--controller external-dns@VERSION=dns");
    let report = project.check("base --controller external-dns@0.15.0=dns", 1);
    assert_eq!(faults(&report)[0]["actions"], json!(["route53:ChangeResourceRecordSets"]));
}

#[test]
fn an_application_set_installs_each_element_of_its_list() {
    let project = stack(&[&dns_role(&DNS_CALLS[..2])]);
    project.write(
        "set.yaml",
        r#"
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: platform}
spec:
  generators:
    - list: {elements: [{app: reloader, version: 1.0.0}, {app: external-dns, version: 1.15.0}]}
  template:
    metadata: {name: "{{ .app }}"}
    spec:
      destination: {namespace: ops}
      source:
        repoURL: https://charts.example
        chart: "{{app}}"
        targetRevision: "{{.version}}"
        helm:
          valuesObject:
            serviceAccount: {annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/dns"}}
"#,
    );
    assert_says(&project.check("base set.yaml", 1), "findings", "route53:ChangeResourceRecordSets");

    project.replace("set.yaml", "- list:", "- plugin:");
    assert_says(&project.check("base set.yaml", 3), "undecided", "what release <{{.app}}> installs");
}

#[test]
fn a_secret_store_is_judged_with_the_role_that_it_borrows() {
    let project = stack(&[
        &role("reader", "shop:reader", &allowing(&["ssm:GetParameter"], r#""*""#)),
        &release("external-secrets", "0.14.4", ""),
    ]);
    project.write(
        "store.yaml",
        r#"
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: aws, namespace: shop}
spec: {provider: {aws: {service: ParameterStore, auth: {jwt: {serviceAccountRef: {name: reader}}}}}}
"#,
    );
    project.write(
        "account.yaml",
        r#"
apiVersion: v1
kind: ServiceAccount
metadata: {name: reader, namespace: shop, annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/reader"}}
"#,
    );
    assert_says(&project.check("base store.yaml", 3), "undecided", "the manifest of service account shop/reader");
    assert_says(&project.check("base store.yaml account.yaml", 0), "verified", "external-secrets as shop/reader");

    project.replace("store.yaml", "ParameterStore", "SecretsManager");
    let report = project.check("base store.yaml account.yaml", 1);
    assert_eq!(faults(&report)[0]["actions"], json!(["secretsmanager:GetSecretValue"]));
}

/// The role is in `base`, which ends with `backend`. The release is in `apps`, which reads it through `reader`.
fn split_stack(backend: &str, reader: &str, outputs: &str) -> Project {
    let output = "output \"role\" { value = aws_iam_role.dns.arn }\n";
    let project = stack(&[&dns_role(&DNS_CALLS[..2]), output, backend]);
    project.write("apps/main.tf", [reader, &dns_release(&annotated(&format!("{outputs}.role")))].concat());
    project
}

#[test]
fn a_root_reads_the_outputs_of_the_root_whose_state_it_names() {
    let backend = "terraform {\nbackend \"s3\" {\nbucket = \"states\"\nkey = \"prod/a.tfstate\"\n}\n}";
    let reader =
        "data \"terraform_remote_state\" \"it\" {\nconfig = { bucket = \"states\", key = \"prod/a.tfstate\" }\n}";
    let project = split_stack(backend, reader, "data.terraform_remote_state.it.outputs");
    assert_says(&project.check("apps", 3), "undecided", "add the root module that outputs it");
    assert_eq!(rules(&project.check("apps base", 1)), ["permission-missing"]);

    project.replace("apps/main.tf", "prod/a.tfstate", "test/base.tfstate");
    assert_says(&project.check("apps base", 3), "undecided", "add the root module that outputs it");
}

#[test]
fn a_root_that_does_not_name_its_state_is_known_by_its_folder() {
    let reader = r#"data "tfe_outputs" "it" { workspace = "base-production" }"#;
    let project = split_stack("", reader, "data.tfe_outputs.it.nonsensitive_values");
    let report = project.check("base apps", 1);
    assert_eq!(rules(&report), ["permission-missing"]);
    assert_says(&report, "assumptions", "data.tfe_outputs.it reads the state of the root module base");

    project.replace("apps/main.tf", "base-production", "database-production");
    assert_says(&project.check("base apps", 3), "undecided", "add the root module that outputs it");
}

#[test]
fn state_shows_a_public_download_and_no_other() {
    for (url, code) in
        [("https://raw.githubusercontent.com/a/b/v1/policy.json", 1), ("https://vault.example/policy", 0)]
    {
        let project = stack(&[
            &format!(r#"data "http" "policy" {{ url = "{url}" }}"#),
            &role("dns", "ops:external-dns", "data.http.policy.response_body"),
            &dns_release(&annotated("aws_iam_role.dns.arn")),
        ]);
        assert_says(&project.check("base", 0), "undecided", "add a plan or state");
        let policy = json!({ "Statement": [{ "Effect": "Allow", "Action": "route53:List*", "Resource": "*" }] });
        let download = json!({
            "mode": "data", "type": "http", "name": "policy", "provider": "provider[\"registry.terraform.io/hashicorp/http\"]",
            "instances": [{ "attributes": { "url": url, "response_body": policy.to_string() } }],
        });
        let state =
            json!({ "version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": "a", "resources": [download] });
        project.write("state.json", state.to_string());
        project.check("base state.json", code);
    }
}

#[test]
fn downloaded_manifests_are_one_question_and_definitions_none() {
    let project = stack(&[r#"
data "http" "crds" {
  count = 3
  url   = "https://files.example/${count.index}.yaml"
}
resource "kubectl_manifest" "all" {
  count     = 3
  yaml_body = data.http.crds[count.index].response_body
}
"#]);
    let report = |project: &Project| serde_json::from_str(&project.run("check base --format json").stdout).unwrap();
    assert_eq!(open_questions(&report(&project), "unreadable-input").len(), 0);
    project.write("base/main.tf", project.read("base/main.tf").replace("crds", "extras"));
    assert_eq!(open_questions(&report(&project), "unreadable-input").len(), 1);
}

#[test]
fn a_loose_node_class_that_is_named_for_another_cluster_is_not_this_ones() {
    let project = stack(&[]);
    project.write(
        "class.yaml",
        r#"
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: general}
spec:
  role: staging-nodes
  securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: staging}}]
"#,
    );
    assert_eq!(open_questions(&project.check("base class.yaml", 3), "node-role-not-mapped").len(), 1);
    project.replace("class.yaml", "discovery: staging", "discovery: prod");
    assert_eq!(rules(&project.check("base class.yaml", 1)), ["node-role-not-mapped"]);
}

#[test]
fn an_annotation_does_no_harm_to_pods_that_may_have_an_association() {
    let project = stack(&[
        r#"
module "role" {
  source   = "../modules/role"
  name     = "ledger"
  service  = "pods.eks"
  policies = []
}
resource "aws_eks_pod_identity_association" "ledger" {
  cluster_name    = module.cluster.name
  namespace       = "ops"
  service_account = "ledger"
  role_arn        = module.role.arn
}
"#,
        &release("ledger", "1.0.0", &annotated("module.role.arn")),
    ]);
    assert_says(&project.check("base", 0), "undecided", "set serviceAccount.name in its values");

    project.replace("base/main.tf", r#"namespace       = "ops""#, r#"namespace = "shop""#);
    assert_eq!(rules(&project.check("base", 1)), ["irsa-trust-malformed"]);
}

#[test]
fn an_unpinned_add_on_of_an_old_cluster_is_not_the_newest() {
    let actions =
        ["ec2:*NetworkInterface*", "ec2:*PrivateIp*", "ec2:CreateTags", "ec2:DescribeInstance*", "ec2:DescribeTags"];
    let project = stack(&[
        &role("cni", "kube-system:aws-node", &allowing(&actions, r#""*""#)),
        r#"
resource "aws_eks_addon" "cni" {
  cluster_name             = module.cluster.name
  addon_name               = "vpc-cni"
  service_account_role_arn = aws_iam_role.cni.arn
}
"#,
    ]);
    project.replace("modules/cluster/main.tf", "access_config {", "version = \"1.33\"\naccess_config {");
    assert_says(&project.check("base", 1), "findings", "ec2:DescribeSubnets");

    project.replace("modules/cluster/main.tf", "1.33", "1.25");
    assert_says(&project.check("base", 0), "undecided", "--controller vpc-cni@VERSION");
    project.check("base --controller vpc-cni@1.23.0", 1);

    project.replace("base/main.tf", "ec2:*PrivateIp*", "ec2:Unassign*");
    assert_says(&project.check("base", 1), "findings", "ec2:AssignPrivateIpAddresses");
}

/// A provider that signs in with the environment's credentials, and something for it to manage.
const CLIENT: &str = r#"
provider "kubernetes" {
  host = module.cluster.endpoint
  exec {
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
    args        = ["eks", "get-token", "--cluster-name", module.cluster.name]
  }
}
resource "kubernetes_namespace" "shop" {
  metadata { name = "shop" }
}
"#;

#[test]
fn a_stack_that_never_signs_in_leaves_aws_auth_to_another() {
    let project = stack(&[r#"
module "node" {
  source   = "../modules/role"
  name     = "node"
  service  = "ec2"
  policies = ["AdministratorAccess"]
}
resource "aws_iam_instance_profile" "node" {
  name = "node"
  role = "node"
}
resource "aws_launch_template" "node" {
  name = "node"
  iam_instance_profile { name = aws_iam_instance_profile.node.name }
}
resource "aws_autoscaling_group" "node" {
  name = "node"
  launch_template { id = aws_launch_template.node.id }
  tag {
    key   = "kubernetes.io/cluster/prod"
    value = "owned"
  }
}
"#]);
    assert_eq!(rules(&project.check("base", 1)), ["node-role-not-mapped"]);

    project.replace("modules/cluster/main.tf", r#"default = "API""#, r#"default = "CONFIG_MAP""#);
    project.replace("modules/cluster/main.tf", r#"["eks-pod-identity-agent"]"#, "[]");
    assert_says(&project.check("base", 0), "undecided", "the code that writes it");

    project.replace("modules/cluster/main.tf", "CONFIG_MAP", "API_AND_CONFIG_MAP");
    assert_says(&project.check("base", 0), "undecided", "the code that writes it");

    project.write("base/client.tf", CLIENT);
    assert_eq!(rules(&project.check("base", 1)), ["node-role-not-mapped"]);
}

#[test]
fn the_default_profile_is_what_an_empty_environment_gives() {
    let project = stack(&[CLIENT]);
    project.replace("base/main.tf", r#"{ region = "eu-west-1" }"#, r#"{ profile = "default" }"#);
    assert_says(&project.check("base", 0), "findings", "may refuse provider kubernetes");

    project.replace("base/main.tf", r#""default""#, r#""production""#);
    assert_eq!(rules(&project.check("base", 1)), ["exec-identity-mismatch"]);
}

#[test]
fn an_empty_default_that_a_sample_file_fills_in_is_unknown() {
    let project = stack(&[
        CLIENT,
        r#"
variable "admins" { default = [] }
resource "aws_eks_access_entry" "admin" {
  for_each          = toset(var.admins)
  cluster_name      = module.cluster.name
  principal_arn     = each.key
  kubernetes_groups = ["admins"]
}
"#,
    ]);
    project.replace("modules/cluster/main.tf", "default = true", "default = false");
    assert_eq!(rules(&project.check("base", 1)), ["principal-not-mapped"]);

    project.write("base/terraform.tfvars.example", r#"admins = ["arn:aws:iam::111122223333:role/yours"]"#);
    assert_eq!(open_questions(&project.check("base", 3), "principal-not-mapped").len(), 1);

    project.write("base/terraform.tfvars", "");
    assert_eq!(rules(&project.check("base", 1)), ["principal-not-mapped"]);
}

#[test]
fn no_fix_offers_an_unknown_signer_as_an_arn() {
    let project = stack(&[CLIENT]);
    project.replace("modules/cluster/main.tf", "default = true", "default = false");
    let text = project.run("check base").stdout;
    assert!(text.contains("data.aws_iam_session_context.current.issuer_arn"), "{text}");

    let aliased = r#"
provider "aws" { region = "eu-west-1" }
provider "aws" {
  alias   = "ops"
  profile = "ops"
}
resource "aws_sqs_queue" "jobs" { name = "jobs" }
resource "aws_eks_cluster" "this" {
  provider = aws.ops
  name     = "prod"
  access_config { authentication_mode = "API" }
}
"#;
    let client =
        CLIENT.replace("module.cluster", "aws_eks_cluster.this").replace("[\"eks\"", r#"["--profile", "ops", "eks""#);
    project.write("base/main.tf", [aliased, &client].concat());
    let text = project.run("check base").stdout;
    assert!(text.contains("`eksplain whoami --verify` gives its ARN") && !text.contains("<the identity"), "{text}");
}

#[test]
fn a_token_expires_even_if_one_of_its_clients_may_manage_nothing() {
    let project = stack(&[
        r#"
variable "wanted" {}
data "aws_eks_cluster_auth" "this" { name = module.cluster.name }
provider "kubernetes" {
  host  = module.cluster.endpoint
  token = data.aws_eks_cluster_auth.this.token
}
provider "helm" {
  kubernetes = { host = module.cluster.endpoint, token = data.aws_eks_cluster_auth.this.token }
}
resource "kubernetes_namespace" "shop" {
  count = var.wanted ? 1 : 0
  metadata { name = "shop" }
}
"#,
        &release("cert-manager", "v1.16.2", ""),
    ]);
    let report = project.check("base", 1);
    assert_eq!(rules(&report), ["token-expiry"]);
    assert_says(&report, "assumptions", "cert-manager 1.16.2 needs no role");
}

#[test]
fn a_node_role_that_is_a_placeholder_is_unknown() {
    let project = stack(&[]);
    for role in ["${ node_role }", "${module.nodes.role}", "<NODE_ROLE>", "nodes-$CLUSTER", "#{ROLE}#"] {
        let class = "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: general}";
        project.write("class.yaml", format!("{class}\nspec: {{role: '{role}'}}"));
        assert_eq!(open_questions(&project.check("base class.yaml", 3), "node-role-not-mapped").len(), 1, "{role}");
    }
}

#[test]
fn a_profile_that_is_null_or_empty_is_no_profile() {
    for profile in ["null", r#""""#] {
        let project = stack(&[&CLIENT.replace(r#""get-token","#, &format!(r#""get-token", "--profile", {profile},"#))]);
        assert_says(&project.check("base", 0), "verified", "the environment's credentials, which cluster prod admits");
    }
}

#[test]
fn a_variable_that_is_the_region_can_only_be_a_region() {
    let project = stack(&[
        r#"variable "where" {}"#,
        &role(
            "secrets",
            "ops:external-secrets",
            &allowing(&["secretsmanager:*"], r#""arn:aws:secretsmanager:*:*:key/*""#),
        ),
        &release("external-secrets", "0.14.4", &annotated("aws_iam_role.secrets.arn")),
    ]);
    let store = "apiVersion: external-secrets.io/v1\nkind: ClusterSecretStore\nmetadata: {name: aws}";
    project.write("base/store.yaml", format!("{store}\nspec: {{provider: {{aws: {{service: SecretsManager}}}}}}"));
    project.replace("base/main.tf", r#""eu-west-1""#, "var.where");
    assert_says(&project.check("base", 1), "findings", "secretsmanager:GetSecretValue");

    project.replace("base/main.tf", "*:*:key/*", "${var.where}:*:secret:*");
    assert_says(&project.check("base", 0), "verified", "its one call is allowed");
}

#[test]
fn a_download_that_lacks_a_variable_of_its_call_is_not_judged() {
    let project = stack(&[CLIENT]);
    project.copy(&fixtures().join("modules/cluster"), Path::new("base/.terraform/modules/cluster"));
    let listed = json!({ "Modules": [{ "Key": "cluster", "Dir": ".terraform/modules/cluster" }] });
    project.write("base/.terraform/modules/modules.json", listed.to_string());
    project.replace(
        "base/main.tf",
        r#"{ source = "../modules/cluster" }"#,
        "{\nsource = \"shop/cluster/aws\"\nadmits_creator = false\n}",
    );
    assert_eq!(rules(&project.check("base", 1)), ["principal-not-mapped"]);

    project.replace("base/main.tf", "admits_creator = false", "admits_creator = false\nadmins = []");
    assert_says(&project.check("base", 3), "undecided", "has no variable `admins`");
}

#[test]
fn a_role_that_trusts_an_empty_list_of_accounts_has_no_wildcard() {
    let project = stack(&[&role("spare", "ops:*", &allowing(&DNS_CALLS, r#""*""#))]);
    assert_eq!(rules(&project.check("base", 1)), ["irsa-trust-malformed"]);

    project.replace("base/main.tf", r#""system:serviceaccount:ops:*""#, "[]");
    assert!(faults(&project.check("base", 0)).is_empty());
}

#[test]
fn an_operator_in_the_cluster_may_make_the_association() {
    let project = stack(&[&dns_release("")]);
    let association = "apiVersion: eks.services.k8s.aws/v1alpha1\nkind: PodIdentityAssociation\nmetadata: {name: dns}";
    for spec in [
        "serviceAccount: external-dns",
        "serviceAccount: {name: external-dns}",
        "forProvider: {serviceAccount: external-dns}",
    ] {
        project.write("operator.yaml", format!("{association}\nspec: {{{spec}}}"));
        assert_says(&project.check("base operator.yaml", 3), "undecided", "makes of PodIdentityAssociation dns");
    }
    project.replace("operator.yaml", "external-dns", "billing");
    assert_eq!(rules(&project.check("base operator.yaml", 1)), ["workload-role-not-bound"]);
}

#[test]
fn a_template_in_another_folder_is_read_only_as_terraform_fills_it() {
    let project = stack(&[r#"
resource "kubectl_manifest" "class" {
  yaml_body = templatefile("${path.module}/../manifests/class.yaml", { role = "nodes" })
}
"#]);
    let class =
        "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {name: general}\nspec:\n  role: ${role}";
    project.write("manifests/class.yaml", class);
    let report = project.check("base manifests", 1);
    assert_eq!(rules(&report), ["node-role-not-mapped"]);
    assert_eq!(open_questions(&report, "node-role-not-mapped").len(), 0);
}

#[test]
fn a_placeholder_that_is_written_with_spaces_takes_its_variable() {
    let project = stack(&[&dns_role(&DNS_CALLS)]);
    let metadata =
        r#"{name: external-dns, namespace: ops, annotations: {eks.amazonaws.com/role-arn: "${ role_arn }"}}"#;
    project.write("account.yaml", format!("apiVersion: v1\nkind: ServiceAccount\nmetadata: {metadata}"));
    let given =
        "base account.yaml --controller external-dns@0.15.0=dns --var role_arn=arn:aws:iam::111122223333:role/dns";
    assert_says(&project.check(given, 0), "verified", "trusts system:serviceaccount:ops:external-dns");
    project.run("check base account.yaml --var role=x").refused(&["no input declares"]);
}

#[test]
fn an_arn_in_an_override_of_a_resource_that_is_not_modelled_is_seen() {
    let project = stack(&[r#"resource "aws_sns_topic" "alerts" { name = "alerts" }"#]);
    project.replace("base/main.tf", "eu-west-1", "us-gov-west-1");
    assert!(!project.run("check base").stdout.contains("partition-hardcoded-arn"));
    let key = r#"kms_master_key_id = "arn:aws:kms:us-gov-west-1:111122223333:alias/alerts""#;
    project.write("base/override.tf", format!(r#"resource "aws_sns_topic" "alerts" {{ {key} }}"#));
    assert!(project.run("check base").stdout.contains("partition-hardcoded-arn"));
}
