//! One root module that reads the outputs of another.

use super::*;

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
