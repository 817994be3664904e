//! Builds a request from the engine's plan, as `pkg/src/assemble.ts` does for JavaScript's own objects.

use crate::base::error::{Code, Result};
use crate::history::patch::{Op, Output, Step};
use serde_json::{Value, json};

/// `record` holds the texts that an `Op::Record` picks from.
pub fn assemble(outputs: &[Output], history: &[Value], record: &[&str]) -> Result<Vec<Value>> {
    let changed = || Code::InvalidHistory.because("This is not the history that the request was planned for.");
    let mut messages = Vec::new();
    for output in outputs {
        let (mut message, ops) = match output {
            Output::Kept(from, to) => {
                messages.extend_from_slice(history.get(*from..*to).ok_or_else(changed)?);
                continue;
            }
            Output::Edited { index, ops } => (history.get(*index).ok_or_else(changed)?.clone(), ops),
            Output::New { message, ops } => (message.clone(), ops),
        };
        for op in ops {
            apply(&mut message, op, record).ok_or_else(changed)?;
        }
        messages.push(message);
    }
    Ok(messages)
}

/// `None` if the message has not the shape that the edit expects.
fn apply(message: &mut Value, op: &Op, record: &[&str]) -> Option<()> {
    match op {
        Op::Set(path, value) => *place(message, &path.0)? = value.clone(),
        Op::Record(path, nth) => *place(message, &path.0)? = (*record.get(*nth)?).into(),
        Op::Delete(path) => delete(message, &path.0),
        Op::Wrap(kind) => {
            let content = message.get_mut("content")?;
            *content = json!([{ "type": kind, "text": content.take() }]);
        }
        Op::ExtendId(number) => {
            let id = place(message, &[Step::Key("id")])?;
            *id = format!("{}-{number}", id.as_str().map_or_else(|| id.to_string(), String::from)).into();
        }
        Op::Arrange(path, items) => {
            let list = place(message, &path.0)?;
            let pick = |item: &Value| item.as_u64().map_or(Some(item), |index| list.get(index as usize)).cloned();
            *list = items.iter().map(pick).collect::<Option<Value>>()?;
        }
    }
    Some(())
}

/// The value at `path`, with any missing objects made on the way.
fn place<'v>(root: &'v mut Value, path: &[Step]) -> Option<&'v mut Value> {
    path.iter().try_fold(root, |holder, step| match *step {
        Step::Item(index) => holder.get_mut(index),
        Step::Key(key) => {
            if !holder.is_object() {
                *holder = json!({});
            }
            Some(&mut holder[key])
        }
    })
}

/// Objects that held only the deleted field go with it, as provider options that held only a marker.
fn delete(holder: &mut Value, path: &[Step]) {
    match (holder, path) {
        (Value::Array(items), [Step::Item(index), below @ ..]) => {
            if let Some(item) = items.get_mut(*index) {
                delete(item, below);
            }
        }
        (Value::Object(fields), [Step::Key(key), below @ ..]) => {
            let Some(field) = fields.get_mut(*key) else { return };
            let is_empty = |field: &Value| field.as_object().is_some_and(serde_json::Map::is_empty);
            let was_empty = is_empty(field);
            delete(field, below);
            if below.is_empty() || !was_empty && is_empty(field) {
                fields.remove(*key);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::patch::Path;

    fn edited(message: Value, ops: Vec<Op>) -> Value {
        assemble(&[Output::Edited { index: 0, ops }], &[message], &["noted"]).unwrap().remove(0)
    }

    #[test]
    fn deleting_a_marker_takes_the_options_that_held_only_it() {
        let path = || Path(["options", "claude", "marker"].map(Step::Key).into());
        let alone = json!({ "id": 1, "options": { "claude": { "marker": true } } });
        assert_eq!(edited(alone, vec![Op::Delete(path())]), json!({ "id": 1 }));
        let beside = json!({ "options": { "claude": { "marker": true }, "other": {} } });
        assert_eq!(edited(beside, vec![Op::Delete(path())]), json!({ "options": { "other": {} } }));
    }

    #[test]
    fn edits_apply_in_order() {
        let content = || Path(vec![Step::Key("content")]);
        let ops = vec![
            Op::Wrap("text"),
            Op::Arrange(content(), vec![json!({ "type": "text" }), json!(0)]),
            Op::Record(content().item(0).key("text"), 0),
            Op::ExtendId(2),
        ];
        let parts = json!([{ "type": "text", "text": "noted" }, { "type": "text", "text": "Hi." }]);
        assert_eq!(edited(json!({ "id": "a", "content": "Hi." }), ops), json!({ "id": "a-2", "content": parts }));
    }
}
