use super::list::List;
use crate::base::hash::Hash;
use crate::base::order;
use crate::base::text::blocks::{BLOCK, block_at, each_bit, equal, within};
use serde_json::Value;
use std::fmt::Write;

#[derive(Debug, Clone)]
pub enum Node<'a> {
    Null,
    Bool(bool),
    Number(f64),
    Text(&'a str),
    /// Long encoded data or bytes, which stay with the caller.
    /// Boxed, since the largest variant sets the size of every node.
    Sample(Box<Sample<'a>>),
    List(List<'a, Node<'a>>),
    Map(Vec<(&'a str, Node<'a>)>),
    Function,
}

/// The two ends of a piece of media: enough to read its header and to tell it from another.
#[derive(Debug, Clone, Copy)]
pub struct Sample<'a> {
    pub binary: bool,
    pub len: usize,
    pub head: &'a [u8],
    pub tail: &'a [u8],
}

impl<'a> Sample<'a> {
    pub const HEAD: usize = 48 * 1024;
    pub const TAIL: usize = 1024;

    fn of(text: &'a str) -> Sample<'a> {
        let (head, rest) = text.as_bytes().split_at(text.len().min(Self::HEAD));
        Sample { binary: false, len: text.len(), head, tail: &rest[rest.len().saturating_sub(Self::TAIL)..] }
    }

    pub fn hash(&self) -> Hash {
        Hash::of(self.head).then(Hash::of(self.tail)).and(self.len)
    }
}

const MARKER_KEYS: [&str; 4] = ["cache_control", "cacheControl", "prompt_cache_breakpoint", "promptCacheBreakpoint"];

impl<'a> Node<'a> {
    /// A missing field reads as null.
    pub fn get(&self, key: &str) -> &Node<'a> {
        self.fields().iter().find(|(name, _)| *name == key).map_or(&Node::Null, |(_, value)| value)
    }

    pub fn at(&self, path: &[&str]) -> &Node<'a> {
        path.iter().fold(self, |node, key| node.get(key))
    }

    /// The first of these fields that is present.
    pub fn any(&self, keys: &[&str]) -> &Node<'a> {
        keys.iter().map(|key| self.get(key)).find(|node| !node.is_null()).unwrap_or(&Node::Null)
    }

    pub fn has(&self, key: &str) -> bool {
        !self.get(key).is_null()
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Node::Null)
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Node::Bool(true))
    }

    pub fn text(&self) -> Option<&'a str> {
        if let Node::Text(text) = self { Some(text) } else { None }
    }

    /// The text of a field, or nothing.
    pub fn str(&self, key: &str) -> &'a str {
        self.get(key).text().unwrap_or("")
    }

    pub fn number(&self) -> Option<f64> {
        if let Node::Number(number) = self { number.is_finite().then_some(*number) } else { None }
    }

    pub fn items(&self) -> &[Node<'a>] {
        if let Node::List(items) = self { items } else { &[] }
    }

    /// As `items().iter().any`, without holding them all. For a tool's own data, which may be long.
    pub fn any_item(&self, mut test: impl FnMut(&Node<'a>) -> bool) -> bool {
        matches!(self, Node::List(items) if items.any(&mut test))
    }

    pub fn fields(&self) -> &[(&'a str, Node<'a>)] {
        if let Node::Map(fields) = self { fields } else { &[] }
    }

    pub fn sample(&self) -> Option<Sample<'a>> {
        match self {
            Node::Text(text) => Some(Sample::of(text)),
            Node::Sample(sample) => Some(**sample),
            _ => None,
        }
    }

    /// For error messages.
    pub fn describe(&self) -> String {
        match self {
            Node::Null => "nothing".into(),
            Node::Bool(flag) => flag.to_string(),
            Node::Number(number) => crate::base::text::number(*number),
            Node::Text(text) => format!("\"{}\"", crate::base::text::head(text, 60)),
            Node::Sample(_) => "binary data".into(),
            Node::List(_) => "an array".into(),
            Node::Map(_) => "an object".into(),
            Node::Function => "a function".into(),
        }
    }

    /// Ignores what stores and callers change freely: key order, empty fields and cache markers.
    pub fn hash(&self) -> Hash {
        match self {
            Node::Null | Node::Function => Hash(0),
            Node::Bool(flag) => Hash(1).and(*flag as usize),
            Node::Number(number) => Hash(2).then(Hash(number.to_bits())),
            Node::Text(text) if text.len() <= Sample::HEAD + Sample::TAIL => Hash::of(text),
            Node::Text(text) => Sample::of(text).hash(),
            Node::Sample(sample) => sample.hash(),
            Node::List(items) => {
                let mut hash = Hash(3);
                items.each(&mut |item| hash = hash.then(item.hash()));
                hash
            }
            Node::Map(fields) => Hash::sum(
                (fields.iter().filter(|(key, _)| !MARKER_KEYS.contains(key)))
                    .map(|(key, value)| (key, value.hash()))
                    .filter(|(_, hash)| *hash != Hash(0))
                    .map(|(key, hash)| Hash::of(key).then(hash)),
            ),
        }
    }

    /// Visits this node and all below it, each with its key.
    pub fn walk(&self, key: &str, visit: &mut dyn FnMut(&str, &Node<'a>)) {
        visit(key, self);
        if let Node::List(items) = self {
            items.each(&mut |item| item.walk(key, visit));
        }
        self.fields().iter().for_each(|(key, value)| value.walk(key, visit));
    }

    /// JSON with sorted keys, so that it reads the same after any store. False if a sample stood in for some text.
    pub fn write_json(&self, out: &mut String) -> bool {
        let mut whole = true;
        match self {
            Node::Null | Node::Function => out.push_str("null"),
            Node::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
            Node::Number(number) => out.push_str(&crate::base::text::number(*number)),
            Node::Text(text) => write_quoted(text, out),
            Node::Sample(sample) => {
                whole = sample.binary;
                let _ = write!(out, "\"[{} bytes]\"", sample.len);
            }
            Node::List(items) => {
                out.push('[');
                let mut separator = "";
                items.each(&mut |item| {
                    out.push_str(std::mem::replace(&mut separator, ","));
                    whole &= item.write_json(out);
                });
                out.push(']');
            }
            Node::Map(fields) => {
                let mut sorted: Vec<_> = fields.iter().filter(|(_, value)| !matches!(value, Node::Function)).collect();
                order::sort_by(&mut sorted, |(key, _)| order::text_key(key));
                out.push('{');
                for (index, (key, value)) in sorted.into_iter().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    write_quoted(key, out);
                    out.push(':');
                    whole &= value.write_json(out);
                }
                out.push('}');
            }
        }
        whole
    }
}

