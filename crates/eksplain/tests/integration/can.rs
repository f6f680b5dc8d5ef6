//! `can`, on the bundled example.

use std::path::Path;

use crate::project::{Project, repository};

const INSTANCE: &str = "ec2:TerminateInstances arn:aws:ec2:eu-west-1:111122223333:instance/i-1";

fn example() -> Project {
    let project = Project::empty();
    project.copy(&repository().join("examples/outdated-policy"), Path::new("."));
    project
}

#[test]
fn a_role_is_named_in_any_of_four_ways() {
    let names = [
        "shop-karpenter",
        "arn:aws:iam::111122223333:role/shop-karpenter",
        "module.karpenter.aws_iam_role.controller",
        "kube-system/karpenter",
    ];
    for name in names {
        let reply = example().run(&format!("can {name} ec2:DescribeImages * --format json")).json(0);
        assert_eq!(reply["deciding"][0]["statement"], "statement Read of controller");
        assert_eq!(reply["deciding"][0]["file"], "modules/karpenter-iam/main.tf");
    }
}

#[test]
fn a_denial_shows_its_nearest_miss_and_context_cures_it() {
    let project = example();
    let denied = project.run(&format!("can shop-karpenter {INSTANCE}"));
    assert_eq!(denied.code, 1);
    assert!(denied.stdout.contains("nearest miss: statement Remove of controller"), "{}", denied.stdout);
    assert_eq!(
        project
            .run(&format!("can shop-karpenter {INSTANCE} --context aws:ResourceTag/kubernetes.io/cluster/shop=owned"))
            .code,
        0
    );
}

#[test]
fn a_resource_of_the_stack_is_named_by_its_address() {
    let project = example();
    assert_eq!(project.run("can shop-karpenter iam:PassRole module.karpenter.aws_iam_role.node").code, 0);
    assert_eq!(project.run("can shop-karpenter iam:PassRole module.karpenter.aws_iam_role.controller").code, 1);
}

#[test]
fn a_role_out_of_view_is_undecided() {
    let reply = example().run("can arn:aws:iam::111122223333:role/other ec2:DescribeImages * --format json").json(3);
    assert!(reply["needs"].as_str().unwrap().contains("the policies of role other"));
}

#[test]
fn a_mistake_gets_a_remedy() {
    let project = example();
    project.run("can shop-karpentr ec2:DescribeImages *").refused(&["did you mean `shop-karpenter`"]);
    project.run("can shop-karpenter ec2:Describe* *").refused(&["SERVICE:NAME"]);
    project.run("can shop-karpenter ec2:DescribeImages nothing").refused(&["give an ARN"]);
    project.run("can shop-karpenter ec2:DescribeImages * --context oops").refused(&["KEY=VALUE"]);
}
