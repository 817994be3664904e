//! The engine, for JavaScript. The history, the system prompt and the tools arrive on tapes (see `json::tape`).

use super::{from_js, to_js};
use crate::base::error::{Code, Error};
use crate::base::json::Node;
use crate::base::json::tape::Tape;
use crate::engine::{Engine, Reply};
use crate::formats::overflow::Overflow;
use crate::history::Tokenizer;
use crate::settings::{CallOptions, Counting, Request, Settings, read};
use js_sys::Function;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = Engine)]
pub struct JsEngine(Box<Engine>);

/// The options that `pkg/src/options.ts` keeps to itself.
const FACADE_OPTIONS: [&str; 5] = ["tokenizer", "pin", "onCompaction", "state", "prepared"];
const FACADE_CALL_OPTIONS: [&str; 4] = ["system", "tools", "signal", "reread"];

/// Several times a large state.
const RESERVE_BYTES: usize = 1 << 20;

thread_local! {
    /// Memory that is kept back so that states can still be saved once all the rest has run out.
    static RESERVE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// The state of an engine after a trap. It goes by address, because the engine that was at work stays borrowed.
///
/// # Safety
/// `address` is from `JsEngine::address`, that engine has not been freed, and no call into it is running.
#[wasm_bindgen]
pub unsafe fn rescue(address: *mut Engine) -> String {
    drop(RESERVE.take());
    let engine = unsafe { &mut *address };
    engine.abandon_summary();
    engine.save()
}

fn tokenizer(count: Function) -> Result<Tokenizer, Error> {
    let tokenizer = move |text: &str| {
        let tokens = count.call1(&JsValue::NULL, &text.into()).ok()?.as_f64()?;
        (0.0..=1e8).contains(&tokens).then(|| tokens.ceil() as u32)
    };
    match tokenizer("A sample.") {
        Some(_) => Ok(Box::new(tokenizer)),
        None => Err(Code::InvalidOptions.because("`tokenizer.count` must return a number, at once, for any text.")),
    }
}

fn read_reply(reply: JsValue) -> Result<Reply, Error> {
    Ok(Reply::read(&Node::from(&from_js(reply)?)))
}

#[wasm_bindgen(js_class = Engine)]
impl JsEngine {
    #[wasm_bindgen(constructor)]
    pub fn new(
        options: JsValue,
        count: Option<Function>,
        is_o200k: bool,
        state_and_text: &[u8],
    ) -> Result<JsEngine, Error> {
        let counting = match count {
            None => Counting::Estimated,
            Some(_) if is_o200k => Counting::O200k,
            Some(_) => Counting::Custom,
        };
        let settings = Settings::new(&read::options(from_js(options)?, &FACADE_OPTIONS)?, counting)?;
        RESERVE.with_borrow_mut(|reserve| reserve.reserve_exact(RESERVE_BYTES));
        let mut saved = Tape(state_and_text).map(|node| node.text());
        let mut engine = Box::new(Engine::new(settings, count.map(tokenizer).transpose()?, saved.next().flatten())?);
        if let (Some(ledger), Some(text)) = (&mut engine.state.ledger, saved.next().flatten()) {
            (ledger.text, ledger.is_shared) = (text.into(), true);
        }
        engine.lists_removed = false;
        Ok(JsEngine(engine))
    }

    pub fn address(&mut self) -> *mut Engine {
        &raw mut *self.0
    }

    pub fn read(&mut self, from: usize, messages: &[u8]) -> Result<bool, Error> {
        self.0.read(from, Tape(messages))
    }

    #[wasm_bindgen(js_name = readPreamble)]
    pub fn read_preamble(&mut self, system_and_tools: &[u8]) -> Result<(), Error> {
        let mut tape = Tape(system_and_tools);
        self.0.read_preamble(&tape.next().unwrap_or(Node::Null), &tape.next().unwrap_or(Node::Null))
    }

    pub fn pin(&mut self, messages: Vec<usize>) {
        self.0.pinned = messages;
    }

    /// Most calls have no option but `now`, which then comes as a bare number, since that is far quicker to read.
    pub fn begin(&mut self, options: JsValue) -> Result<(), Error> {
        let options = match options.as_f64() {
            Some(now) => CallOptions { now: Some(now), ..CallOptions::default() },
            None => read::options(from_js(options)?, &FACADE_CALL_OPTIONS)?,
        };
        self.0.begin(Request::new(options)?);
        Ok(())
    }

    pub fn step(&mut self) -> Result<JsValue, Error> {
        Ok(to_js(&self.0.step()?))
    }

    pub fn due(&self) -> JsValue {
        to_js(&self.0.due())
    }

    #[wasm_bindgen(js_name = openStore)]
    pub fn open_store(&mut self, length: usize, rereads: bool) {
        self.0.open_store(length, rereads);
    }

    pub fn load(&mut self, from: usize, messages: &[u8], pinned: &[usize]) -> Result<bool, Error> {
        self.0.load(from, Tape(messages), pinned)
    }

    #[wasm_bindgen(js_name = stepInStore)]
    pub fn step_in_store(&mut self) -> Result<JsValue, Error> {
        Ok(to_js(&self.0.step_in_store()?))
    }

    #[wasm_bindgen(js_name = recallQuery)]
    pub fn recall_query(&self, name: &str, input: &[u8]) -> Option<String> {
        Engine::recall_query(name, &Tape::first(input))
    }

    #[wasm_bindgen(js_name = recallInStore)]
    pub fn recall_in_store(&mut self, query: &str, is_for_agent: bool) -> Result<JsValue, Error> {
        Ok(to_js(&self.0.recall_in_store(query, is_for_agent)?))
    }

    #[wasm_bindgen(js_name = closeStore)]
    pub fn close_store(&mut self) {
        self.0.close_store();
    }

    pub fn classified(&mut self, reply: JsValue) -> Result<(), Error> {
        self.0.classified(&read_reply(reply)?);
        Ok(())
    }

    pub fn summarized(&mut self, reply: JsValue) -> Result<JsValue, Error> {
        Ok(to_js(&self.0.summarized(&read_reply(reply)?)))
    }

    #[wasm_bindgen(js_name = latestSummary)]
    pub fn latest_summary(&self) -> Option<String> {
        self.0.latest_summary()
    }

    #[wasm_bindgen(js_name = addSummary)]
    pub fn add_summary(&mut self, json: &str) -> Result<(), Error> {
        self.0.add_summary(json)
    }

    #[wasm_bindgen(js_name = abandonSummary)]
    pub fn abandon_summary(&mut self) {
        self.0.abandon_summary();
    }

    pub fn observe(&mut self, usage: JsValue) -> Result<(), Error> {
        self.0.observe(&Node::from(&from_js(usage)?))
    }

    pub fn remember(&mut self, text: &str) -> Result<(), Error> {
        self.0.remember(text)
    }

    pub fn forget(&mut self, text: &str) -> bool {
        self.0.forget(text)
    }

    pub fn recall(&self, query: &str) -> Option<String> {
        self.0.recall(query)
    }

    #[wasm_bindgen(js_name = runTool)]
    pub fn run_tool(&mut self, name: &str, input: &[u8]) -> Option<String> {
        self.0.run_tool(name, &Tape::first(input))
    }

    pub fn sort(&self) -> JsValue {
        to_js(&self.0.sort())
    }

    pub fn metrics(&self) -> JsValue {
        to_js(&self.0.metrics())
    }

    pub fn tools(&self) -> JsValue {
        to_js(&self.0.tools())
    }

    /// Without the ledger's text.
    pub fn state(&mut self) -> String {
        let text = self.0.state.ledger.as_mut().map(|ledger| std::mem::take(&mut ledger.text));
        let json = self.0.save();
        if let (Some(ledger), Some(text)) = (&mut self.0.state.ledger, text) {
            ledger.text = text;
        }
        json
    }

    /// The ledger's text, unless it is the one that was last given or taken.
    #[wasm_bindgen(js_name = newLedgerText)]
    pub fn new_ledger_text(&mut self) -> Option<String> {
        let ledger = self.0.state.ledger.as_mut()?;
        (!std::mem::replace(&mut ledger.is_shared, true)).then(|| ledger.text.clone())
    }

    #[wasm_bindgen(js_name = timeoutMs)]
    pub fn timeout_ms(&self) -> f64 {
        self.0.settings.timeout_ms
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

#[wasm_bindgen(js_name = isOverflow)]
pub fn is_overflow(error: &str) -> bool {
    Overflow::read(error).is_certain()
}

#[cfg(test)]
mod tests {
    use super::*;
    use js_sys::Reflect;
    use wasm_bindgen_test::wasm_bindgen_test;

    /// The tape for an object whose values are strings or, where `None`, functions.
    fn tape(fields: &[(&str, Option<&str>)]) -> Vec<u8> {
        let text = |text: &str| [&[text.len() as u8], text.as_bytes()].concat();
        let mut bytes = vec![6, fields.len() as u8];
        for (key, value) in fields {
            bytes.extend(text(key));
            bytes.extend(value.map_or(vec![9], |value| [vec![4], text(value)].concat()));
        }
        bytes
    }

    fn engine(count: Option<Function>) -> Result<JsEngine, Error> {
        JsEngine::new(to_js(&serde_json::json!({ "format": "openai-chat", "model": "gpt-4o" })), count, false, &[])
    }

    #[wasm_bindgen_test]
    fn a_javascript_tokenizer_does_the_counting() {
        let mut engine = engine(Some(Function::new_with_args("text", "return text.length * 100"))).unwrap();
        assert!(engine.read(0, &tape(&[("role", Some("user")), ("content", Some("hello"))])).unwrap());
        assert_eq!(Reflect::get(&engine.step().unwrap(), &"tokens".into()).unwrap(), 504);
    }

    #[wasm_bindgen_test]
    fn a_tokenizer_that_throws_is_refused() {
        let error = engine(Some(Function::new_no_args("throw new Error('no')"))).err().unwrap();
        assert_eq!(error.code, Code::InvalidOptions);
    }

    #[wasm_bindgen_test]
    fn an_error_crosses_with_its_code_and_the_engine_lives_on() {
        let mut engine = engine(None).unwrap();
        let error = JsValue::from(engine.read(0, &tape(&[("role", Some("robot"))])).unwrap_err());
        assert_eq!(Reflect::get(&error, &"code".into()).unwrap(), "invalid_history");
        assert!(engine.read(0, &tape(&[("role", Some("user")), ("content", Some("hello"))])).unwrap());
    }
}
