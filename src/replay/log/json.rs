//! JSON and JSON Lines, read and written with keys in their order, since a provider's cache depends on it.

use super::SUPPORTED;
use crate::base::json::Node;
use crate::base::text;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::fmt;

/// Owns the strings that had escapes, for a `Node` to borrow.
pub enum Json<'a> {
    Null,
    Bool(bool),
    Number(f64),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Map(Vec<(Json<'a>, Json<'a>)>),
}

impl Json<'_> {
    pub fn node(&self) -> Node<'_> {
        match self {
            Json::Null => Node::Null,
            Json::Bool(flag) => Node::Bool(*flag),
            Json::Number(number) => Node::Number(*number),
            Json::Text(text) => Node::Text(text),
            Json::List(items) => Node::List(items.iter().map(Json::node).collect()),
            Json::Map(fields) => {
                Node::Map(fields.iter().map(|(key, value)| (key.node().text().unwrap_or(""), value.node())).collect())
            }
        }
    }
}

impl<'a> Deserialize<'a> for Json<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Json<'a>, D::Error> {
        deserializer.deserialize_any(JsonVisitor)
    }
}

struct JsonVisitor;

impl<'a> Visitor<'a> for JsonVisitor {
    type Value = Json<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Json<'a>, E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Json<'a>, E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Json<'a>, E> {
        Ok(Json::Number(number))
    }

    fn visit_borrowed_str<E: de::Error>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text.into()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Json<'a>, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Json::List)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut fields: A) -> Result<Json<'a>, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose()).collect::<Result<_, _>>().map(Json::Map)
    }
}

pub struct Source<'a>(Cow<'a, str>);

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Source<'a> {
        let mut text = text.strip_prefix('\u{feff}').unwrap_or(text).trim_end();
        // Some versions of `opencode export` print this ahead of the JSON.
        if text.starts_with("Exporting session: ") {
            text = text.trim_start_matches(|letter| !matches!(letter, '\n' | '{'));
        }
        Source(without_lone_surrogates(text))
    }

    /// Whether it holds more than about `limit` values and keys, found without the memory that parsing would take.
    pub fn has_more_values_than(&self, limit: usize) -> bool {
        let (mut in_string, mut is_escaped, mut in_scalar) = (false, false, false);
        let mut starts = self.0.bytes().filter(|&byte| {
            let is_quote = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            in_string ^= is_quote;
            if in_string {
                return is_quote;
            }
            let was_in_scalar = std::mem::replace(&mut in_scalar, byte.is_ascii_alphanumeric() || byte == b'.');
            matches!(byte, b'[' | b'{') || in_scalar && !was_in_scalar
        });
        starts.nth(limit).is_some()
    }

    /// Each value in the text, or the line that is damaged and how.
    pub fn parse(&self) -> Result<Vec<Json<'_>>, (usize, String)> {
        let values = serde_json::Deserializer::from_str(&self.0).into_iter();
        values.collect::<Result<_, _>>().map_err(|error| {
            let (line, error) = self.damaged_line().unwrap_or((error.line(), error));
            let message = error.to_string();
            let problem = message.rsplit_once(" at line ").map_or(&*message, |(problem, _)| problem);
            if error.is_eof() {
                return (line, "The JSON stops in the middle of a value.".into());
            }
            let column = error.column().max(1);
            let rest = self.0.lines().nth(line.saturating_sub(1)).and_then(|line| line.get(column - 1..));
            let found = text::head(rest.unwrap_or(""), 20);
            let hint = if self.0.contains('{') && self.0.contains("\":") { "" } else { SUPPORTED };
            let problem =
                format!("This is not valid JSON: {problem} at column {column}, where it reads `{found}`. {hint}");
            (line, problem.trim_end().into())
        })
    }

    /// In JSON Lines, a line that is cut short would otherwise be blamed on a later one.
    fn damaged_line(&self) -> Option<(usize, serde_json::Error)> {
        let lines = || (1..).zip(self.0.lines()).filter(|(_, line)| !line.trim().is_empty());
        let error_in = |line: &str| serde_json::from_str::<Json>(line).err();
        let is_whole = |(_, line): (usize, &str)| line.starts_with('{') && error_in(line).is_none();
        let opens_array = lines().next()?.1.trim_end().ends_with('[');
        let is_json_lines = !opens_array && lines().take(2).any(is_whole);
        lines().filter(|_| is_json_lines).find_map(|(number, line)| Some((number, error_in(line)?)))
    }

    /// Where an object stands in the text, which its keys are slices of.
    pub fn line_of(&self, object: &Node) -> Option<usize> {
        let offset_of = |key: &str| (key.as_ptr() as usize).checked_sub(self.0.as_ptr() as usize);
        let before = object.fields().iter().find_map(|(key, _)| self.0.get(..offset_of(key)?))?;
        Some(line_after(before))
    }

    /// Where one of the values that `parse` gave ends, for those that have no key to be found by.
    pub fn line_of_value(&self, index: usize) -> Option<usize> {
        let mut values = serde_json::Deserializer::from_str(&self.0).into_iter::<Json>();
        values.nth(index)?.ok()?;
        self.0.get(..values.byte_offset()).map(line_after)
    }
}

fn line_after(text: &str) -> usize {
    1 + memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

/// JavaScript agents cut text in the middle of an emoji. The half that is left becomes U+FFFD, as it does on the wire.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    const ESCAPE: usize = "\\u0000".len();
    let unit_at = |at: usize| u16::from_str_radix(text.get(at..at + ESCAPE)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut copied, mut next) = (String::new(), 0, 0);
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match unit_at(at) {
            Some(0xd800..=0xdbff) if matches!(unit_at(at + ESCAPE), Some(0xdc00..=0xdfff)) => next = at + 2 * ESCAPE,
            Some(0xd800..=0xdfff) => {
                mended.extend([&text[copied..at], "\\ufffd"]);
                copied = at + ESCAPE;
            }
            _ => {}
        }
    }
    if copied == 0 { text.into() } else { (mended + &text[copied..]).into() }
}

struct InOrder<'n, 'a>(&'n Node<'a>);

impl Serialize for InOrder<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Node::Bool(flag) => serializer.serialize_bool(*flag),
            Node::Number(number) => serializer.serialize_f64(*number),
            Node::Text(text) => serializer.serialize_str(text),
            Node::List(items) => serializer.collect_seq(items.iter().map(InOrder)),
            Node::Map(fields) => serializer.collect_map(fields.iter().map(|(key, value)| (key, InOrder(value)))),
            Node::Null | Node::Sample(_) | Node::Function => serializer.serialize_unit(),
        }
    }
}

pub fn write(node: &Node) -> String {
    serde_json::to_string(&InOrder(node)).unwrap_or_default()
}
