//! A chain of SHA-256 digests over a request. The engine's own hashes are quicker, but can be forged.

use crate::base::json::Node;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const MARKER_KEYS: [&str; 5] =
    ["cache_control", "cacheControl", "cachePoint", "prompt_cache_breakpoint", "promptCacheBreakpoint"];
const MARKER_FIELDS: [&str; 4] = ["type", "mode", "ttl", "scope"];
const MARKER_WORDS: [&str; 9] = ["ephemeral", "default", "explicit", "global", "org", "5m", "30m", "1h", "12h"];

/// Stands for a sequence of values. The default is that of none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fingerprint(pub String);

impl Fingerprint {
    /// With one more value. It ignores only what says nothing and what clients change as they resend a message:
    /// the order of keys, cache markers, and whether lone text is wrapped in a part.
    ///
    /// A sample stands for its length alone, so its bytes must follow through [`Fingerprint::then_bytes`].
    pub fn then(&self, value: &Node) -> Fingerprint {
        let mut writer = self.writer();
        writer.value(value);
        writer.finish()
    }

    pub fn then_bytes(&self, bytes: &[u8]) -> Fingerprint {
        let mut writer = self.writer();
        writer.bytes(Tag::Bytes, bytes);
        writer.finish()
    }

    fn writer(&self) -> Writer {
        let mut writer = Writer(Sha256::new());
        writer.bytes(Tag::Earlier, self.0.as_bytes());
        writer
    }
}

/// Everything is written after its kind and size, so that no two values give the same bytes.
enum Tag {
    Earlier,
    Null,
    Bool,
    Number,
    Text,
    Sample,
    Bytes,
    List,
    Map,
}

struct Writer(Sha256);

impl Writer {
    fn header(&mut self, tag: Tag, size: usize) {
        self.0.update([tag as u8]);
        self.0.update((size as u32).to_le_bytes());
    }

    fn bytes(&mut self, tag: Tag, bytes: &[u8]) {
        self.header(tag, bytes.len());
        self.0.update(bytes);
    }

    fn value(&mut self, value: &Node) {
        match value {
            Node::Null | Node::Function => self.header(Tag::Null, 0),
            Node::Bool(flag) => self.header(Tag::Bool, usize::from(*flag)),
            Node::Number(number) => self.bytes(Tag::Number, &number.to_le_bytes()),
            Node::Text(text) => self.bytes(Tag::Text, text.as_bytes()),
            Node::Sample(sample) => self.header(Tag::Sample, sample.len),
            Node::List(items) => {
                self.header(Tag::List, items.count());
                items.each(&mut |item| self.value(item));
            }
            Node::Map(_) => self.map(value),
        }
    }

    fn map(&mut self, map: &Node) {
        let mut fields: Vec<_> = telling_fields(map).collect();
        fields.sort_unstable_by_key(|(key, _)| *key);
        self.header(Tag::Map, fields.len());
        for (key, value) in fields {
            self.bytes(Tag::Text, key.as_bytes());
            self.value(if matches!(*key, "content" | "output") { unwrapped(value) } else { value });
        }
    }

    fn finish(self) -> Fingerprint {
        Fingerprint(URL_SAFE_NO_PAD.encode(self.0.finalize()))
    }
}

fn telling_fields<'n, 'a>(map: &'n Node<'a>) -> impl Iterator<Item = &'n (&'a str, Node<'a>)> {
    map.fields().iter().filter(|(key, value)| !is_marker(key, value) && !holds_only_markers(key, value))
}

/// A field of a marker's name that holds anything else is content, and counts.
fn is_marker(key: &str, value: &Node) -> bool {
    let is_setting = |(name, word): &(&str, Node)| {
        MARKER_FIELDS.contains(name) && word.text().is_some_and(|word| MARKER_WORDS.contains(&word))
    };
    MARKER_KEYS.contains(&key) && !value.fields().is_empty() && value.fields().iter().all(is_setting)
}

fn holds_only_markers(key: &str, value: &Node) -> bool {
    let is_markers = |(_, options): &(&str, Node)| {
        !options.fields().is_empty() && options.fields().iter().all(|(key, value)| is_marker(key, value))
    };
    key == "providerOptions" && matches!(value, Node::Map(_)) && value.fields().iter().all(is_markers)
}

/// A client that marks a message turns its text into a part, and turns it back once the marker has moved on.
fn unwrapped<'n, 'a>(content: &'n Node<'a>) -> &'n Node<'a> {
    let part = match content {
        Node::List(parts) if parts.count() == 1 => &parts[0],
        _ => return content,
    };
    let is_plain_text = matches!(part.str("type"), "text" | "input_text")
        && part.get("text").text().is_some()
        && telling_fields(part).count() == 2;
    if is_plain_text { part.get("text") } else { content }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, json};

    fn of(value: &Value) -> Fingerprint {
        Fingerprint::default().then(&Node::from(value))
    }

    #[test]
    fn a_marker_that_moves_changes_nothing() {
        let marker = json!({ "type": "ephemeral", "ttl": "1h" });
        for marked in [
            json!({ "role": "user", "content": [{ "type": "text", "text": "Hi", "cache_control": marker }] }),
            json!({ "role": "user", "content": "Hi", "providerOptions": { "anthropic": { "cacheControl": marker } } }),
        ] {
            assert_eq!(of(&marked), of(&json!({ "role": "user", "content": "Hi" })));
        }
    }

    #[test]
    fn every_other_difference_counts() {
        let long = |middle: &str| format!("{0}{middle}{0}", "A".repeat(100_000));
        let values = [
            json!({}),
            json!({ "a": null }),
            json!({ "cache_control": "a secret" }),
            json!({ "cache_control": { "type": "a secret" } }),
            json!({ "providerOptions": { "openai": { "itemId": "msg_1" } } }),
            json!({ "content": "Hi" }),
            json!({ "content": [{ "type": "text", "text": "Hi", "citations": [] }] }),
            json!(["ab", "c"]),
            json!(["a", "bc"]),
            json!([["a"], "bc"]),
            json!({ "data": long("B") }),
            json!({ "data": long("C") }),
        ];
        for (index, value) in values.iter().enumerate() {
            assert!(values[..index].iter().all(|other| of(other) != of(value)), "value {index}");
        }
    }
}
