//! libFuzzer's entry, with a mutator that keeps JSON valid, so that inputs get past the parser.

use fastrand::Rng;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use serde_json::{Value, json};
use std::sync::LazyLock;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET is set"));

const EDGES: [u64; 10] = [0, 1, 1000, (1 << 30) - 1, (1 << 31) - 1, 1 << 31, (1 << 32) - 2, (1 << 32) - 1, 1 << 53, !0];

fuzz_target!(|input: &[u8]| super::run(&TARGET, input));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = Rng::with_seed(seed.into());
    let keeps_json = match TARGET.as_str() {
        "media" => false,
        "log" => random.bool(),
        _ => true,
    };
    match keeps_json.then(|| mutate_lines(&data[..size], &mut random)).flatten().filter(|text| text.len() <= max_size) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
});

fn mutate_lines(input: &[u8], random: &mut Rng) -> Option<String> {
    let mut lines: Value =
        serde_json::Deserializer::from_slice(input).into_iter::<Value>().collect::<Result<_, _>>().ok()?;
    // A stored state only applies while the history matches it.
    let scope = match (TARGET.as_str(), random.u8(..8)) {
        ("state", 0) | ("formats", 0) => "/0/steps",
        ("state", _) => "/0/state",
        ("formats", 1) => "/0/options",
        _ => "",
    };
    let root = lines.pointer_mut(scope)?;
    for _ in 0..random.u8(1..4) {
        let donor = pick(root, random).clone();
        mutate(pick(root, random), donor, random);
    }
    Some(lines.as_array()?.iter().map(|line| format!("{line}\n")).collect())
}

fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    }
}

fn count(value: &mut Value) -> usize {
    1 + children(value).into_iter().map(count).sum::<usize>()
}

/// Any node, each as likely as another.
fn pick<'v>(mut value: &'v mut Value, random: &mut Rng) -> &'v mut Value {
    let mut left = random.usize(..count(value));
    while left > 0 {
        left -= 1;
        let holds_it = |child: &'v mut Value| match left.checked_sub(count(child)) {
            Some(rest) => {
                left = rest;
                None
            }
            None => Some(child),
        };
        value = children(value).into_iter().find_map(holds_it).unwrap();
    }
    value
}

fn mutate(value: &mut Value, donor: Value, random: &mut Rng) {
    let way = random.u8(..8);
    match value {
        _ if way == 0 => *value = donor,
        Value::Null | Value::Number(_) if way < 4 => *value = json!(random.choice(EDGES)),
        Value::Number(number) => *value = json!(number.as_i64().unwrap_or(0).saturating_add(random.i64(-8..=8))),
        Value::Bool(flag) => *flag = !*flag,
        Value::String(text) if way > 1 => *text = mutate_text(text, random),
        Value::Array(items) if !items.is_empty() => {
            let (one, other) = (random.usize(..items.len()), random.usize(..items.len()));
            match way {
                1..=3 => _ = items.remove(one),
                4..=5 => items.insert(other, items[one].clone()),
                _ => items.swap(one, other),
            }
        }
        Value::Array(items) => items.push(donor),
        Value::Object(fields) if way < 4 => fields.retain(|_, _| random.u8(..4) > 0),
        Value::Object(fields) => {
            let key = mutate_text(random.choice(fields.keys()).map_or("", |key| key), random);
            fields.extend(donor.as_object().cloned().unwrap_or_else(|| [(key, donor)].into_iter().collect()));
        }
        _ => *value = [json!(null), json!(""), json!([]), json!({}), json!(true)][random.usize(..5)].clone(),
    }
}

fn mutate_text(text: &str, random: &mut Rng) -> String {
    let (mut bytes, size) = (text.as_bytes().to_vec(), text.len());
    if size > 0 && random.u8(..4) == 0 {
        // Base64 stays readable.
        bytes[random.usize(..size)] = random.alphanumeric() as u8;
    } else {
        bytes.resize(size + 64, 0);
        let size = fuzzer_mutate(&mut bytes, size, size + 64);
        bytes.truncate(size);
    }
    String::from_utf8_lossy(&bytes).into()
}
