use eksplain_iam::Policy;
use eksplain_iam::policy::Size;
use serde_json::json;

use crate::spell_json;

#[test]
fn a_fault_is_named_with_its_place() {
    let cases = [
        (json!([{"Action": "*"}]), "Statement[0]: the statement has no Effect; add \"Allow\" or \"Deny\""),
        (json!({"Effect": "allow"}), "Statement.Effect: Effect must be \"Allow\" or \"Deny\""),
        (json!([{"Actions": "*"}]), "Statement[0].Actions: IAM knows no element Actions here; did you mean Action?"),
        (json!([{"Effect": "Deny", "Action": ["a:b", ["c"]]}]), "Statement[0].Action[1]: expected a string"),
        (
            json!({"Effect": "Deny", "Action": "*", "NotAction": "*"}),
            "Statement.NotAction: a statement takes Action or NotAction, not both",
        ),
        (
            json!({"Effect": "Deny", "Action": "*", "Condition": {"StringEqual": {}}}),
            "Statement.Condition.StringEqual: StringEqual is not a condition operator; did you mean StringEquals?",
        ),
        (json!({"Effect": "Deny", "Action": "a".repeat(20_000)}), "Statement.Action: a string is longer than 16 KiB"),
    ];
    for (statements, message) in cases {
        assert_eq!(Policy::parse(&json!({"Statement": statements})).unwrap_err().to_string(), message);
    }
}

#[test]
fn size_leaves_out_white_space_and_is_a_range_with_holes() {
    let size = |resource| {
        let document = json!({"Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": resource}]});
        Policy::parse(&spell_json(&document)).unwrap().size
    };
    let frame = r#"{"Statement":[{"Effect":"Allow","Action":"s3:*","Resource":["",""]}]}"#.len();
    assert_eq!(size(json!(["a b", "<account>"])), Size { least: frame + 14, most: Some(frame + 14) });
    assert_eq!(size(json!(["", "<partition>"])), Size { least: frame + 3, most: Some(frame + 10) });
    assert_eq!(size(json!(["", "", "<any>"])), Size { least: frame, most: None });
}
