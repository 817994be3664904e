use super::assemble::assemble;
use super::report::removed_and_record;
use super::step::Paused;
use super::{
    CallOptions, Code, Compacted, Options, Preparation, Prepared, Recalled, Record, Removed, Reply, Report, Result,
    Step,
};
use crate::base::hash::Hash;
use crate::base::json::Node;
use crate::engine::{Done, Engine};
use crate::history::Tokenizer;
use crate::settings::{Counting, Request, Settings};
use serde_json::{Value, json};

/// Derives each request of one conversation from its history.
pub struct Compactor {
    pub(super) engine: Engine,
    /// The ticket of the background summary that is out, if one is.
    pub(super) preparing: Option<Hash>,
    /// The last call has not finished, so an ask of its may have been dropped.
    is_asking: bool,
    removed: Vec<Removed>,
    record: Record,
}

impl Compactor {
    /// For a new conversation.
    pub fn new(options: &Options) -> Result<Compactor> {
        Compactor::open(options, None, None)
    }

    /// Carries on from an earlier compactor's [`state`](Self::state).
    pub fn restore(options: &Options, state: &str) -> Result<Compactor> {
        Compactor::open(options, Some(state), None)
    }

    /// Counts with the model's own tokenizer, in place of the estimator.
    pub fn with_tokenizer(
        options: &Options,
        state: Option<&str>,
        count: impl Fn(&str) -> u32 + 'static,
    ) -> Result<Compactor> {
        Compactor::open(options, state, Some(Box::new(move |text| Some(count(text)))))
    }

    fn open(options: &Options, state: Option<&str>, tokenizer: Option<Tokenizer>) -> Result<Compactor> {
        let counting = if tokenizer.is_some() { Counting::Custom } else { Counting::Estimated };
        let engine = Engine::new(Settings::new(options, counting)?, tokenizer, state)?;
        Ok(Compactor { engine, preparing: None, is_asking: false, removed: Vec::new(), record: Record::default() })
    }

    /// Sets the system prompt and the tools that are sent beside the messages, so that they are counted. Either may be null.
    pub fn set_preamble(&mut self, system: &Value, tools: &Value) -> Result<()> {
        self.engine.read_preamble(&system.into(), &tools.into())
    }

    /// Starts on the next request. `history` is the whole conversation, and is never changed.
    pub fn compact<'a>(&'a mut self, history: &'a [Value], options: CallOptions) -> Result<Step<'a>> {
        self.compact_pinning(history, &[], options)
    }