fn write_quoted(text: &str, out: &mut String) {
    let (bytes, mut copied) = (text.as_bytes(), 0);
    out.reserve(text.len() + text.len() / 8 + 2);
    out.push('"');
    for start in (0..bytes.len()).step_by(BLOCK) {
        let block = block_at(bytes, start);
        let escapes = (within(block, 0, 0x1f) | equal(block, b'"') | equal(block, b'\\')).to_bitmask();
        for at in each_bit(escapes).map(|offset| start + offset) {
            let Some(&byte) = bytes.get(at) else { break };
            out.push_str(&text[copied..at]);
            copied = at + 1;
            match byte {
                b'\n' => out.push_str("\\n"),
                b'\t' => out.push_str("\\t"),
                b'\r' => out.push_str("\\r"),
                b'"' => out.push_str("\\\""),
                b'\\' => out.push_str("\\\\"),
                _ => _ = write!(out, "\\u{byte:04x}"),
            }
        }
    }
    out.push_str(&text[copied..]);
    out.push('"');
}

impl<'a> From<&'a Value> for Node<'a> {
    fn from(value: &'a Value) -> Node<'a> {
        match value {
            Value::Null => Node::Null,
            Value::Bool(flag) => Node::Bool(*flag),
            Value::Number(number) => Node::Number(number.as_f64().unwrap_or_default()),
            Value::String(text) => Node::Text(text),
            Value::Array(items) => Node::List(items.iter().map(Node::from).collect()),
            Value::Object(fields) => Node::Map(fields.iter().map(|(key, value)| (&**key, value.into())).collect()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_the_order_that_stored_fingerprints_have() {
        let value = serde_json::json!({ "b": 1, "a": [2.5], "long_name_1": 0, "long_name_2": 0, "long_name_3": 0, "long_name_4": 0 });
        let mut json = String::new();
        Node::from(&value).write_json(&mut json);
        assert_eq!(json, r#"{"a":[2.5],"b":1,"long_name_2":0,"long_name_4":0,"long_name_1":0,"long_name_3":0}"#);
    }

    #[test]
    fn quoted_text_parses_back() {
        let mut random = fastrand::Rng::with_seed(2);
        for len in 0..400 {
            let text: String = (0..len)
                .map(|_| random.choice("aaaaaaab !#é語\"\\\n\t\r\0\x1f\x7f".chars().collect::<Vec<_>>()).unwrap())
                .collect();
            let mut json = String::new();
            write_quoted(&text, &mut json);
            assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }
}
