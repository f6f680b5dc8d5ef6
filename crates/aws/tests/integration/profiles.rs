//! The shared files as people write them.

use eksplain_aws::{Order, Settings};

use crate::{outline, plan, settings};

fn key_of(order: Order, config: &str) -> String {
    outline(plan(&settings(order, Some("my work")), &[], config, ""))
}

#[test]
fn reads_the_dialect_of_the_cli() {
    for config in [
        "[profile \"my work\"]\naws_access_key_id=KEY\naws_secret_access_key=s",
        "\u{feff}[profile 'my work'] # note\r\n; note\r\nAWS_Access_Key_ID : KEY\r\naws_secret_access_key = s\r\n",
        "[profile 'my work']\raws_access_key_id=KEY\raws_secret_access_key=s",
        "  [profile  \"my work\"]\n    aws_access_key_id = KEY\n    aws_secret_access_key = s\n",
        "[profile \"my work\"]\ns3 =\n  aws_access_key_id = NESTED\naws_access_key_id = KEY\naws_secret_access_key = s",
    ] {
        assert_eq!([key_of(Order::Cli, config), key_of(Order::Go, config)], ["KEY", "KEY"], "{config}");
    }
}

#[test]
fn only_go_drops_quotes_and_trailing_comments() {
    let config = "[profile \"my work\"]\naws_access_key_id = \"KEY\" # note\naws_secret_access_key = s";
    assert_eq!([key_of(Order::Cli, config), key_of(Order::Go, config)], ["\"KEY\" # note", "KEY"]);
}

#[test]
fn a_bad_line_is_named_and_never_quoted() {
    let error = plan(&Settings::default(), &[], "", "[default]\n\nmade-up-secret\n").unwrap_err().to_string();
    assert!(error.contains("credentials:3:") && !error.contains("made-up-secret"), "{error}");
}

#[test]
fn endpoints_rank_from_settings_to_profile() {
    let config = "[default]\nendpoint_url = profile\nservices = mine\n[services mine]\nsts =\n  endpoint_url = section";
    let endpoint = |stated: Option<&str>, variables: &[(&str, &str)], service| {
        let settings = Settings { sts_endpoint: stated.map(str::to_owned), ..Settings::default() };
        plan(&settings, variables, config, "").unwrap().network.endpoint(service).map(str::to_owned)
    };
    let variables = [("AWS_ENDPOINT_URL", "all"), ("AWS_ENDPOINT_URL_STS", "variable")];
    assert_eq!(endpoint(Some("stated"), &variables, "sts").unwrap(), "stated");
    assert_eq!(endpoint(None, &variables, "sts").unwrap(), "variable");
    assert_eq!(endpoint(None, &variables, "kms").unwrap(), "all");
    assert_eq!(endpoint(None, &[], "sts").unwrap(), "section");
    assert_eq!(endpoint(None, &[], "kms").unwrap(), "profile");
    assert_eq!(endpoint(None, &[("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true")], "sts"), None);
}

#[test]
fn a_region_cannot_change_the_domain() {
    for region in ["example.invalid/", "eu west 1", "eu-west-1-", "EU-WEST-1"] {
        assert!(plan(&Settings::default(), &[("AWS_REGION", region)], "", "").is_err(), "{region}");
    }
}

#[test]
fn durations_read_as_in_go() {
    let seconds = |text| eksplain_aws::parse_duration(text).map(|duration| duration.as_secs());
    assert_eq!(["1h30m", "900s", "1.5h", "2000ms"].map(seconds), [5400, 900, 5400, 2].map(Some));
    assert_eq!(["", "15", "h", "-1h", "1d", "1h 5m", "99999999999999999999999h"].map(seconds), [None; 7]);
}
