//! The log explainer, on `data/errors.jsonl`: errors rebuilt with made-up values, whose causes are model-labelled.

use eksplain_model::catalogue::Catalogue;
use eksplain_rules::why::{Explainer, Incident};
use serde_json::Value as Json;

const DENIAL: &str = "api error AccessDenied: User: arn:aws:sts::111122223333:assumed-role/shop-karpenter/17 is not authorized \
                      to perform: iam:CreateInstanceProfile on resource: arn:aws:iam::111122223333:instance-profile/shop_1 \
                      because no identity-based policy allows the iam:CreateInstanceProfile action";

fn explain(bytes: impl AsRef<[u8]>) -> Vec<Incident> {
    let catalogue = Catalogue::default();
    let mut explainer = Explainer::new(&catalogue);
    bytes.as_ref().chunks(4096).for_each(|chunk| explainer.feed(chunk));
    explainer.finish().0
}

fn causes(text: &str) -> Vec<&'static str> {
    explain(text).first().map(|incident| incident.reading.causes.clone()).unwrap_or_default()
}

/// Checks every case after `paste` has mangled its text.
fn holds_for_all(paste: impl Fn(&str) -> String) {
    let mut wrong = vec![];
    for line in include_str!("../data/errors.jsonl").lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let incidents = explain(paste(case["text"].as_str().unwrap()));
        let is_right = incidents.first().map_or(case["cause"].is_null(), |Incident { reading, facts, .. }| {
            let fields = [
                ("principal", facts.principal.as_deref()),
                ("action", facts.action.as_deref()),
                ("resource", facts.resource.as_deref()),
                ("policy_type", facts.policy_type.map(|kind| kind.name())),
            ];
            let has_cause = match &case["cause"] {
                Json::Array(possible) => reading.causes.iter().any(|cause| possible[0] == *cause),
                only => *only == reading.causes[0],
            };
            has_cause
                && fields
                    .iter()
                    .all(|(name, value)| case["expect"].get(name).is_none_or(|wanted| wanted.as_str() == *value))
        });
        if !is_right {
            wrong.push(format!(
                "{}: {:?}",
                case["id"],
                incidents.first().map(|incident| (&incident.reading.causes, &incident.facts))
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn errors_as_they_were_logged() {
    holds_for_all(str::to_owned);
}

#[test]
fn errors_in_colour_with_windows_line_ends() {
    holds_for_all(|text| {
        each_line(text, |line| format!("\x1b[31m{}\x1b[0m\r", line.replacen("Error: ", "\x1b[1mError: \x1b[0m", 1)))
    });
}

#[test]
fn errors_stamped_by_a_ci_runner() {
    holds_for_all(|text| each_line(text, |line| format!("2026-03-04T09:12:44.2011234Z {line}")));
}

#[test]
fn errors_escaped_inside_json() {
    holds_for_all(|text| serde_json::json!({ "log": text, "stream": "stderr" }).to_string());
}

#[test]
fn errors_wrapped_at_spaces() {
    let wrap = |line: &str| {
        let add = |(mut text, used): (String, usize), word: &str| {
            let breaks = used > 0 && used + word.len() > 72;
            text.extend([if breaks { "\n" } else { "" }, word]);
            (text, if breaks { 0 } else { used } + word.len())
        };
        line.split_inclusive(' ').fold((String::new(), 0), add).0.replace(" \n", "\n")
    };
    holds_for_all(|text| each_line(text, wrap));
}

#[test]
fn errors_cut_by_a_terminal() {
    for width in [80, 120] {
        let cut = |line: &str| {
            line.chars().collect::<Vec<_>>().chunks(width).map(String::from_iter).collect::<Vec<_>>().join("\n")
        };
        holds_for_all(|text| each_line(text, cut));
    }
}

#[test]
fn repeats_are_one_incident_with_a_count_and_times() {
    let entry = |minute: u32| {
        format!(
            "{{\"time\":\"2026-01-05T10:{minute}:00.5Z\",\"error\":\"{}\"}}\n",
            DENIAL.replace("/17", &format!("/{minute}"))
        )
    };
    let incidents = explain([entry(20), "Error: Unauthorized\n".to_owned(), entry(45), entry(10)].concat());
    let summary: Vec<_> = incidents
        .iter()
        .map(|incident| (incident.count, incident.first.as_deref(), incident.last.as_deref()))
        .collect();
    assert_eq!(summary, [(3, Some("2026-01-05T10:10:00Z"), Some("2026-01-05T10:45:00Z")), (1, None, None)]);
    assert!(incidents[1].state_may_be_wrong && !incidents[0].state_may_be_wrong);
}

#[test]
fn a_denied_action_names_its_release_and_what_is_denied_next() {
    let release = &explain(DENIAL)[0].releases[0];
    assert_eq!((&*release.controller, &*release.version), ("karpenter", "0.32.0"));
    assert!(release.next.contains(&"iam:AddRoleToInstanceProfile".to_owned()));
}

#[test]
fn each_cloudtrail_event_of_one_line_is_read_alone() {
    let event = |name: &str, message: &str| {
        format!(
            r#"{{"eventVersion":"1.09","eventTime":"2026-01-05T10:00:00Z","eventName":"{name}","errorCode":"{message}"}}"#
        )
    };
    let events =
        [event("RunInstances", "Client.DryRunOperation"), event("CreateFleet", "Client.UnauthorizedOperation")];
    let incidents = explain(format!(
        "{{\"Records\":[{}]}}",
        events.iter().cycle().take(6000).cloned().collect::<Vec<_>>().join(",")
    ));
    assert_eq!(
        (incidents.len(), incidents[0].count, incidents[0].facts.operation.as_deref()),
        (1, 3000, Some("CreateFleet"))
    );
}

#[test]
fn look_alikes_are_told_apart() {
    let denied = |session: &str, rest: &str| {
        format!("User: arn:aws:sts::111122223333:assumed-role/r/{session} is not authorized to perform: {rest}")
    };
    let cases = [
        (denied("i-0abc1234", "route53:ListHostedZones because no identity-based policy allows it"), "workload-role-not-bound"),
        (denied("i-0abc1234", "ecr:GetAuthorizationToken on resource: * because no identity-based policy allows it"), "permission-missing"),
        (denied("1", "ec2:DescribeImages because no permissions boundary allows the ec2:DescribeImages action"), "boundary-deny"),
        (denied("1", "ec2:DescribeImages with an explicit deny in an identity-based policy"), "explicit-deny"),
        (denied("1", "ec2:TerminateInstances on resource: arn:aws:ec2:eu-west-1:111122223333:instance/i-1 because no identity-based policy allows it"), "permission-scope-mismatch"),
        (r#"E0105 10:00:00.1 1 kubelet_node_status.go:96] "Unable to register node with API server" err="Unauthorized""#.to_owned(), "node-role-not-mapped"),
        ("dial tcp 169.254.170.23:80: i/o timeout".to_owned(), "pod-identity-unavailable"),
    ];
    for (text, cause) in cases {
        assert_eq!(causes(&text).first(), Some(&cause), "{text}");
    }
}

#[test]
fn what_is_not_known_is_not_guessed() {
    let others = [
        "Error: pulling image: registry answered 401 Unauthorized",
        "InvalidClientTokenId: The security token included in the request is invalid.",
        r#"Error from server (Forbidden): pods is forbidden: User "system:serviceaccount:a:b" cannot list resource "pods""#,
        "dial tcp 10.0.0.1:443: i/o timeout",
        "InsufficientInstanceCapacity: We currently do not have sufficient capacity",
    ];
    for text in others {
        assert_eq!(causes(text), [""; 0], "{text}");
    }
}

#[test]
fn an_error_is_found_among_binary_data_and_in_an_enormous_line() {
    let noise: Vec<u8> = (0..600_000_u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect();
    let long = vec![b'x'; 700_000];
    for filler in [noise, long] {
        let incidents = explain([&filler, b" ".as_slice(), DENIAL.as_bytes(), b" ", &filler].concat());
        assert_eq!(
            incidents.iter().map(|incident| incident.facts.action.as_deref()).collect::<Vec<_>>(),
            [Some("iam:CreateInstanceProfile")]
        );
    }
}
