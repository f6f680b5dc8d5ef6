//! Modules, instances, nested blocks and providers.

use eksplain_terraform::language::{Instance, uncertain_block};

use super::{Stack, brief};

fn each_instance(stack: &Stack, describe: fn(Instance) -> String) -> Vec<String> {
    stack.with(|evaluator, _| evaluator.instances(|_, _| true).into_iter().map(describe).collect())
}

#[test]
fn count_and_for_each_make_instances_and_unknown_ones_are_marked() {
    let main = r#"
variable "flag" { type = bool }
variable "names" { type = set(string) }
resource "t" "counted" {
  count = 2
  name  = "n${count.index}"
}
resource "t" "none" { count = 0 }
resource "t" "open" {
  for_each = setunion(["a"], var.names)
  name     = each.value
}
data "t" "filtered" {
  for_each = { for name in ["p", "q"] : name => upper(name) if name == "p" || var.flag }
  name     = each.value
}
resource "t" "broken" { count = "many" }
module "m" {
  source = "./m"
  count  = var.flag ? 1 : 0
}
module "off" {
  source = "never/downloaded/aws"
  count  = 0
}
"#;
    let stack = Stack::new(&[("main.tf", main), ("m/main.tf", r#"resource "t" "inner" { name = path.module }"#)]);
    let found =
        each_instance(&stack, |it| format!("{} {} {}", it.address(), brief(&it.arg("name")), it.uncertain().is_some()));
    assert_eq!(
        found[..4],
        [
            "t.counted[0] 'n0' false",
            "t.counted[1] 'n1' false",
            r#"t.open["a"] 'a' false"#,
            r#"t.open["<the value of var.names[*]>"] '<var.names[*]>' true"#,
        ]
    );
    assert_eq!(found[4..6], [r#"data.t.filtered["p"] 'P' false"#, r#"data.t.filtered["q"] 'Q' true"#]);
    assert!(
        found[6].starts_with("t.broken[<a valid expression at main.tf:17") && found[6].ends_with("true"),
        "{found:?}"
    );
    assert_eq!(found[7..], ["module.m[0].t.inner 'm' true"]);
    assert_eq!(stack.problems(), [""; 0]);
}

#[test]
fn dynamic_blocks_expand_in_order() {
    let main = r#"
variable "flag" { type = bool }
resource "t" "a" {
  rule { name = "first" }
  dynamic "rule" {
    for_each = { b = ["x"] }
    iterator = it
    content {
      name = it.key
      dynamic "part" {
        for_each = it.value
        content { name = "${it.key}${part.key}${part.value}" }
      }
    }
  }
  dynamic "rule" {
    for_each = var.flag ? ["maybe"] : []
    content { name = rule.value }
  }
}
"#;
    Stack::of(main).with(|evaluator, _| {
        let rules = evaluator.instances(|_, _| true)[0].arg("rule");
        assert_eq!(
            brief(&rules),
            "[{'name':'first'},{'name':'b','part':[{'name':'b0x'}]},{'?':'<~var.flag>','name':'maybe'}]"
        );
        assert_eq!(
            rules.items().iter().map(|rule| uncertain_block(rule).is_some()).collect::<Vec<_>>(),
            [false, false, true]
        );
    });
}

#[test]
fn modules_may_feed_each_other_through_whole_objects() {
    let main = r#"
module "a" {
  source = "./m"
  name   = "a"
  peer   = module.b.whole.name
}
module "b" {
  source   = "./m"
  name     = "b"
  peer     = [for key, it in { a = module.a } : it.whole.name][0]
}
output "x" { value = [module.a.whole.peer, module.b.whole.peer] }
"#;
    let module = r#"
variable "name" {}
variable "peer" {}
resource "t" "this" {
  count = 1
  name  = var.name
  peer  = var.peer
}
output "whole" { value = try(one(t.this[*]), null) }
"#;
    assert_eq!(Stack::new(&[("main.tf", main), ("m/main.tf", module)]).x(), "['b','a']");
}

#[test]
fn providers_and_depends_on_pass_down() {
    let main = r#"
terraform {
  required_providers {
    t = { source = "Maker/t", version = "~> 2" }
  }
}
provider "t" { zone = "home" }
provider "t" {
  alias = "far"
  zone  = "away"
}
resource "t_x" "root" { provider = t.far }
module "inherits" { source = "./m" }
module "swapped" {
  source     = "./m"
  providers  = { t = t.far, t.second = t }
  depends_on = [t_x.root, module.inherits.out]
}
"#;
    let module = r#"
terraform {
  required_providers {
    t = { source = "maker/t", configuration_aliases = [t.second] }
  }
}
resource "t_x" "a" {}
resource "t_x" "b" {
  provider   = t.second
  depends_on = [data.t_y.c[0]]
}
"#;
    let lock = "provider \"registry.terraform.io/maker/t\" {\n  version = \"2.1.0\"\n}\n";
    let stack = Stack::new(&[("main.tf", main), ("m/main.tf", module), (".terraform.lock.hcl", lock)]);
    let found = each_instance(&stack, |it| {
        format!("{} {} {:?}", it.provider().address(), brief(&it.provider().arg("zone")), it.depends_on())
    });
    assert_eq!(found[..2], ["provider.t.far 'away' []", "provider.t 'home' []"]);
    assert_eq!(
        found[3..],
        [
            r#"provider.t.far 'away' ["t_x.root", "module.inherits"]"#,
            r#"provider.t 'home' ["module.swapped.data.t_y.c", "t_x.root", "module.inherits"]"#,
        ]
    );
    let versions = each_instance(&stack, |it| {
        format!(
            "{} {:?} {:?}",
            it.provider().source(),
            it.provider().version_constraint(),
            it.provider().locked_version()
        )
    });
    assert_eq!(versions[0], r#"maker/t Some("~> 2") Some("2.1.0")"#);
}

#[test]
fn a_missing_or_stale_download_is_not_read() {
    let registry = "registry.terraform.io/maker/thing/aws";
    let git = "git::https://example.com/thing.git?ref=v1";
    for (call, recorded, reason) in [
        ("source = \"maker/thing/aws\"\nversion = \"~> 1.1\"", registry, None),
        ("source = \"maker/thing/aws\"\nversion = \">= 1, < 2\"", registry, None),
        ("source = \"example.com/thing?ref=v1\"", git, None),
        ("source = \"maker/thing/aws\"\nversion = \"~> 1.1.0\"", registry, Some("version 1.2.3 is downloaded")),
        ("source = \"maker/other/aws\"", registry, Some("another source")),
        ("source = \"git::https://example.com/thing.git?ref=v2\"", git, Some("another source")),
        ("source = \"maker/thing/aws\"", "", Some("not downloaded")),
    ] {
        let main = format!("module \"m\" {{\n{call}\n}}\noutput \"x\" {{ value = try(module.m.name, \"none\") }}");
        let key = if recorded.is_empty() { "other" } else { "m" };
        let entry =
            format!(r#"{{"Key": "{key}", "Source": "{recorded}", "Version": "1.2.3", "Dir": ".terraform/modules/m"}}"#);
        let stack = Stack::new(&[
            ("main.tf", &main),
            (".terraform/modules/modules.json", &format!(r#"{{"Modules": [{entry}]}}"#)),
            (".terraform/modules/m/main.tf", r#"output "name" { value = "read" }"#),
        ]);
        let problems = stack.problems().join("\n");
        match reason {
            None => assert_eq!((stack.x().as_str(), problems.as_str()), ("'read'", ""), "{call}"),
            Some(reason) => {
                assert_eq!(stack.x(), "'<the output name of module.m>'");
                assert!(problems.contains(reason) && problems.contains("terraform get"), "{problems}");
            }
        }
    }
}

#[test]
fn json_override_and_tofu_files_are_read() {
    let json = r#"{
  "//": "a comment",
  "variable": {"raw": {"type": "list(string)", "default": ["${kept}"]}},
  "locals": {"twice": "${concat(var.raw, var.raw)}"},
  "resource": {"t": {"a": {
    "name": "base-${length(local.twice)}",
    "size": 1,
    "dynamic": {"rule": {"for_each": "${var.raw}", "content": {"name": "${rule.value}"}}}
  }}}
}"#;
    let stack = Stack::new(&[
        ("a_override.tf", r#"resource "t" "a" { size = 2 }"#),
        ("main.tf.json", json),
        ("out.tf", r#"output "x" { value = "shadowed" }"#),
        ("out.tofu", r#"output "x" { value = [t.a.name, t.a.size, t.a.rule[0].name] }"#),
        (".hidden.tf", "not read"),
    ]);
    assert_eq!(stack.x(), "['base-2',2,'${kept}']");
    assert_eq!(stack.problems(), [""; 0]);
}

#[test]
fn a_syntax_error_costs_only_its_block() {
    let main = "locals {\n  a = 1\n}\nlocals {\n  b = [1 2]\n}\noutput \"x\" { value = [local.a, local.b] }\n";
    for text in [main.to_owned(), format!("\u{feff}{}", main.replace('\n', "\r\n"))] {
        let stack = Stack::of(&text);
        assert_eq!(stack.x(), "[1,'<a declaration of local.b>']");
        assert_eq!(
            stack.problems(),
            ["main.tf:5 has a syntax error: expected `,` or `]`; correct it; `terraform validate` tells more"]
        );
    }
}

#[test]
fn no_cut_of_a_file_panics() {
    let main = include_str!("console/main.tf");
    let lines: Vec<&str> = main.lines().filter(|line| line.len() < 110).collect();
    let cuts = lines.iter().flat_map(|line| line.char_indices().step_by(3).map(|(at, _)| &line[..at]));
    let files: Vec<String> = cuts.map(|cut| format!("locals {{\n a = {cut}")).collect();
    let chunks: Vec<(String, String)> =
        files.chunks(15).enumerate().map(|(at, chunk)| (format!("{at}.tf"), chunk.join("\n"))).collect();
    let stack = Stack::new(&chunks.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>());
    assert!(stack.problems().len() > files.len() / 2);
}
