//! JSON as one would read it: a line for each field, with no escapes. Each key and each value is written once, as it
//! is parsed, so time and memory follow the size of the input whatever its shape.

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

/// Later values are in the text, but are not listed as fields.
const MOST_FIELDS: usize = 4096;
/// A longer string starts on a line of its own, so that its lines can be quoted as they are.
const LONGEST_INLINE: usize = 24;

#[derive(Debug, Default)]
pub struct Readable {
    pub text: String,
    places: Vec<FieldPlace>,
}

#[derive(Debug)]
struct FieldPlace {
    key: Range<usize>,
    value: Range<usize>,
    depth: usize,
}

/// A string, number or flag, with the nearest key above it.
#[derive(Clone, Copy, Debug)]
pub struct Field<'t> {
    pub key: &'t str,
    pub value: &'t str,
    /// How many objects and lists it is in.
    pub depth: usize,
}

impl Readable {
    pub fn parse(json: &str) -> Option<Readable> {
        let mut readable = Readable { text: String::with_capacity(json.len()), places: Vec::new() };
        let mut parser = serde_json::Deserializer::from_str(json);
        ValueWriter { out: &mut readable, key: 0..0, depth: 0, in_list: false }.deserialize(&mut parser).ok()?;
        parser.end().ok()?;
        Some(readable)
    }

    /// Text that is not JSON, as a single field with no key.
    pub fn of_text(text: &str) -> Readable {
        Readable { text: text.into(), places: vec![FieldPlace { key: 0..0, value: 0..text.len(), depth: 0 }] }
    }

    pub fn fields(&self) -> impl DoubleEndedIterator<Item = Field<'_>> + Clone {
        self.places.iter().map(|place| Field {
            key: &self.text[place.key.clone()],
            value: &self.text[place.value.clone()],
            depth: place.depth,
        })
    }

    fn start_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }
}

/// Borrowed from the JSON unless it has an escape.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'j>(#[serde(borrow)] Cow<'j, str>);

struct ValueWriter<'r> {
    out: &'r mut Readable,
    key: Range<usize>,
    depth: usize,
    in_list: bool,
}

impl ValueWriter<'_> {
    fn write<E>(self, value: &str, is_inline: bool) -> Result<(), E> {
        let out = self.out;
        if is_inline && !out.text.is_empty() {
            out.text.push(' ');
        } else if !out.text.is_empty() {
            out.text.push('\n');
        }
        let start = out.text.len();
        out.text.push_str(value);
        if out.places.len() < MOST_FIELDS {
            out.places.push(FieldPlace { key: self.key, value: start..out.text.len(), depth: self.depth });
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for ValueWriter<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueWriter<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.write("null", true)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.write(if flag { "true" } else { "false" }, true)
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.write(&number.to_string(), true)
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.write(&number.to_string(), true)
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.write(&crate::base::text::number(number), true)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        // The words of a list share a line, as those of a command do.
        let is_inline = if self.in_list {
            !text.contains([' ', '\n'])
        } else {
            text.len() <= LONGEST_INLINE && !text.contains('\n')
        };
        self.write(text, is_inline)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let ValueWriter { out, key, depth, .. } = self;
        while items.next_element_seed(ValueWriter { out, key: key.clone(), depth: depth + 1, in_list: true })?.is_some()
        {
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let ValueWriter { out, depth, .. } = self;
        while let Some(Key(name)) = fields.next_key()? {
            out.start_line();
            let key = out.text.len()..out.text.len() + name.len();
            out.text.extend([&*name, ":"]);
            fields.next_value_seed(ValueWriter { out, key, depth: depth + 1, in_list: false })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_lose_their_escapes_and_keep_their_keys() {
        let readable = Readable::parse(r#"{"cmd":["git","status"],"edits":[{"old":"a\n\"b\""}],"n":2}"#).unwrap();
        assert_eq!(readable.text, "cmd: git status\nedits:\nold:\na\n\"b\"\nn: 2");
        let fields: Vec<_> = readable.fields().map(|field| (field.key, field.value)).collect();
        assert_eq!(fields, [("cmd", "git"), ("cmd", "status"), ("old", "a\n\"b\""), ("n", "2")]);
    }

    #[test]
    fn a_long_key_over_a_long_list_is_written_once() {
        let json = serde_json::json!({ "k".repeat(5000): vec![0; 5000] }).to_string();
        assert!(Readable::parse(&json).unwrap().text.len() <= json.len());
    }
}
