//! Files as people and pipelines save them give the clean file's report, or a message that names the cause.

use std::path::Path;

use serde_json::{Value as Json, json};

use crate::project::{Project, Ran, repository, rules};

fn stack_in(language: &str) -> Project {
    let project = Project::empty();
    project.copy(&repository().join("crates/eksplain/tests/languages").join(language), Path::new("."));
    project
}

/// What is found and what is undecided, without the places.
fn gist(report: &Json) -> Vec<&str> {
    let items = ["findings", "undecided"].into_iter().flat_map(|key| report[key].as_array().unwrap());
    let mut messages: Vec<_> = items.map(|item| item["message"].as_str().unwrap()).collect();
    messages.sort_unstable();
    messages
}

fn as_powershell_writes(text: &str) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    for (language, file) in [("terraform", "main.tf"), ("cloudformation", "template.yaml"), ("pulumi", "export.json")] {
        let project = stack_in(language);
        let (clean, text) = (project.check(".", 1), project.read(file));
        for saved in [as_powershell_writes(&text), format!("\u{feff}{text}").into(), text.replace('\n', "\r").into()] {
            project.write(file, saved);
            assert_eq!(gist(&project.check(".", 1)), gist(&clean), "{file}");
        }
    }
}

#[test]
fn the_lines_that_a_pipeline_prints_around_json_change_nothing() {
    let role = json!({"name": "a", "arn": "arn:aws:iam::111122223333:role/a", "assume_role_policy": "{}"});
    let resource =
        json!({"address": "aws_iam_role.a", "mode": "managed", "type": "aws_iam_role", "name": "a", "values": role});
    let state = json!({"format_version": "1.0", "terraform_version": "1.9.8", "values": {"root_module": {"resources": [resource]}}});
    let policy = json!({"Statement": {"Effect": "Allow", "Action": "ec2:DescribeImagse", "Resource": "*"}});
    let project = stack_in("pulumi");
    for json in [state.to_string(), policy.to_string(), project.read("export.json")] {
        project.write("out.json", &json);
        let clean = project.run("check out.json --format json");
        project.write(
            "out.json",
            format!("[command]/bin/tool show\n{json}\n::debug::stdout: done\n::debug::exitcode: 0\n"),
        );
        let wrapped = project.check("out.json", clean.code);
        assert_eq!(gist(&wrapped), gist(&clean.json(clean.code)));
    }
}

