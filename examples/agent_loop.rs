//! A synthetic coding agent reads forty files under a ceiling of 6,000 tokens. Run with `cargo run --example agent_loop`.

use context_compactor::{CallOptions, Compacted, Compactor, Options, Reply, Result, Step};
use serde_json::{Value, json};

const FILES: u32 = 40;
const MS_A_TURN: f64 = 8000.0;

fn main() -> Result<()> {
    let options = Options {
        format: "anthropic".into(),
        model: "claude-sonnet-4-6".into(),
        max_tokens: Some(6_000),
        summarize: true,
        ..Options::default()
    };
    let mut compactor = Compactor::new(&options)?;
    compactor.set_preamble(&json!("You review code."), &Value::Null)?;
    compactor.remember("Totals are in cents.")?;

    let mut history = vec![json!({ "role": "user", "content": "Check the rounding in every invoice module." })];
    for turn in 1..=FILES {
        let call = CallOptions { now: Some(f64::from(turn) * MS_A_TURN), ..CallOptions::default() };
        let Compacted { messages, report, .. } = next_request(&mut compactor, &history, call)?;
        if report.compacted {
            println!("Turn {turn}: {} messages are sent as {}. {}", history.len(), messages.len(), report.reason);
        }
        // A real agent sends `messages` here, gives the reply's usage to `observe`, and runs the tools.
        history.extend(read_a_file(turn));
    }
    println!("Cost in USD: {}", compactor.metrics()["cost"]);
    Ok(())
}

fn next_request(compactor: &mut Compactor, history: &[Value], call: CallOptions) -> Result<Compacted> {
    let mut step = compactor.compact(history, call)?;
    loop {
        step = match step {
            Step::Done(request) => return Ok(*request),
            Step::Summarize(ask) => {
                let reply = stand_in_model(ask.prompt());
                ask.answer(reply)?
            }
            Step::Classify(ask) => ask.answer(Reply::text("resolved"))?,
            Step::Wait(wait) => wait.give_up()?,
        }
    }
}

fn stand_in_model(_prompt: &str) -> Reply {
    Reply::text("Goal: check the rounding in every invoice module.\nFindings: those read so far round to cents.")
}

fn read_a_file(number: u32) -> [Value; 2] {
    let (id, path) = (format!("call_{number}"), format!("src/invoice_{number}.js"));
    let source: String =
        (0..30).map(|line| format!("const total{line} = toCents(order{number}.lines[{line}]);\n")).collect();
    let call = json!({ "type": "tool_use", "id": id, "name": "read_file", "input": { "path": path } });
    let result = json!({ "type": "tool_result", "tool_use_id": id, "content": source });
    [json!({ "role": "assistant", "content": [call] }), json!({ "role": "user", "content": [result] })]
}
