use eksplain_iam::{Policy, data};

fn first_fields(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter(|line| !line.starts_with('#')).map(|line| line.split('\t').next().unwrap())
}

#[test]
fn every_row_can_be_found_and_read() {
    assert!(first_fields(include_str!("../../data/actions.tsv")).all(data::service_exists));
    for action in first_fields(include_str!("../../data/action-details.tsv")) {
        assert!(data::action_details(action).is_some(), "{action}");
    }
    for name in first_fields(include_str!("../../data/managed-policies.tsv")) {
        assert!(data::managed_policy_path(name).is_some(), "{name}");
        if let Some(document) = data::managed_policy(name, "aws") {
            assert_eq!(Policy::parse(&document).err(), None, "{name}");
        }
    }
}

#[test]
fn a_managed_policy_is_adapted_to_its_partition() {
    let arn = "arn:aws-us-gov:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy";
    let document = data::managed_policy(arn, "aws-us-gov").unwrap().to_string();
    assert!(document.contains("arn:aws-us-gov:ec2:") && !document.contains("arn:aws:"));
    assert_eq!(data::managed_policy("NoSuchPolicy", "aws"), None);
}

#[test]
fn regions_are_placed_by_their_form() {
    let placed = ["us-gov-west-1", "eu-north-9", "us-isob-east-1", "eusc-de-east-1", "us-east", "us-east-1a"]
        .map(|region| data::partition_of(region).map(|partition| partition.name));
    assert_eq!(placed, [Some("aws-us-gov"), Some("aws"), Some("aws-iso-b"), Some("aws-eusc"), None, None]);
}

#[test]
fn slips_in_names_are_corrected() {
    assert_eq!(data::actions_matching("SQS:receive*"), ["sqs:ReceiveMessage"]);
    assert_eq!(data::nearest_action("ec2:DescribeInstance").as_deref(), Some("ec2:DescribeInstances"));
    assert_eq!(data::nearest_action("ec2:PassRole").as_deref(), Some("iam:PassRole"));
    assert_eq!(data::nearest_action("ec2:MakeCoffee"), None);
    assert_eq!(data::nearest_condition_key("aws:ResourceTags/Team").as_deref(), Some("aws:ResourceTag/Team"));
    assert_eq!(data::nearest_condition_key("ec2:RequestTag/Team").as_deref(), Some("aws:RequestTag/Team"));
}

#[test]
fn condition_keys_exist_do_not_or_cannot_be_told() {
    let found = ["EC2:resourcetag/a/b", "aws:SourceVpce", "ec2:RequestTag/a", "oidc.example.com/id/1:sub"];
    assert_eq!(found.map(data::condition_key_exists), [Some(true), Some(true), Some(false), None]);
}
