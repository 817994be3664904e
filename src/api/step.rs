//! What a call may ask for on its way, and how it is answered.

use super::assemble::assemble;
use super::{Compacted, Compactor, Result};
use crate::base::hash::Hash;
use crate::base::json::Node;
use crate::engine::{self, Ask};
use serde_json::{Value, json};

/// Where a call stands. Answering an ask gives the next step, and dropping one cancels the call.
#[must_use]
pub enum Step<'a> {
    /// The request is ready.
    Done(Box<Compacted>),
    /// A summary is needed first. Only with [`Options::summarize`](super::Options::summarize).
    Summarize(Summarize<'a>),
    /// A compaction is due, if the agent is at a good point. Only with [`Options::classify`](super::Options::classify).
    Classify(Classify<'a>),
    /// The request needs the summary of a [`Preparation`] that has not been answered yet.
    Wait(Wait<'a>),
}

/// What a model said to an ask. One that is of no use gives a warning in the report, never an error.
#[derive(Clone, Debug)]
pub enum Reply {
    /// The model answered.
    Text {
        /// Its answer.
        text: String,
        /// The provider's word for why it stopped, by which a summary that was cut off is known.
        finish_reason: Option<String>,
        /// The provider's usage object, or null. With it the cost in the metrics is exact.
        usage: Value,
    },
    /// The call failed or took too long, for this reason.
    Failed(String),
}

impl Reply {
    /// An answer of which only the text is known.
    pub fn text(text: impl Into<String>) -> Reply {
        Reply::Text { text: text.into(), finish_reason: None, usage: Value::Null }
    }

    pub(super) fn for_engine(self, saw_messages: bool) -> engine::Reply {
        let json = match self {
            Reply::Text { text, finish_reason, usage } => {
                json!({ "text": text, "finishReason": finish_reason, "usage": usage, "sawMessages": saw_messages })
            }
            Reply::Failed(reason) => json!({ "failure": format!("failed ({reason})") }),
        };
        engine::Reply::read(&Node::from(&json))
    }
}

/// A call that has stopped to ask.
pub(super) struct Paused<'a> {
    pub compactor: &'a mut Compactor,
    pub history: &'a [Value],
}

impl<'a> Paused<'a> {
    pub fn resume(self) -> Result<Step<'a>> {
        Ok(match self.compactor.engine.step()? {
            engine::Step::Done(done) => Step::Done(Box::new(self.compactor.finish(*done, self.history)?)),
            engine::Step::Summarize(ask) => {
                // The engine has one job at a time, so any in the background is over.
                self.compactor.preparing = None;
                Step::Summarize(Summarize { call: self, job: Preparation::new(ask) })
            }
            engine::Step::Classify { prompt } => Step::Classify(Classify { call: self, prompt }),
            engine::Step::Wait => Step::Wait(Wait(self)),
        })
    }
}

/// Asks for a summary. Send either [`prompt`](Self::prompt) or [`messages`](Self::messages) to a model.
pub struct Summarize<'a> {
    call: Paused<'a>,
    job: Preparation,
}

impl<'a> Summarize<'a> {
    /// Instructions and the text to summarise, for any model.
    pub fn prompt(&self) -> &str {
        self.job.prompt()
    }

    /// Room for the reply.
    pub fn max_tokens(&self) -> u32 {
        self.job.max_tokens()
    }

    /// The same job as a request that extends the cached prefix, for the agent's own model, system prompt and tools.
    /// It holds the newest turns too, so the summary will lapse if any of those is edited.
    pub fn messages(&mut self) -> Result<Vec<Value>> {
        self.job.messages(self.call.history)
    }

    /// Goes on with the call. A span that is too long for one summary is asked for in parts.
    pub fn answer(self, reply: Reply) -> Result<Step<'a>> {
        let Summarize { call, job } = self;
        match call.compactor.engine.summarized(&reply.for_engine(job.saw_messages)) {
            Some(next) => Ok(Step::Summarize(Summarize { call, job: Preparation::new(next) })),
            None => call.resume(),
        }
    }
}

/// Asks whether the agent is between sub-tasks, in the middle of one, or stuck.
pub struct Classify<'a> {
    call: Paused<'a>,
    prompt: String,
}

impl<'a> Classify<'a> {
    /// The question, for any model.
    pub fn prompt(&self) -> &str {
        &self.prompt
    }

    /// Goes on with the call.
    pub fn answer(self, reply: Reply) -> Result<Step<'a>> {
        self.call.compactor.engine.classified(&reply.for_engine(false));
        self.call.resume()
    }
}

/// Drop this, answer the [`Preparation`] and call `compact` again; or give that summary up.
pub struct Wait<'a>(Paused<'a>);

impl<'a> Wait<'a> {
    /// Goes on without the background summary, which may mean asking for one now.
    pub fn give_up(self) -> Result<Step<'a>> {
        self.0.compactor.preparing = None;
        self.0.compactor.engine.abandon_summary();
        self.0.resume()
    }
}

/// A summary to write in the background. It borrows nothing, so the compactor can go on meanwhile.
/// Hand it back to [`Compactor::prepared`] with its reply.
pub struct Preparation {
    ask: Ask,
    pub(super) saw_messages: bool,
}

impl Preparation {
    pub(super) fn new(ask: Ask) -> Preparation {
        Preparation { ask, saw_messages: false }
    }

    /// Tells it from other jobs.
    pub(super) fn ticket(&self) -> Hash {
        Hash::of(&self.ask.prompt)
    }

    /// As [`Summarize::prompt`].
    pub fn prompt(&self) -> &str {
        &self.ask.prompt
    }

    /// Room for the reply.
    pub fn max_tokens(&self) -> u32 {
        self.ask.max_tokens
    }

    /// As [`Summarize::messages`], given the history of the call that asked.
    pub fn messages(&mut self, history: &[Value]) -> Result<Vec<Value>> {
        self.saw_messages = true;
        let texts: Vec<&str> = self.ask.record.iter().chain([&self.ask.prompt]).map(String::as_str).collect();
        assemble(&self.ask.messages, history, &texts)
    }
}

impl std::fmt::Debug for Preparation {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Preparation").field("max_tokens", &self.max_tokens()).finish_non_exhaustive()
    }
}

/// What came of answering a [`Preparation`].
#[derive(Debug)]
#[must_use]
pub enum Prepared {
    /// The span takes several calls, and this is the next.
    More(Preparation),
    /// The compactor has the summary. This JSON gives it to another, through [`Compactor::add_summary`].
    Summary(String),
    /// The reply was of no use. The next report says why.
    Refused,
}
