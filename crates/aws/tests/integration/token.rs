use aws_sdk_sts::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use eksplain_aws::{ApiVersion, ErrorKind, Inspection, Keys, Settings, StsHost, Token};
use jiff::Timestamp;

fn time(clock: &str) -> Timestamp {
    format!("2026-01-02T{clock}Z").parse().unwrap()
}

fn sign(keys: &Keys) -> Result<Token, eksplain_aws::Error> {
    let host = StsHost { name: "sts.eu-west-1.amazonaws.com".to_owned(), region: "eu-west-1".to_owned() };
    Token::sign(keys, "demo", &host, time("03:04:05"))
}

fn keys(session_token: Option<&str>) -> Keys {
    Keys::new("MADEUPKEY", "made-up/secret", session_token)
}

fn url(token: &Token) -> String {
    let encoded = token.value.expose().strip_prefix("k8s-aws-v1.").unwrap();
    String::from_utf8(URL_SAFE_NO_PAD.decode(encoded).unwrap()).unwrap()
}

fn host(region: Option<&str>, fips: bool, dual_stack: bool) -> Option<String> {
    let settings = Settings {
        region: region.map(str::to_owned),
        use_fips: Some(fips),
        use_dual_stack: Some(dual_stack),
        sts_endpoint: Some("http://127.0.0.1:1".to_owned()),
        ..Settings::default()
    };
    crate::plan(&settings, &[], "", "").unwrap().network.sts_host().ok().map(|host| host.name)
}

/// The expected URLs were made by botocore 1.43 with its clock fixed.
#[test]
fn is_byte_for_byte_what_botocore_signs() {
    let start = "https://sts.eu-west-1.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15\
        &X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=MADEUPKEY%2F20260102%2Feu-west-1%2Fsts%2Faws4_request\
        &X-Amz-Date=20260102T030405Z&X-Amz-Expires=60&X-Amz-SignedHeaders=host%3Bx-k8s-aws-id";
    assert_eq!(
        url(&sign(&keys(None)).unwrap()),
        format!("{start}&X-Amz-Signature=b10f43be6271f17a6e1cec7b82f4e3d009a635ed295df3857573e815f7d229c2")
    );
    assert_eq!(
        url(&sign(&keys(Some("a+b/c=="))).unwrap()),
        format!(
            "{start}&X-Amz-Security-Token=a%2Bb%2Fc%3D%3D\
             &X-Amz-Signature=0d05a84789d111eef412e627bc485c2d7ab2ea4fe04d70994a59d8dd06c0918b"
        )
    );
}

#[test]
fn expires_before_the_token_or_its_credentials_do() {
    let expiry = |end| sign(&Keys { expires: Some(time(end)), ..keys(Some("session")) }).map(|token| token.expires);
    assert_eq!(sign(&keys(None)).unwrap().expiration(), "2026-01-02T03:18:05Z");
    assert_eq!(expiry("04:00:00").unwrap(), time("03:18:05"));
    assert_eq!(expiry("03:10:00").unwrap(), time("03:09:00"));
    assert_eq!(expiry("03:04:30").unwrap(), time("03:04:05"));
    assert_eq!(expiry("03:04:05").unwrap_err().kind(), ErrorKind::Expired);
}

#[test]
fn refuses_what_no_cluster_would_take() {
    assert!(sign(&keys(Some(&"x".repeat(3000)))).is_err());
    assert!(sign(&keys(Some("ends in a line break\n"))).is_err());
    assert!(sign(&Keys::new(&"s".repeat(40), &"K".repeat(20), None)).is_err());
    let swapped = sign(&Keys::new("made-up/secret", "MADEUPKEY", None)).unwrap_err().to_string();
    assert!(!swapped.contains("made-up/secret"), "{swapped}");
    for cluster in ["", "two words", "line\nbreak", &"x".repeat(256)] {
        assert!(Token::check_cluster(cluster).is_err(), "{cluster}");
    }
}

#[tokio::test]
async fn hosts_are_those_of_the_sdk_in_every_partition() {
    let open = ["us-east-1", "eu-west-1", "us-gov-west-1", "cn-north-1", "eusc-de-east-1"];
    let isolated = ["us-iso-east-1", "us-isob-east-1", "eu-isoe-west-1", "us-isof-south-1"];
    for region in open.into_iter().chain(isolated) {
        for (fips, dual_stack) in [(false, false), (true, false), (false, true), (true, true)] {
            let params = Params::builder().region(region).use_fips(fips).use_dual_stack(dual_stack).build().unwrap();
            let expected = if dual_stack && isolated.contains(&region) {
                None
            } else {
                let endpoint = DefaultResolver::new().resolve_endpoint(&params).await.unwrap();
                Some(endpoint.url().trim_start_matches("https://").to_owned())
            };
            assert_eq!(host(Some(region), fips, dual_stack), expected, "{region} {fips} {dual_stack}");
        }
    }
}

#[test]
fn hosts_without_a_plain_region() {
    assert_eq!(host(None, false, false).unwrap(), "sts.amazonaws.com");
    assert_eq!(host(Some("aws-global"), false, false).unwrap(), "sts.amazonaws.com");
    assert_eq!(host(None, true, false).unwrap(), "sts-fips.us-east-1.amazonaws.com");
    assert_eq!(host(Some("us-west-2-fips"), false, false).unwrap(), "sts-fips.us-west-2.amazonaws.com");
}

#[test]
fn inspection_reads_a_token_inside_other_text() {
    let token = sign(&keys(Some("session"))).unwrap();
    let seen = Inspection::of(&format!(r#"{{"token": "{}"}}"#, token.value.expose())).unwrap();
    assert_eq!((seen.key_id.as_str(), seen.region.as_str(), seen.temporary), ("MADEUPKEY", "eu-west-1", true));
    assert_eq!((seen.expires, seen.faults.len()), (time("03:19:05"), 0));

    let private = url(&token).replace("sts.eu-west-1.amazonaws.com", "vpce-1.sts.eu-west-1.vpce.amazonaws.com");
    let seen = Inspection::of(&format!("k8s-aws-v1.{}", URL_SAFE_NO_PAD.encode(private))).unwrap();
    assert_eq!(seen.faults, ["its host is not a public STS host"]);
}

#[test]
fn inspection_passes_no_token_that_was_cut_short() {
    let token = sign(&keys(None)).unwrap();
    let text = token.value.expose();
    for end in 0..text.len() {
        assert!(!Inspection::of(&text[..end]).is_ok_and(|seen| seen.faults.is_empty()), "{end}");
    }
}

#[test]
fn answers_in_the_version_that_is_asked_for() {
    let ask = |version| {
        let (answer, warning) =
            ApiVersion::requested(Some(&format!(r#"{{"apiVersion":"client.authentication.k8s.io/{version}"}}"#)));
        (answer, warning.is_some())
    };
    assert_eq!(ask("v1"), (ApiVersion::V1, false));
    assert_eq!(ask("v1beta1"), (ApiVersion::V1Beta1, false));
    assert_eq!(ask("v1alpha1"), (ApiVersion::V1Alpha1, true));
    assert_eq!(ask("v9"), (ApiVersion::V1Beta1, true));
    assert_eq!(ApiVersion::requested(None), (ApiVersion::V1Beta1, None));
    assert_eq!(ApiVersion::requested(Some("[not json")).0, ApiVersion::V1Beta1);
}
