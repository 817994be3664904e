//! One conversation's compactor. A call is `begin`, then `step` until it is done; between steps the caller
//! answers what was asked, and may bring the history up to date.

mod answers;
mod commit;
mod report;
#[cfg(feature = "replay")]
mod simulation;
mod turn;

pub use crate::compact::summary::Reply;
pub use crate::decide::Cause;
pub use report::{Ask, Done, Removal, Removed, Shown, Step};

use crate::base::cost::CostModel;
use crate::base::error::{Code, Result};
use crate::base::hash::Hash;
use crate::base::json::Node;
use crate::compact::summary::Job;
use crate::decide::classify::Verdict;
use crate::formats::Preamble;
use crate::formats::tools;
use crate::history::Transcript;
use crate::history::{Counter, Tokenizer};
use crate::metrics::Metrics;
use crate::recall;
use crate::record::Record;
use crate::scene::Scene;
use crate::settings::{Counting, Request, Settings};
use crate::sort::lifetimes;
use crate::sort::lifetimes::Sorted;
use crate::sort::pins;
use crate::sort::pins::Opening;
use crate::state::State;
use serde_json::Value;

pub struct Engine {
    pub settings: Settings,
    pub transcript: Transcript,
    pub state: State,
    counter: Counter,
    pub preamble: Preamble,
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
    pub fn new(settings: Settings, tokenizer: Option<Tokenizer>, saved: Option<&str>) -> Result<Engine> {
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
            let Settings { format, model, .. } = &self.settings;
            let Some(entries) = crate::formats::read_message(*format, model, self.transcript.messages(), &message)?
            else {
                return Ok(false);
            };
            self.transcript.push(entries)?;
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

    /// The record's text, then those of the notes that follow it.
    pub fn record_texts(&self) -> Vec<String> {
        self.checkpoint().map(|(_, record)| record.texts()).unwrap_or_default()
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

    /// Whether there was such a fact.
    pub fn forget(&mut self, text: &str) -> bool {
        let before = self.state.facts.len();
        self.state.facts.retain(|fact| fact.text != text);
        self.state.facts.len() < before
    }

    /// The newest summary, as JSON that `add_summary` takes.
    pub fn latest_summary(&self) -> Option<String> {
        serde_json::to_string(self.state.summaries.last()?).ok()
    }

    /// Takes in a summary that another compactor prepared. It is used only if it is of this history.
    pub fn add_summary(&mut self, json: &str) -> Result<()> {
        let summary: crate::state::Summary = serde_json::from_str(json)
            .map_err(|error| Code::InvalidState.because(format!("The prepared summary is damaged: {error}.")))?;
        if self.state.summaries.iter().all(|known| known.upto < summary.upto) && summary.upto <= summary.anchor.0 {
            self.state.add_summary(summary.upto, summary.anchor, summary.text);
            self.state.preparing_until = 0;
        }
        Ok(())
    }

    pub fn save(&self) -> String {
        self.state.save()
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
