//! Every value leads back to a line in the user's own files.

use super::{Stack, place};

/// The places of the values at these paths of the documents in the output `x`, which is a list of strings.
fn places(stack: &Stack, paths: &[&str]) -> Vec<String> {
    stack.with(|evaluator, files| {
        let texts = evaluator.output("x");
        let documents = texts.items().iter().flat_map(|text| evaluator.decode_documents(text).unwrap());
        documents.zip(paths).map(|(document, path)| place(files, &document.at(path).origin)).collect()
    })
}

#[test]
fn values_in_documents_point_at_their_lines() {
    let main = r#"variable "role" { type = string }
output "x" {
  value = [
    <<-YAML
      spec:
        size: 1
        role: ${var.role}
    YAML
    ,
    jsonencode({
      Action = ["a", "b"]
    }),
    templatefile("values.tftpl", { names = ["p", "q"] }),
    trimspace(split("---", file("two.yaml"))[1]),
    yamlencode(merge(yamldecode(file("one.yaml")), { other = 1 })),
  ]
}
"#;
    let template = "items:\n%{ for name in names ~}\n  - name: ${name}\n%{ endfor ~}\nlast: true\n";
    let files = [
        ("main.tf", main),
        ("values.tftpl", template),
        ("two.yaml", "a: 1\n---\nb: 2\nc: 3\n"),
        ("one.yaml", "d: 4\ne: 5\n"),
    ];
    assert_eq!(
        places(&Stack::new(&files), &["spec.role", "Action.1", "items.1.name", "c", "e"]),
        [
            "main.tf:7: role: ${var.role}",
            "main.tf:11: \"b\"",
            "values.tftpl:3: name: ${name}",
            "two.yaml:4: c: 3",
            "one.yaml:2: e: 5",
        ]
    );
}

#[test]
fn downloaded_code_stands_at_its_call_and_arguments_keep_their_lines() {
    let main =
        "module \"m\" {\n  source = \"maker/m/aws\"\n  given  = \"mine\"\n}\noutput \"x\" { value = module.m.own }\n";
    let outer = "variable \"given\" {}\nmodule \"inner\" {\nsource = \"./inner\"\ngiven = var.given\n}\noutput \"own\" { value = \"o\" }";
    let inner = "variable \"given\" {}\nresource \"t\" \"a\" { values = [var.given, \"theirs\"] }";
    let manifest =
        r#"{"Modules": [{"Key": "m", "Source": "registry.terraform.io/maker/m/aws", "Dir": ".terraform/modules/m"}]}"#;
    let stack = Stack::new(&[
        ("main.tf", main),
        (".terraform/modules/modules.json", manifest),
        (".terraform/modules/m/main.tf", outer),
        (".terraform/modules/m/inner/main.tf", inner),
    ]);
    stack.with(|evaluator, files| {
        let instance = evaluator.instances(|_, _| true)[0];
        let values = instance.arg("values");
        assert_eq!(place(files, &instance.origin()), "main.tf:1: module \"m\"");
        assert_eq!(place(files, &values.at("0").origin), "main.tf:3: \"mine\"");
        assert_eq!(place(files, &values.at("1").origin), "main.tf:1: module \"m\"");
        assert_eq!(values.at("1").origin.address.as_deref(), Some("module.m.module.inner.t.a"));
        assert_eq!(place(files, &evaluator.output("x").origin), "main.tf:5: module.m.own");
        assert!(instance.block().is_none());
        assert_eq!(instance.module_calls()[0].block().unwrap().arguments.len(), 2);
    });
}

#[test]
fn a_secret_does_not_point_at_the_line_that_sets_it() {
    let main = "variable \"key\" { sensitive = true }\noutput \"x\" { value = var.key }";
    Stack::new(&[("main.tf", main), ("terraform.tfvars", "key = \"hunter2\"")]).with(|evaluator, files| {
        assert_eq!(place(files, &evaluator.output("x").origin), "main.tf:1: variable \"key\"");
    });
}
