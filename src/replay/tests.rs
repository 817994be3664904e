use super::cache::{ProviderCache, Served};
use super::prompt::{Block, Prompt};
use super::sizes::Sizes;
use super::*;
use crate::base::hash::Hash;
use crate::base::models::{MINUTE, Model, Vendor};
use crate::settings::{self, Counting, Settings};
use serde_json::{Value, json};

fn sizes(model: &str, recorded_model: Option<&str>) -> Sizes {
    let options = json!({ "format": "openai-chat", "model": model });
    Sizes::new(
        &Settings::new(&settings::Options::from_json(options).unwrap(), Counting::Estimated).unwrap(),
        recorded_model,
    )
}

/// A cache with one model's rules, for requests whose messages are letters of 500 tokens. A capital is marked.
fn provider(model: &str) -> impl FnMut(&str, f64) -> (u32, u32) {
    let (rules, mut cache) = (Model::named(model, Vendor::Other).cache.unwrap(), ProviderCache::default());
    move |letters, minute| {
        let mut prompt = Prompt::default();
        for (index, letter) in letters.bytes().enumerate() {
            let fingerprint = Hash(letter.to_ascii_lowercase().into());
            prompt.blocks.push(Block { fingerprint, raw: 500 * (index as u32 + 1), positions: 1 });
            prompt.placed_markers.extend(letter.is_ascii_uppercase().then_some(index));
        }
        let Served { read, written, .. } = cache.serve(rules, &prompt, sizes("gpt-4o", None).at(0), minute * MINUTE);
        (read, written)
    }
}

#[test]
fn claude_stores_only_marked_prefixes_that_are_long_enough() {
    let mut send = provider("claude-sonnet-4-6");
    assert_eq!(send("aB", 0.0), (0, 0));
    assert_eq!(send("abCd", 0.0), (0, 1500));
    assert_eq!(send("abcdE", 0.0), (1500, 1000));
    assert_eq!(send("abcdX", 0.0), (1500, 1000), "nothing was stored after d");
    assert_eq!(send("abcdx", 0.0), (0, 0), "only a marker looks");
}

#[test]
fn a_marker_looks_back_twenty_positions() {
    for (between, read) in [(18, 1500), (19, 0)] {
        let mut send = provider("claude-sonnet-4-6");
        send("abC", 0.0);
        assert_eq!(send(&format!("abc{}Z", "x".repeat(between)), 0.0).0, read);
    }
}

#[test]
fn a_read_renews_an_entry_and_a_pause_ends_it() {
    let mut send = provider("claude-sonnet-4-6");
    send("abC", 0.0);
    assert_eq!(send("abcD", 4.0).0, 1500);
    assert_eq!(send("abcX", 8.0).0, 1500);
    assert_eq!(send("abcxY", 13.0), (0, 2500));
}

#[test]
fn earlier_gpt_models_serve_whole_intervals_of_any_shared_prefix() {
    let mut send = provider("gpt-4o");
    send("abcde", 0.0);
    assert_eq!(send("abcx", 9.0).0, 11 * 128);
    assert_eq!(send("aby", 9.0).0, 0, "below the minimum");
    assert_eq!(send("abyz", 19.0).0, 0, "expired");
}

#[test]
fn later_gpt_models_store_the_end_of_each_request() {
    let mut send = provider("gpt-6.1-sol");
    assert_eq!(send("abcd", 0.0), (0, 2000));
    assert_eq!(send("abcde", 29.0), (2000, 500));
    assert_eq!(send("abcx", 29.0), (0, 2000));
}

#[test]
fn sizes_follow_the_recorded_usage_unless_it_cannot_be_these_messages() {
    let mut sizes = sizes("gpt-4o", None);
    for (call, (raw, recorded, tokens)) in
        [(100, 5_100, 5_100), (10_000, 17_000, 17_000), (20_000, 900, 29_000)].into_iter().enumerate()
    {
        sizes.learn(raw, Some(recorded));
        assert_eq!(sizes.at(call).tokens(raw), tokens);
    }
    assert_eq!((sizes.unseen_at_start(), sizes.at(1).tokens(5_000)), (5_000, 11_000));
}

#[test]
fn usage_is_rescaled_only_for_another_vocabulary() {
    assert!(sizes("claude-opus-4-7", Some("claude-opus-4-6")).is_exchanged());
    assert!(sizes("gpt-4o", Some("claude-unlisted")).is_exchanged());
    assert!(!sizes("claude-sonnet-4-6", Some("claude-unlisted")).is_exchanged());
}

const SYNTHETIC_FILES: [&str; 3] = [
    r#"{"type":"user","uuid":"a","parentUuid":null,"message":{"role":"user","content":"Go \ud83d é"}}
{"type":"assistant","uuid":"b","parentUuid":"a","timestamp":"2026-01-01T00:00:00Z","message":{"id":"m","content":[{"type":"tool_use","id":"t","name":"ls","input":{}}],"usage":{"input_tokens":9}}}
{"type":"user","uuid":"c","parentUuid":"b","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"x"}]}}
{"type":"system","subtype":"compact_boundary","uuid":"d","logicalParentUuid":"c"}
{"type":"assistant","uuid":"e","parentUuid":"d","message":{"id":"n","content":"Done"}}"#,
    r#"{"type":"response_item","payload":{"role":"user","content":[{"type":"input_text","text":"Go"}]}}
{"type":"response_item","payload":{"type":"function_call","call_id":"c","name":"ls","arguments":"{}"}}
{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"input_tokens":9}}}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"c","output":"x"}}
{"type":"compacted","payload":{}}
{"type":"response_item","payload":{"role":"user","content":"More"}}
{"type":"event_msg","payload":{"type":"thread_rolled_back","num_turns":1}}"#,
    r#"{"system":"Be brief","calls":[{"upTo":1,"at":5,"input":9},{"upTo":3,"input":1e9}],"messages":[
{"role":"user","content":"Go"},
{"role":"assistant","content":"Why?"},
{"role":"user","content":"Because"},
{"role":"assistant","content":"Done"}]}"#,
];

#[test]
fn damaged_files_are_refused_or_replayed_without_a_panic() {
    let (mut random, options) = (fastrand::Rng::with_seed(1), json!({ "model": "claude-haiku-4-5", "keepTurns": 1 }));
    let (mut replayed, mut refused) = (0, 0);
    for file in SYNTHETIC_FILES.iter().cycle().take(3_000) {
        let mut lines: Vec<Vec<char>> = file.lines().map(|line| line.chars().collect()).collect();
        for _ in 0..random.usize(1..4) {
            let (line, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
            let (at, from) = (random.usize(..lines[line].len()), random.usize(..lines[line].len()));
            match random.u8(..3) {
                0 => lines.swap(line, other),
                1 => lines[line] = lines[other].clone(),
                _ => lines[line][at] = lines[line][from],
            }
        }
        let text: String = lines.join(&'\n').into_iter().collect();
        let result = log::read(&text, log::Conversations::Longest).and_then(|json| {
            let transcript: Value = serde_json::from_str(&json).unwrap();
            replay(&Node::from(&transcript[0]), &options, &mut |_, _| {})
        });
        *if result.is_ok() { &mut replayed } else { &mut refused } += 1;
    }
    assert!(replayed > 500 && refused > 500, "{replayed} were replayed and {refused} refused");
}
