//! Plays a case `{ options, state, system, tools, messages, steps }` through the Rust API. See `seeds.mjs`.

use context_compactor::{CallOptions, Compactor, Options, Prepared, Reply, Result, Step};
use serde_json::Value;

/// More than the parts that any input of the fuzzer's size is summarised in.
const MOST_STEPS: usize = 1000;
const MOST_CALLS: usize = 6;

pub fn run(case: &Value) {
    let Ok(options) = Options::from_json(case["options"].clone()) else { return };
    let opened = match &case["state"] {
        Value::Null => Compactor::new(&options),
        state => Compactor::restore(&options, &state.to_string()),
    };
    let Ok(mut compactor) = opened else { return };
    for step in items(&case["steps"]).iter().take(MOST_CALLS) {
        _ = call(&mut compactor, case, step);
    }
    compactor.metrics();
    if case["state"].is_null() {
        Compactor::restore(&options, &compactor.state()).expect("our own state opens");
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

fn call(compactor: &mut Compactor, case: &Value, step: &Value) -> Result<()> {
    let messages = items(&case["messages"]);
    let history = messages.get(index(&step["from"])..index(&step["to"]).min(messages.len())).unwrap_or(&[]);
    let pinned: Vec<usize> = items(&step["pins"]).iter().map(index).collect();
    compactor.set_preamble(&case["system"], &case["tools"])?;
    compact(compactor, history, &pinned, step)?;
    compactor.sort(history, &pinned)?;
    compactor.recall(history, text(&step["recall"]))?;
    compactor.run_tool(text(&step["tool"]), &step["input"], history)?;
    compactor.observe(&step["usage"])
}

fn compact(compactor: &mut Compactor, history: &[Value], pinned: &[usize], played: &Value) -> Result<()> {
    let options: CallOptions = serde_json::from_value(played["request"].clone()).unwrap_or_default();
    let summary = || Reply::text(text(&played["summary"]));
    let mut step = compactor.compact_pinning(history, pinned, options)?;
    for _ in 0..MOST_STEPS {
        step = match step {
            Step::Classify(ask) => ask.answer(Reply::text(text(&played["verdict"])))?,
            Step::Summarize(mut ask) => {
                ask.messages().expect("the plan fits its history");
                ask.answer(summary())?
            }
            Step::Wait(_) => unreachable!("no summary is under way"),
            Step::Done(request) => {
                let mut next = request.prepare;
                while let Some(job) = next.take() {
                    if let Prepared::More(more) = compactor.prepared(job, summary())? {
                        next = Some(more);
                    }
                }
                return Ok(());
            }
        };
    }
    panic!("the call never ends");
}
