//! `simulate` and `policy diff`.

use serde_json::{Value as Json, json};

use crate::project::{Project, Ran};

fn allow(actions: &[&str], resource: &str) -> Json {
    json!({"Effect": "Allow", "Action": actions, "Resource": resource})
}

fn document(statements: &[Json]) -> Json {
    json!({"Version": "2012-10-17", "Statement": statements})
}

fn case(statement: Json) -> Json {
    let request = json!({"principal": "arn:aws:iam::111122223333:role/a", "action": "sqs:ListQueues", "resource": "*"});
    json!({"id": 7, "request": request, "identity_policies": [document(&[statement])]})
}

fn simulate(input: &str) -> Ran {
    Ran::of(&mut Project::empty().command("simulate - --format json"), input)
}

fn actions(entries: &Json) -> Vec<&str> {
    entries.as_array().unwrap().iter().map(|entry| entry["action"].as_str().unwrap()).collect()
}

/// A stack with one role, whose names all follow from the cluster's.
fn write_stack(project: &Project, cluster: &str, region: &str, more: &[Json]) {
    let own = [
        allow(&["eks:DescribeCluster"], &format!("arn:aws:eks:{region}:111122223333:cluster/{cluster}")),
        allow(&["sqs:ReceiveMessage"], &format!("arn:aws:sqs:{region}:111122223333:{cluster}-events")),
        allow(&["iam:PassRole"], "${aws_iam_role.node.arn}"),
    ];
    let policy = document(&[&own, more].concat());
    let source = format!(
        r#"
provider "aws" {{ region = "{region}" }}
resource "aws_iam_role" "node" {{ name_prefix = "{cluster}-node" }}
resource "aws_iam_role" "controller" {{ name = "{cluster}" }}
resource "aws_iam_role_policy" "controller" {{
  role   = aws_iam_role.controller.name
  policy = jsonencode({policy})
}}
"#
    );
    project.write(&format!("{cluster}/main.tf"), source);
}

#[test]
fn simulate_fails_only_on_an_expectation_that_does_not_hold() {
    let mut denied = case(allow(&["s3:*"], "*"));
    let verdict = simulate(&denied.to_string()).json(0);
    assert_eq!((&verdict["id"], &verdict["decision"]), (&json!(7), &json!("implicit_deny")));
    assert_eq!(verdict["lacking"], json!([{"layer": "identity"}]));
    denied["expect"] = json!("allow");
    assert_eq!(simulate(&denied.to_string()).json(1)["expect"], "allow");
}

#[test]
fn simulate_is_undecided_on_a_key_that_is_unknown() {
    let mut statement = allow(&["sqs:*"], "*");
    statement["Condition"] = json!({"StringEquals": {"aws:PrincipalTag/team": "a"}});
    let mut case = case(statement);
    case["request"]["unknown_keys"] = json!(["aws:PrincipalTag/*"]);
    assert_eq!(simulate(&case.to_string()).json(3)["needs"], "the request's aws:PrincipalTag/*");
}

#[test]
fn simulate_prints_no_id_that_a_runner_would_obey() {
    let mut case = case(allow(&["*"], "*"));
    case["id"] = json!("::notice::x");
    let printed = Ran::of(&mut Project::empty().command("simulate -"), &case.to_string()).stdout;
    assert!(printed.starts_with(":\u{fffd}notice"), "{printed}");
}

#[test]
fn simulate_refuses_a_bad_case_by_line() {
    let good = case(allow(&["*"], "*")).to_string();
    let second = |from, to| simulate(&format!("{good}\n{}\n", good.replace(from, to)));
    second("Allow", "Permit").refused(&["standard input:2", "identity_policies[0]: Statement[0].Effect"]);
    second("identity_policies", "identity_policy").refused(&["unknown field `identity_policy`", "line 2"]);
    second("\"Effect\"", "\"Effect\":\"Deny\",\"Effect\"").refused(&["standard input:2", "Effect stands twice"]);
    second("role/a", "group/a").refused(&["request.principal"]);
    simulate(" \n").refused(&["holds no case"]);
    simulate(&format!("{{\"id\":{}", "[".repeat(10_000))).refused(&["nest more than 128 deep"]);
}

#[test]
fn diff_reads_policies_as_people_save_them() {
    let project = Project::empty();
    let statement = allow(&["sqs:SendMessage"], "arn:aws:sqs:us-east-1:111122223333:q");
    let policy = document(std::slice::from_ref(&statement));
    project.write("plain.json", policy.to_string());
    let encoded: String = policy.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
    for saved in [
        statement.to_string().replace("[\"sqs:SendMessage\"]", "\"sqs:SendMessage\""),
        format!("\u{feff}{policy}"),
        json!({"PolicyVersion": {"Document": policy}}).to_string(),
        json!({"RoleName": "a", "PolicyDocument": encoded}).to_string(),
        encoded.clone(),
        policy.to_string().replace("111122223333", "<ACCOUNT ID>"),
        policy.to_string().replace("us-east-1", "${AWS::Region}"),
    ] {
        project.write("saved.json", &saved);
        assert_eq!(project.run("policy diff plain.json saved.json --format json").json(0)["complete"], true, "{saved}");
    }
}

#[test]
fn diff_points_at_a_malformed_policy_and_names_the_known_choices() {
    let project = Project::empty();
    let policy = document(&[allow(&["*"], "*")]);
    project.write("good.json", policy.to_string());
    project.write("bad.json", format!("{policy:#}").replace("Resource", "Resources"));
    project.write("trust.json", json!({"Effect": "Allow", "Action": "sts:*", "Principal": "*"}).to_string());
    write_stack(&project, "east", "us-east-1", &[]);
    project.run("policy diff good.json bad.json").refused(&["bad.json:9:7", "did you mean Resource?"]);
    project.run("policy diff good.json trust.json").refused(&["Principal", "two identity policies"]);
    project.run("policy diff good.json gone.json").refused(&["gone.json"]);
    project.run("policy diff good.json east#nobody").refused(&["nobody", "aws_iam_role.controller"]);
    project.run("policy diff good.json good.json --for carpenter@1").refused(&["karpenter"]);
}

#[test]
fn diff_of_two_stacks_shows_what_differs_beyond_their_names() {
    let project = Project::empty();
    write_stack(&project, "east", "us-east-1", &[allow(&["iam:GetInstanceProfile", "s3:ListBucket"], "*")]);
    write_stack(&project, "west", "us-west-2", &[]);
    let diff =
        project.run("policy diff east#east west#aws_iam_role.controller --for karpenter@1.1 --format json").json(1);
    assert_eq!(
        (actions(&diff["gains"]), actions(&diff["losses"])),
        (vec![], vec!["iam:GetInstanceProfile", "s3:ListBucket"])
    );
    assert_eq!(
        (&diff["losses"][0]["breaks"]["severity"], &diff["losses"][1]["breaks"]),
        (&json!("error"), &Json::Null)
    );
}

#[test]
fn diff_is_undecided_when_a_policy_is_out_of_view() {
    let project = Project::empty();
    write_stack(&project, "east", "us-east-1", &[]);
    write_stack(&project, "west", "us-east-1", &[]);
    let attachment = r#"
resource "aws_iam_role_policy_attachment" "other" {
  role       = "west"
  policy_arn = "arn:aws:iam::111122223333:policy/elsewhere"
}
"#;
    project.write("west/more.tf", attachment);
    let diff = project.run("policy diff east#east west#west --format json").json(3);
    assert_eq!(diff["complete"], false);
    assert!(diff["undecided"][0].as_str().unwrap().contains("policy/elsewhere"));
}
