//! One conversation's compactor. A call is `begin`, then `step` until it is done; between steps the caller
//! answers what was asked, and may bring the history up to date.

mod answers;
mod commit;
mod report;
mod turn;

pub use report::{Ask, Done, Removal, Removed, Shown, Step};

use crate::compact::summary::Job;
use crate::count::{Counter, Tokenizer};
use crate::decide::classify::Verdict;
use crate::decide::cost::CostModel;
use crate::error::{Code, Result};
use crate::hash::Hash;
use crate::json::Node;
use crate::metrics::Metrics;
use crate::options::{Counting, Request, Settings};
use crate::read::{Preamble, Transcript};
use crate::record::Record;
use crate::scene::Scene;
use crate::sort::lifetimes::{self, Sorted};
use crate::sort::pins::{self, Opening};
use crate::state::State;
use crate::{recall, tools};
use serde_json::Value;

pub struct Engine {
    pub settings: Settings,
    pub transcript: Transcript,
    pub state: State,
    counter: Counter,
    preamble: Preamble,
    /// The indexes of the messages that the caller pins.
    pub pinned: Vec<usize>,
    /// The record as last written out, under a key of all that it depends on.
    record: Option<(Hash, Record)>,
    /// The key of what the caller was last shown of the record and the removals.
    shown: Option<Hash>,
    call: Call,
    job: Option<Job>,
    /// For the next report.
    warnings: Vec<String>,
}

/// What has happened so far in the present call.
#[derive(Default)]
struct Call {
    request: Request,
    /// Set once `classify` has answered; the inner value is its verdict, if it was clear.
    verdict: Option<Option<Verdict>>,
    /// The tokens of the prompt that a callback is answering.
    asked_tokens: u32,
    summaries_asked: u32,
    summary_failed: bool,
    /// The last request was made from this very history, as when a reply is regenerated.
    is_same_history: Option<bool>,
}

impl Engine {
    pub fn new(settings: Settings, tokenizer: Option<Tokenizer>, saved: Option<&Node>) -> Result<Engine> {
        let format = settings.format.name();
        let mut state = saved.map_or_else(|| Ok(State::new(format)), |saved| State::open(saved, format))?;
        // The count of a sample tells one caller's tokenizer from another.
        let counter = Counter::new(tokenizer);
        let sample = if settings.counting == Counting::Custom {
            counter.text("Count_this: 1234567 ünusual 文字 \t{tokenization}; aGVsbG8gd29ybGQ=")
        } else {
            0
        };
        let model = Hash::of(&settings.model.name).and(settings.counting as usize).and(sample as usize);
        if state.model != model {
            (state.model, state.calibration, state.counts) = (model, Default::default(), Default::default());
            (state.max_raw, state.max_bytes, state.missed_permille) = (None, None, 0);
        }
        let (transcript, preamble, pinned, record, shown, call, job, warnings) = Default::default();
        Ok(Engine { settings, transcript, state, counter, preamble, pinned, record, shown, call, job, warnings })
    }

    /// Replaces the history from message `from` on. False if a message must be sent again without samples.
    pub fn read<'a>(&mut self, from: usize, messages: impl IntoIterator<Item = Node<'a>>) -> Result<bool> {
        self.transcript.truncate(from);
        for message in messages {
            if !self.transcript.push(&message, &self.settings)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn read_preamble(&mut self, system: &Node, tools: &Node) -> Result<()> {
        self.preamble = Preamble::read(system, tools, &self.settings.model, &self.counter)?;
        Ok(())
    }

    pub fn begin(&mut self, request: Request) {
        self.call = Call { request, ..Call::default() };
    }

    pub fn scene(&self) -> Scene<'_> {
        let Engine { settings, transcript, preamble, counter, state, .. } = self;
        // What opens a history that has lost its start is not the task.
        let opening = if state.lost > 0 { Opening::default() } else { Opening::of(transcript) };
        Scene { settings, transcript, preamble, counter, state, opening, held: pins::held(transcript, &self.pinned) }
    }

    pub fn sort(&self) -> Vec<Sorted> {
        lifetimes::sort(&self.transcript, &self.settings, &self.counter, &self.pinned)
    }

    pub fn remember(&mut self, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Err(Code::InvalidOptions.because("`remember` needs the text of a fact."));
        }
        self.state.remember(text);
        Ok(())
    }

    pub fn recall(&self, query: &str) -> Option<String> {
        recall::recall(&self.transcript, &self.state, query).map(|(_, text)| text)
    }

    pub fn metrics(&self) -> Metrics<'_> {
        self.state.tally.metrics(CostModel::learnt(&self.settings, &self.state).is_priced)
    }

    pub fn tools(&self) -> Vec<Value> {
        tools::TOOLS.iter().map(|tool| self.settings.format.tool(tool)).collect()
    }

    /// The result of one of the agent's tools. Its mistakes are answered in words, so that it can try again.
    pub fn run_tool(&mut self, name: &str, input: &Node) -> Option<String> {
        let [argument, _] = tools::TOOLS.iter().find(|tool| tool.name == name)?.argument;
        let parsed: Option<Value> = input.text().and_then(|json| serde_json::from_str(json).ok());
        let text = parsed.as_ref().map_or(input.str(argument), |parsed| parsed[argument].as_str().unwrap_or(""));
        let facts = || {
            self.state
                .facts
                .iter()
                .map(|fact| &*fact.text)
                .chain([text])
                .map(|fact| self.counter.text(fact))
                .sum::<u32>()
        };
        Some(match name {
            tools::COMPACT => {
                self.state.requested_by_agent = true;
                "Earlier turns will be condensed before your next step, if there is enough to gain. Carry on.".into()
            }
            _ if text.trim().is_empty() => format!("Give `{argument}` as a string."),
            tools::RECALL => recall::recall_page(&self.transcript, &self.state, text),
            // Facts are never removed, so too many would end the conversation.
            _ if facts() > self.settings.ceiling / 5 => "Not remembered: there is no room for a fact that long.".into(),
            _ => {
                self.state.remember(text);
                "Remembered.".into()
            }
        })
    }
}