    /// The same, where the messages at these indexes are never removed or reworded.
    pub fn compact_pinning<'a>(
        &'a mut self,
        history: &'a [Value],
        pinned: &[usize],
        options: CallOptions,
    ) -> Result<Step<'a>> {
        let request = Request::new(options)?;
        self.read(history)?;
        self.pin(pinned, history.len())?;
        if self.preparing.is_none() && self.is_asking {
            self.engine.abandon_summary();
        }
        self.engine.begin(request);
        self.is_asking = true;
        Paused { compactor: self, history }.resume()
    }

    fn read(&mut self, history: &[Value]) -> Result<()> {
        // It is false only for media that JavaScript has sampled.
        self.engine.read(0, history.iter().map(Node::from)).map(drop)
    }

    fn pin(&mut self, pinned: &[usize], messages: usize) -> Result<()> {
        if let Some(index) = pinned.iter().find(|&&index| index >= messages) {
            return Err(
                Code::InvalidOptions.because(format!("Message {index} is pinned, but the history has {messages}."))
            );
        }
        self.engine.pinned = pinned.to_vec();
        self.engine.pinned.sort_unstable();
        self.engine.pinned.dedup();
        Ok(())
    }

    pub(super) fn finish(&mut self, done: Done, history: &[Value]) -> Result<Compacted> {
        self.is_asking = false;
        if let Some(shown) = done.shown {
            (self.removed, self.record) = removed_and_record(shown);
        }
        let texts: Vec<&str> =
            [&self.record.text].into_iter().chain(&self.record.reminders).map(String::as_str).collect();
        let messages = assemble(&done.messages, history, &texts)?;
        let prepare = done.prepare.map(Preparation::new);
        self.preparing = prepare.as_ref().map(Preparation::ticket).or(self.preparing);
        let recalled =
            done.recalled.iter().map(|back| Recalled { reference: back.r#ref.to_string(), index: back.index });
        let report = Report {
            compacted: done.compacted,
            cause: done.cause,
            reason: done.reason,
            tokens: done.tokens,
            tokens_before: done.tokens_before,
            max_tokens: done.max_tokens,
            threshold: done.threshold,
            removed: self.removed.clone(),
            recalled: recalled.collect(),
            record: self.record.clone(),
            markers: done.markers,
            warnings: done.warnings,
        };
        Ok(Compacted { messages, report, prepare })
    }

    /// Takes the reply to a background summary. It is an error if that was given up, or is another compactor's.
    pub fn prepared(&mut self, job: Preparation, reply: Reply) -> Result<Prepared> {
        if self.preparing != Some(job.ticket()) {
            return Err(Code::InvalidOptions.because("This compactor is not waiting for that summary."));
        }
        let before = self.engine.latest_summary();
        let next = self.engine.summarized(&reply.for_engine(job.saw_messages)).map(Preparation::new);
        self.preparing = next.as_ref().map(Preparation::ticket);
        Ok(match (next, self.engine.latest_summary()) {
            (Some(next), _) => Prepared::More(next),
            (None, Some(summary)) if before.as_ref() != Some(&summary) => Prepared::Summary(summary),
            _ => Prepared::Refused,
        })
    }

    /// Takes in a [`Prepared::Summary`] from an earlier compactor. One that is stale or of another branch does no harm.
    pub fn add_summary(&mut self, json: &str) -> Result<()> {
        self.engine.add_summary(json)
    }

    /// Records the provider's own usage object against the last request, which corrects later counts and prices.
    pub fn observe(&mut self, usage: &Value) -> Result<()> {
        self.engine.observe(&usage.into())
    }

    /// Adds a fact that no compaction touches.
    pub fn remember(&mut self, fact: &str) -> Result<()> {
        self.engine.remember(fact)
    }

    /// Removes the fact with this text, and says whether there was one.
    pub fn forget(&mut self, fact: &str) -> bool {
        self.engine.forget(fact)
    }

    /// The original text of something that was removed, by its reference or by a search.
    pub fn recall(&mut self, history: &[Value], reference_or_text: &str) -> Result<Option<String>> {
        self.read(history)?;
        Ok(self.engine.recall(reference_or_text))
    }

    /// The definitions of `compact_context`, `recall_context` and `remember_fact`, to offer to the agent.
    pub fn tools(&self) -> Vec<Value> {
        self.engine.tools()
    }

    /// The result of one of those tools, or `None` for any other name. `input` is an object or its JSON text.
    pub fn run_tool(&mut self, name: &str, input: &Value, history: &[Value]) -> Result<Option<String>> {
        self.read(history)?;
        Ok(self.engine.run_tool(name, &input.into()))
    }

    /// For each message, `{ index, category, reason, tokens }`, where the category is the lifetime that it is given.
    pub fn sort(&mut self, history: &[Value], pinned: &[usize]) -> Result<Value> {
        self.read(history)?;
        self.pin(pinned, history.len())?;
        Ok(json!(self.engine.sort()))
    }

    /// Sizes, cache hits, cost and repeated work so far, as JSON for a log. `docs/api.md` lists the fields.
    pub fn metrics(&self) -> Value {
        json!(self.engine.metrics())
    }

    /// Versioned JSON to store beside the history. JavaScript's `compactor.state` is the same.
    pub fn state(&self) -> String {
        self.engine.save()
    }
}
