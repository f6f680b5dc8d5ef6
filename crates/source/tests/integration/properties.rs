use eksplain_source::parse::{self, Origins};
use eksplain_source::{Files, Node, Origin, decode, unwrap_json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value as Json;

/// Text made of the pieces that mean something to either parser.
fn syntax() -> impl Strategy<Value = String> {
    let pieces = r#"{|}|[|]|,|:|: |- |? |"|'|\|\u00e9|é|a|1|null|&a |*a|<<: |!Sub |!!str |>|#|---|...|%| |  "#;
    let pieces: Vec<_> = pieces.split('|').chain(["|", "\n", "\r\n", "\t", "\u{feff}", "\u{F0100}\u{F01FF}"]).collect();
    prop::collection::vec(prop::sample::select(pieces), 0..24).prop_map(|pieces| pieces.concat())
}

fn any_json() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        ".*".prop_map(Json::from)
    ];
    leaf.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((".*", inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

fn places_are_in(text: &str, node: &Node) -> bool {
    let mut children =
        node.entries().map(|(_, child)| child).chain(node.items().iter().filter(|item| !std::ptr::eq(*item, node)));
    node.origin.span.is_some_and(|span| text.get(span.range()).is_some())
        && children.all(|child| places_are_in(text, child))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_places_inside_it(text in syntax()) {
        let origins = Origins::File(Files::default().add_text("input", &*text));
        for result in [parse::json_document(&text, origins), parse::yaml(&text, origins)] {
            match result {
                Ok(parsed) => prop_assert!(parsed.documents.iter().all(|node| places_are_in(&text, node))),
                Err(error) => prop_assert!(text.get(error.origin.span.unwrap().range()).is_some()),
            }
        }
        prop_assert!(text.contains(unwrap_json(&text)));
        prop_assert!(text.get(parse::value_range(&text)).is_some());
    }

    #[test]
    fn json_agrees_with_serde(json in any_json()) {
        let node = parse::json(&format!("{json:#}"), Origins::Fixed(&Origin::default())).unwrap();
        prop_assert_eq!(node.to_json(), json);
    }

    #[test]
    fn decoding_never_grows_text_by_more_than_half(bytes in prop::collection::vec(prop::sample::select(vec![0, 10, 97, 0xd8, 0xfe, 0xff]), 0..12)) {
        let length = bytes.len();
        prop_assert!(decode(bytes).unwrap_or_default().len() * 2 <= length * 3);
    }
}
