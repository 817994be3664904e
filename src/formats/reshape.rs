//! Shortens a JSON value and keeps its shape, for outputs that a tool's own code reads again before the model does.

use serde_json::{Map, Value};

/// Marks the cuts after the first, which has the whole note.
const CUT: &str = "[…]";
/// A value is not given less, or nothing of it could be read.
const LEAST_BYTES: usize = 24;
/// An object with more keys is a collection, whose entries may go. With fewer, code expects each of them.
const MOST_FIXED_KEYS: usize = 32;

fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// What `shortened` says in place of the middle of `whole`.
pub fn note<'t>(whole: &str, shortened: &'t str) -> &'t str {
    let head = whole.bytes().zip(shortened.bytes()).take_while(|(a, b)| a == b).count();
    let rest = &shortened[crate::base::text::head(shortened, head).len()..];
    let tail = whole.bytes().rev().zip(rest.bytes().rev()).take_while(|(a, b)| a == b).count();
    rest[..rest.len() - crate::base::text::tail(rest, tail).len()].trim()
}

struct Shortener<'t> {
    /// Until it has found a place.
    note: Option<&'t str>,
}

impl Shortener<'_> {
    fn mark(&mut self) -> &str {
        self.note.take().unwrap_or(CUT)
    }

    fn text(&mut self, text: &str, room: usize) -> Value {
        // The room is in bytes of JSON, where a character may be escaped.
        let escaped = crate::base::text::json_len(text).max(1);
        let kept = (room.saturating_sub(CUT.len() + 4) as u64 * text.len() as u64 / escaped as u64) as usize;
        let (head, tail) = (crate::base::text::head(text, kept / 3 * 2), crate::base::text::tail(text, kept / 3));
        format!("{head} {} {tail}", self.mark()).into()
    }

    /// Items from the start, and a third as much from the end.
    fn list(&mut self, items: &[Value], room: usize) -> Value {
        let fitting = |items: &mut dyn Iterator<Item = &Value>, room: usize| {
            let mut used = 0;
            items
                .take_while(|item| {
                    used += size(item) + 1;
                    used <= room
                })
                .count()
        };
        let inside = room.saturating_sub(CUT.len() + 5);
        let first = fitting(&mut items.iter(), inside / 3 * 2);
        if first == 0 || items.len() <= 3 {
            let kept = &items[..items.len().min(inside / (8 * LEAST_BYTES)).max(1)];
            return self.shared(kept.iter().collect(), inside.saturating_sub(kept.len())).into();
        }
        let last = fitting(&mut items[first..].iter().rev(), inside / 3);
        // Only among strings is a string sure to be harmless.
        let mark = items[0].is_string().then(|| Value::from(self.mark()));
        items[..first].iter().cloned().chain(mark).chain(items[items.len() - last..].iter().cloned()).collect()
    }

    fn object(&mut self, fields: &Map<String, Value>, room: usize) -> Value {
        let (mut kept, mut keys, mut used) = (Vec::new(), 2, 0);
        for (key, value) in fields {
            let key_bytes = crate::base::text::json_len(key) + 4;
            used += key_bytes + size(value).min(8 * LEAST_BYTES);
            if fields.len() > MOST_FIXED_KEYS && used > room {
                break;
            }
            keys += key_bytes;
            kept.push((key, value));
        }
        let values = self.shared(kept.iter().map(|(_, value)| *value).collect(), room.saturating_sub(keys));
        // Collecting would bring a sort of its own into the module.
        let mut fields = serde_json::Map::new();
        fields.extend(kept.into_iter().map(|(key, _)| key.clone()).zip(values));
        Value::Object(fields)
    }

    /// Small values stay whole, and the large ones share what is left.
    fn shared(&mut self, values: Vec<&Value>, room: usize) -> Vec<Value> {
        let mut sizes: Vec<_> = values.iter().map(|value| size(value)).collect();
        crate::base::order::sort_numbers(&mut sizes);
        let (mut left, mut share) = (room, usize::MAX);
        for (index, &size) in sizes.iter().enumerate() {
            if size > left / (sizes.len() - index) {
                share = left / (sizes.len() - index);
                break;
            }
            left -= size;
        }
        values.into_iter().map(|value| self.value(value, share.max(LEAST_BYTES))).collect()
    }

    fn value(&mut self, value: &Value, room: usize) -> Value {
        match value {
            _ if size(value) <= room => value.clone(),
            Value::String(text) => self.text(text, room),
            Value::Array(items) if !items.is_empty() => self.list(items, room),
            Value::Object(fields) => self.object(fields, room),
            other => other.clone(),
        }
    }
}

/// For a cut that no string could mark. Code that picks its own fields will not pass it on.
fn add_note(value: &mut Value, note: &str) {
    match value {
        Value::Object(fields) => _ = fields.insert("_shortened".into(), note.into()),
        Value::Array(items) => match items.last_mut() {
            Some(last @ (Value::Object(_) | Value::Array(_))) => add_note(last, note),
            _ => items.push(note.into()),
        },
        _ => {}
    }
}

/// `value` in at most `bytes` of JSON, with `note` at a cut. `None` if its shape alone takes more.
pub fn shorten(value: &Value, bytes: usize, note: &str) -> Option<Value> {
    let mut room = bytes.checked_sub(crate::base::text::json_len(note) + "\"_shortened\":\"\",".len())?;
    // The sizes of the pieces are estimates, so a first try may be a little over.
    for _ in 0..3 {
        let mut shortener = Shortener { note: Some(note) };
        let mut short = shortener.value(value, room);
        if let Some(note) = shortener.note {
            add_note(&mut short, note);
        }
        if size(&short) <= bytes {
            return Some(short);
        }
        room = room / 3 * 2;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn random_value(random: &mut fastrand::Rng, depth: usize) -> Value {
        match random.usize(0..if depth == 0 { 2 } else { 4 }) {
            0 => json!(random.u32(..)),
            1 => json!("é\"line\n".repeat(random.usize(0..300))),
            2 => {
                let item = random_value(random, depth - 1);
                json!(vec![item; random.usize(0..40)])
            }
            _ => Value::Object(
                (0..random.usize(1..5)).map(|key| (format!("k{key}"), random_value(random, depth - 1))).collect(),
            ),
        }
    }

    fn has_shape(short: &Value, whole: &Value) -> bool {
        match (short, whole) {
            (Value::Object(short), Value::Object(whole)) => {
                whole.iter().all(|(key, value)| short.get(key).is_some_and(|kept| has_shape(kept, value)))
            }
            (Value::Array(short), Value::Array(whole)) => {
                short.first().zip(whole.first()).is_none_or(|(a, b)| has_shape(a, b))
            }
            _ => std::mem::discriminant(short) == std::mem::discriminant(whole),
        }
    }

    #[test]
    fn a_value_keeps_its_shape_fits_and_says_that_it_was_cut() {
        let mut random = fastrand::Rng::with_seed(14);
        for _ in 0..300 {
            let whole = json!({ "rows": random_value(&mut random, 2), "log": "x".repeat(9000) });
            let bytes = random.usize(2000..8000);
            let short = shorten(&whole, bytes, "[cut]").unwrap();
            assert!(
                size(&short) <= bytes && has_shape(&short, &whole) && short.to_string().contains("[cut]"),
                "{short}"
            );
        }
    }

    #[test]
    fn the_note_is_what_the_cut_added() {
        assert_eq!(note("[\"né\",\"b\",\"c\"]", "[\"né\n[… 5 bytes …]\n\"c\"]"), "[… 5 bytes …]");
    }
}