#[test]
fn what_is_saved_in_place_of_a_plan_is_named() {
    let project = Project::empty();
    for (content, words) in [
        ("\n", "is empty"),
        ("Terraform will perform the following actions:\n", "what a plan prints"),
        ("{\"@level\":\"info\",\"@message\":\"Terraform 1.9.8\"}\n", "what a plan prints"),
        ("UEsDBBQACAAIAA==", "Base64"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (r#""{\"format_version\":\"1.2\"}""#, "inside a JSON string"),
        ("{\"format_version\":\"1.2\"}\n---\napiVersion: v1\nkind: Pod\n", "is a plan or state that is damaged"),
        ("PK\x03\x04\x14\x00", "cut short"),
    ] {
        project.write("plan", content);
        project.run("check plan").refused(&[words]);
    }
}

#[test]
fn no_line_of_a_state_among_other_text_is_quoted() {
    let project = Project::empty();
    let state = r#"{"terraform_version": "1.9.8", "lineage": "a", "Effect": "Allow", "Action": "hunter2"}"#;
    project.write("out.json", format!("step: 1: {state}"));
    project.run("check out.json").refused(&["among other text"]);
    let walked = project.run("check -v");
    assert!(walked.code == 2 && !format!("{walked:?}").contains("hunter2"), "{walked:?}");
}

#[test]
fn a_template_with_one_key_of_a_plan_is_no_plan() {
    let project = Project::empty();
    let table = json!({"Type": "AWS::Glue::Table", "Properties": {"Parameters": {"format_version": "2"}}});
    project.write("t.json", json!({"Resources": {"Table": table, "Role": {"Type": "AWS::IAM::Role"}}}).to_string());
    assert_eq!(gist(&project.check("", 3)), ["Role has no valid AssumeRolePolicyDocument"]);
}

#[test]
fn anchors_and_merge_keys_change_nothing() {
    let project = stack_in("cloudformation");
    let clean = project.check(".", 1);
    let names = "  name: karpenter\n  namespace: kube-system\n";
    project.replace(
        "manifests.yaml",
        names,
        "  <<: {name: &name karpenter, namespace: kube-system}\n  labels: {app: *name}\n",
    );
    project.replace(
        "template.yaml",
        "      RoleName: node\n",
        "      <<: [&own {RoleName: node}, {RoleName: other}, *own]\n",
    );
    assert_eq!(gist(&project.check(".", 1)), gist(&clean));
}

#[test]
fn an_account_id_may_be_a_number_with_leading_zeros() {
    let project = stack_in("cloudformation");
    project.replace("manifests.yaml", "111122223333", "001122223333");
    let clean = project.check(". --account 001122223333", 1);
    let trusted = "              Service: ec2.amazonaws.com\n";
    project.replace("template.yaml", trusted, &format!("{trusted}              AWS: [001122223333, 444455556666]\n"));
    assert_eq!(gist(&project.check(". --account 001122223333", 1)), gist(&clean));

    project.write("eksplain.toml", "account = 001122223333");
    project.run("check").refused(&["eksplain.toml:1", "put it in quotes"]);
}

#[test]
fn a_version_may_start_with_v() {
    let project = stack_in("cloudformation");
    let clean = project.check(".", 1);
    assert_eq!(gist(&project.check(". --controller karpenter@v1.1.1", 1)), gist(&clean));
    project.replace("manifests.yaml", ":1.1.1", ":v1.1.1");
    assert_eq!(gist(&project.check(".", 1)), gist(&clean));

    let project = Project::broken();
    let clean = project.check(".", 1);
    project.replace("karpenter.tf", "\"1.1.1\"", "\"v1.1.1\"");
    assert_eq!(gist(&project.check(".", 1)), gist(&clean));
}

#[test]
fn paths_may_hold_spaces_and_accents() {
    let project = Project::empty();
    project.add_broken("mon équipe/café crème");
    project.write("mon équipe/main.tf", "module \"a\" {\n  source = \"./café crème\"\n}\n");
    let report = Ran::of(project.command("check --format json").arg("mon équipe"), "").json(1);
    assert_eq!(report["findings"][0]["location"]["file"], "mon équipe/café crème/karpenter.tf");
}

#[cfg(unix)]
#[test]
fn links_to_modules_and_manifests_are_followed_once() {
    use std::os::unix::fs::symlink;

    let project = Project::empty();
    project.add_broken("common/stack");
    project.write("prod/main.tf", "module \"a\" {\n  source = \"./linked\"\n}\n");
    symlink("../common/stack", project.path("prod/linked")).unwrap();
    assert_eq!(rules(&project.check("prod", 1)), ["permission-missing"]);

    let project = stack_in("cloudformation");
    let clean = project.check(".", 1);
    project.write("prod/template.yaml", project.read("template.yaml"));
    project.write("common/manifests.yaml", project.read("manifests.yaml"));
    for (target, link) in [("../common", "prod/one"), ("../common", "prod/two"), ("..", "prod/up")] {
        symlink(target, project.path(link)).unwrap();
    }
    assert_eq!(gist(&project.check("prod", 1)), gist(&clean));
}

#[test]
fn a_link_that_git_checked_out_as_a_file_is_named() {
    let project = Project::empty();
    project.write("main.tf", "module \"a\" {\n  source = \"./linked\"\n}\n");
    project.write("linked", "../common/stack");
    assert!(project.check("", 3)["undecided"].to_string().contains("it is a file, not a folder"));
}

#[test]
fn a_markdown_fence_is_named_in_every_language() {
    let project = Project::broken();
    let fenced = |text: &str| format!("```\n{text}\n```\n");
    project.write("own.toml", fenced("format = 1"));
    project.run("check --catalogue own.toml").refused(&["Markdown fence"]);
    project.run("check --config own.toml").refused(&["Markdown fence"]);
    project.write("cases.json", fenced("{}"));
    project.run("simulate cases.json").refused(&["Markdown fence"]);
    project.write("more.tf", fenced("locals {}"));
    assert!(project.run("check").stdout.contains("Markdown fence"));
}

#[test]
fn a_list_of_cases_is_named() {
    let project = Project::empty();
    project.write("cases.json", r#"[{"id": "a"}]"#);
    project.run("simulate cases.json").refused(&["this is a list", "jq"]);
}

#[test]
fn a_log_may_end_its_lines_with_carriage_returns() {
    let denial = |action| format!("User: arn:aws:iam::111122223333:user/a is not authorized to perform: {action}\r");
    let log = denial("ec2:CreateFleet") + &denial("iam:GetRole");
    let report = |log: &str| Ran::of(&mut Project::empty().command("why --format json"), log).json(0);
    assert_eq!(report(&log), report(&log.replace('\r', "\n")));
}
