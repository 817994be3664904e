//! Plays a case `{ options, state, system, tools, messages, steps }` as the facade would. See `seeds.mjs`.

use context_compactor::base::error::Result;
use context_compactor::base::json::Node;
use context_compactor::engine::Reply;
use context_compactor::engine::{Ask, Engine, Step};
use context_compactor::settings::{Request, Settings};
use context_compactor::state::State;
use serde_json::Value;

/// A call asks for one classification and two summaries at most.
const MOST_STEPS: usize = 8;

pub fn run(json: &Value) {
    let case = Node::from(json);
    let as_callback = |(name, value): &(_, Node<'_>)| matches!(*name, "summarize" | "classify") && value.is_true();
    let options = case.get("options").fields().iter();
    let options = options.map(|field| if as_callback(field) { (field.0, Node::Function) } else { field.clone() });
    let Ok(settings) = Settings::read(&Node::Map(options.collect())) else { return };
    let saved = Some(case.get("state")).filter(|state| !state.is_null());
    let Ok(mut engine) = Engine::new(settings, None, saved) else { return };
    for step in case.get("steps").items().iter().take(6) {
        _ = call(&mut engine, &case, step);
    }
    engine.sort();
    serde_json::to_string(&engine.metrics()).unwrap();
    if saved.is_none() {
        let stored: Value = serde_json::from_str(&engine.state.save()).unwrap();
        State::open(&Node::from(&stored), engine.settings.format.name()).expect("our own state opens");
    }
}

fn call(engine: &mut Engine, case: &Node, step: &Node) -> Result<()> {
    let index = |node: &Node| node.number().unwrap_or(0.0) as u32 as usize;
    let messages = case.get("messages").items().iter().take(index(step.get("to"))).skip(index(step.get("from")));
    engine.begin(Request::read(step.get("request"), 0.0)?);
    engine.pinned = step.get("pins").items().iter().map(index).filter(|&pin| pin < messages.len()).collect();
    engine.pinned.sort_unstable();
    engine.pinned.dedup();
    if !engine.read(0, messages.cloned())? {
        return Ok(());
    }
    engine.read_preamble(case.get("system"), case.get("tools"))?;
    compact(engine, step)?;
    engine.recall(step.str("recall"));
    engine.run_tool(step.str("tool"), step.get("input"));
    engine.observe(step.get("usage"))
}

fn compact(engine: &mut Engine, step: &Node) -> Result<()> {
    for _ in 0..MOST_STEPS {
        match engine.step()? {
            Step::Classify { .. } => engine.classified(&Reply::read(step.get("verdict"))),
            Step::Summarize(ask) => summarize(engine, Some(ask), step),
            Step::Wait => unreachable!("no summary is under way"),
            Step::Done(done) => {
                summarize(engine, done.prepare, step);
                return Ok(());
            }
        }
    }
    panic!("the call never ends");
}

fn summarize(engine: &mut Engine, mut ask: Option<Ask>, step: &Node) {
    while ask.is_some() {
        ask = engine.summarized(&Reply::read(step.get("summary")));
    }
}
