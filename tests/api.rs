//! Drives the core through its Rust API, on synthetic conversations.
#![cfg(not(target_arch = "wasm32"))]

use context_compactor::*;
use serde_json::{Value, json};

const FORMATS: [&str; 6] = ["openai-chat", "openai-responses", "anthropic", "gemini", "ai-sdk", "ai-sdk-ui"];
const TASK: &str = "Survey every orchard.";
const SUMMARY: &str = "Goal: survey every orchard.\nFindings: the quinces ripen first.";

fn said(format: &str, role: &str, text: &str) -> Value {
    match format {
        "gemini" => json!({ "role": role.replace("assistant", "model"), "parts": [{ "text": text }] }),
        "ai-sdk-ui" => json!({ "id": text, "role": role, "parts": [{ "type": "text", "text": text }] }),
        _ => json!({ "role": role, "content": text }),
    }
}

/// A call to `survey`, and its result.
fn tool_step(format: &str, id: &str, output: &str) -> Vec<Value> {
    let (name, input) = ("survey", json!({ "orchard": id }));
    let messages = match format {
        "openai-chat" => json!([
            { "role": "assistant", "tool_calls": [{ "id": id, "type": "function", "function": { "name": name, "arguments": input.to_string() } }] },
            { "role": "tool", "tool_call_id": id, "content": output },
        ]),
        "openai-responses" => json!([
            { "type": "function_call", "call_id": id, "name": name, "arguments": input.to_string() },
            { "type": "function_call_output", "call_id": id, "output": output },
        ]),
        "anthropic" => json!([
            { "role": "assistant", "content": [{ "type": "tool_use", "id": id, "name": name, "input": input }] },
            { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": id, "content": output }] },
        ]),
        "gemini" => json!([
            { "role": "model", "parts": [{ "functionCall": { "id": id, "name": name, "args": input } }] },
            { "role": "user", "parts": [{ "functionResponse": { "id": id, "name": name, "response": { "output": output } } }] },
        ]),
        "ai-sdk" => json!([
            { "role": "assistant", "content": [{ "type": "tool-call", "toolCallId": id, "toolName": name, "input": input }] },
            { "role": "tool", "content": [{ "type": "tool-result", "toolCallId": id, "toolName": name, "output": { "type": "text", "value": output } }] },
        ]),
        _ => json!([{ "id": id, "role": "assistant", "parts": [
            { "type": "tool-survey", "toolCallId": id, "state": "output-available", "input": input, "output": output },
        ] }]),
    };
    serde_json::from_value(messages).unwrap()
}

fn rows(orchard: usize, count: usize) -> String {
    (0..count)
        .map(|row| format!("orchard {orchard}, row {row}: {} trees bear fruit\n", (orchard * 7 + row) % 31))
        .collect()
}

fn conversation(format: &str, orchards: usize) -> Vec<Value> {
    let mut history = vec![said(format, "user", TASK)];
    for orchard in 0..orchards {
        history.extend(tool_step(format, &format!("call_{orchard}"), &rows(orchard, 12)));
        history.push(said(format, "assistant", &format!("Orchard {orchard} is healthy, and its quinces ripen first.")));
        history.push(said(format, "user", &format!("Good, now the one after number {orchard}.")));
    }
    history
}

fn options(format: &str) -> Options {
    Options {
        format: format.into(),
        max_tokens: Some(4000),
        policy: PolicyName::Structured,
        summarize: true,
        ..Options::default()
    }
}

/// Runs a call to its end, and gives the summary prompts that it asked too.
fn run(compactor: &mut Compactor, history: &[Value], reply: &Reply) -> (Compacted, Vec<String>) {
    let mut prompts = Vec::new();
    let mut step = compactor.compact(history, CallOptions::default()).unwrap();
    loop {
        let next = match step {
            Step::Done(request) => return (*request, prompts),
            Step::Summarize(ask) => {
                prompts.push(ask.prompt().to_owned());
                ask.answer(reply.clone())
            }
            Step::Classify(ask) => ask.answer(Reply::text("resolved")),
            Step::Wait(wait) => wait.give_up(),
        };
        step = next.unwrap();
    }
}

fn request(compactor: &mut Compactor, history: &[Value]) -> Compacted {
    run(compactor, history, &Reply::text(SUMMARY)).0
}

fn holds(messages: &[Value], text: &str) -> bool {
    json!(messages).to_string().contains(text)
}

#[test]
fn a_short_history_comes_back_as_it_is() {
    for format in FORMATS {
        let options = Options { cache: Some(CacheOptions { no_markers: true, ttl: None }), ..options(format) };
        let history = conversation(format, 2);
        assert_eq!(request(&mut Compactor::new(&options).unwrap(), &history).messages, history, "{format}");
    }
}

#[test]
fn a_long_history_is_summarised_in_its_own_format() {
    for format in FORMATS {
        let (mut compactor, history) = (Compactor::new(&options(format)).unwrap(), conversation(format, 30));
        let (Compacted { messages, report, .. }, prompts) = run(&mut compactor, &history, &Reply::text(SUMMARY));
        assert!(report.compacted && report.tokens <= 4000 && report.tokens_before > 4000, "{format}");
        assert!(prompts.concat().contains("Orchard 3 is healthy"), "{format}");
        assert!(report.record.summary.contains("the quinces ripen first"), "{format}");
        assert!(holds(&messages, TASK) && holds(&messages, "the quinces ripen first"), "{format}");

        let roomy = Options { max_tokens: Some(100_000), ..options(format) };
        let reread = request(&mut Compactor::new(&roomy).unwrap(), &messages).report;
        assert!(reread.removed.is_empty(), "{format}: the request needed mending: {:?}", reread.warnings);

        let recalled = |left: &Removed| compactor.recall(&history, &left.reference).unwrap();
        assert!(report.removed.iter().filter_map(recalled).any(|text| text.contains("orchard 0, row 11")), "{format}");
    }
}

#[test]
fn a_result_that_is_too_large_is_shortened_in_place() {
    for format in FORMATS {
        let history = [conversation(format, 1), tool_step(format, "call_vast", &rows(99, 2000))].concat();
        let Compacted { messages, report, .. } = request(&mut Compactor::new(&options(format)).unwrap(), &history);
        assert!(report.removed.iter().any(|left| left.how == Removal::Shortened), "{format}");
        assert!(holds(&messages, "orchard 99, row 0:") && holds(&messages, "call_vast"), "{format}");
        assert!(estimate_tokens(&json!(messages).to_string()) < 5000, "{format}");
    }
}

#[test]
fn a_restored_compactor_sends_the_same_and_buys_no_second_summary() {
    for format in FORMATS {
        let mut kept = Compactor::new(&options(format)).unwrap();
        kept.remember("The gate is locked at dusk.").unwrap();
        request(&mut kept, &conversation(format, 30));
        let mut restored = Compactor::restore(&options(format), &kept.state()).unwrap();
        let history = conversation(format, 31);
        let (again, prompts) = run(&mut restored, &history, &Reply::text(SUMMARY));
        assert_eq!(again.messages, request(&mut kept, &history).messages, "{format}");
        assert!(prompts.is_empty() && holds(&again.messages, "locked at dusk"), "{format}");
        assert_eq!(restored.metrics(), kept.metrics(), "{format}");
    }
}

#[test]
fn a_failed_summary_is_a_warning_and_the_request_still_fits() {
    let mut compactor = Compactor::new(&options("anthropic")).unwrap();
    let report = run(&mut compactor, &conversation("anthropic", 30), &Reply::Failed("503".into())).0.report;
    assert!(report.tokens <= 4000);
    assert!(report.warnings.iter().any(|warning| warning.starts_with("summary_failed") && warning.contains("503")));
}

#[test]
fn dropping_an_ask_cancels_only_that_call() {
    let (mut compactor, history) = (Compactor::new(&options("gemini")).unwrap(), conversation("gemini", 30));
    let Ok(Step::Summarize(mut ask)) = compactor.compact(&history, CallOptions::default()) else { panic!("no ask") };
    assert!(holds(&ask.messages().unwrap(), "Orchard 3 is healthy"));
    let Ok(Step::Summarize(ask)) = compactor.compact(&history, CallOptions::default()) else { panic!("no second ask") };
    assert!(ask.answer(Reply::text(SUMMARY)).is_ok());
}

#[test]
fn a_background_summary_serves_a_compactor_that_never_saw_it_made() {
    let options =
        Options { background: true, threshold: Some(3000), max_tokens: Some(20_000), ..options("openai-chat") };
    let (mut first, history) = (Compactor::new(&options).unwrap(), conversation("openai-chat", 20));
    let job = request(&mut first, &history).prepare.expect("a summary is asked for");
    let mut second = Compactor::restore(&options, &first.state()).unwrap();
    let Ok(Prepared::Summary(summary)) = first.prepared(job, Reply::text(SUMMARY)) else { panic!("it was refused") };
    second.add_summary(&summary).unwrap();
    let (Compacted { report, .. }, prompts) = run(&mut second, &history, &Reply::Failed("not to be asked".into()));
    assert!(prompts.is_empty() && report.record.summary.contains("the quinces ripen first"));

    let foreign = request(&mut Compactor::new(&options).unwrap(), &history).prepare.unwrap();
    assert_eq!(first.prepared(foreign, Reply::text(SUMMARY)).unwrap_err().code, Code::InvalidOptions);
}

#[test]
fn pins_tokenizers_and_the_preamble_count() {
    let (options, history) = (Options { summarize: false, ..options("openai-chat") }, conversation("openai-chat", 30));
    let mut compactor = Compactor::new(&options).unwrap();
    let Ok(Step::Done(pinning)) = compactor.compact_pinning(&history, &[2], CallOptions::default()) else { panic!() };
    assert!(pinning.report.compacted && pinning.messages.contains(&history[2]));
    assert_eq!(compactor.sort(&history, &[2]).unwrap()[2]["category"], "pinned");

    let mut by_bytes = Compactor::with_tokenizer(&options, None, |text| text.len() as u32).unwrap();
    by_bytes.set_preamble(&json!("x".repeat(1000)), &Value::Null).unwrap();
    assert!((1000..1100).contains(&request(&mut by_bytes, &history[..1]).report.tokens));
}

#[test]
fn errors_name_their_cause_and_leave_the_compactor_usable() {
    let assert_refused = |error: Option<Error>, code: Code, naming: &str| {
        let error = error.expect(naming);
        assert!(error.code == code && error.to_string().contains(naming), "{error:?}");
    };
    let good = options("anthropic");
    for (bad, naming) in [
        (Options { format: "claude".into(), ..good.clone() }, "`format`"),
        (Options { max_tokens: None, ..good.clone() }, "`maxTokens`"),
        (Options { keep_turns: Some(0), ..good.clone() }, "`keepTurns`"),
        (Options { retention: Some(f64::NAN), ..good.clone() }, "`retention`"),
    ] {
        assert_refused(Compactor::new(&bad).err(), Code::InvalidOptions, naming);
    }
    let misspelt = Options::from_json(json!({ "model": { "prices": { "inptu": 3 } } }));
    assert_refused(misspelt.err(), Code::InvalidOptions, "`model.prices.inptu`. Did you mean `input`?");
    assert_refused(Compactor::restore(&good, "[]").err(), Code::InvalidState, "state");

    let mut compactor = Compactor::new(&good).unwrap();
    let robot = [said("anthropic", "user", TASK), said("anthropic", "robot", "Beep.")];
    assert_refused(compactor.compact(&robot, CallOptions::default()).err(), Code::InvalidHistory, "history[1]");
    assert_refused(
        compactor.compact_pinning(&robot[..1], &[1], CallOptions::default()).err(),
        Code::InvalidOptions,
        "pinned",
    );
    compactor.set_preamble(&json!(rows(0, 2000)), &Value::Null).unwrap();
    assert_refused(compactor.compact(&robot[..1], CallOptions::default()).err(), Code::CannotFit, "tokens");
    compactor.set_preamble(&Value::Null, &Value::Null).unwrap();
    assert!(holds(&request(&mut compactor, &robot[..1]).messages, TASK));
}
