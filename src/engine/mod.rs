//! One conversation's compactor. A call is `begin`, then `step` until it is done; between steps the caller
//! answers what was asked, and may bring the history up to date.

mod answers;
mod call;
mod commit;
mod removals;
mod repeats;
mod report;
#[cfg(feature = "replay")]
mod simulation;
mod store;
mod sync;
mod tools;
mod warnings;

pub use crate::select::summary::Reply;
pub use crate::state::Cause;
pub use report::{Ask, Done, Due, Recalled, RecordReport, Removal, Removed, Shown, Step};
pub use store::Progress;

use crate::base::error::{Code, Result};
use crate::base::hash::Hash;
use crate::base::json::Node;
use crate::formats::Preamble;
use crate::history::{Counter, Tokenizer, Transcript};
use crate::policy;
use crate::policy::classify::Verdict;
use crate::reading::Inputs;
use crate::reading::lifetimes::{self, Sorted};
use crate::reading::pins::{self, Opening};
use crate::request::markers::Marking;
use crate::request::{Record, View};
use crate::select::summary::Job;
use crate::settings::{Counting, Request, Settings};
use crate::state::tally::Metrics;
use crate::state::{Checkpoint, Learnt, State};

/// What adds to the task, or may not be the task, is pinned while it takes at most this share of the ceiling.
const ADDITIONS_SHARE: f64 = 0.25;

pub struct Engine {
    pub settings: Settings,
    pub transcript: Transcript,
    pub state: State,
    counter: Counter,
    pub preamble: Preamble,
    /// The indexes of the messages that the caller pins.
    pub pinned: Vec<usize>,
    /// Unset by a caller that takes `Shown::runs`.
    pub lists_removed: bool,
    /// Set during a call on a history in a store.
    loading: Option<store::Loading>,
    /// The record as last written out, under a key of all that it depends on.
    record: Option<(Hash, Record)>,
    /// The key of what the caller was last shown of the record and the removals.
    shown: Option<Hash>,
    call: Call,
    job: Option<Job>,
    /// A summary from another compactor, until there is a history to check it against.
    prepared: Option<crate::state::Summary>,
    /// For the next report.
    warnings: Vec<String>,
}

/// What has happened so far in the present call.
#[derive(Clone, Default)]
struct Call {
    request: Request,
    /// Set once `classify` has answered; the inner value is its verdict, if it was clear.
    verdict: Option<Option<Verdict>>,
    /// The tokens of the prompt that a callback is answering.
    asked_tokens: u32,
    /// The compaction that a summary is awaited for.
    due: Option<Due>,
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
        if state.learnt.model != model {
            (state.learnt, state.counts) = (Learnt::nothing_of(model), Default::default());
        }
        let (transcript, preamble, pinned, record, shown, call, job, prepared, warnings) = Default::default();
        Ok(Engine {
            settings,
            transcript,
            state,
            counter,
            preamble,
            pinned,
            lists_removed: true,
            loading: None,
            record,
            shown,
            call,
            job,
            prepared,
            warnings,
        })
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

    /// Set once a step has asked for a summary, or said to wait for one.
    pub fn due(&self) -> Option<Due> {
        self.call.due
    }

    pub fn inputs(&self) -> Inputs<'_> {
        let Engine { settings, transcript, preamble, counter, .. } = self;
        let (gap, additions) = (self.state.seen.gap, crate::select::part_of(settings.ceiling, ADDITIONS_SHARE));
        let opening = Opening::of(transcript, gap).unless_doubtful(transcript, counter, additions);
        let pinned = pins::pinned(transcript, opening, &self.pinned, counter, additions);
        Inputs { settings, transcript, preamble, counter, gap, opening, pinned }
    }

    fn checkpoint(&self) -> Option<(&Checkpoint, &Record)> {
        self.state.decisions.checkpoint().zip(self.record.as_ref().map(|(_, record)| record))
    }

    /// The decisions as they stand.
    fn view(&self) -> View<'_> {
        let State { decisions, facts, seen, .. } = &self.state;
        View {
            checkpoint: self.checkpoint(),
            clips: &decisions.clips,
            bare_until: decisions.bare_until,
            facts: &facts.list,
            sent_entries: seen.anchor.len,
        }
    }

    fn marking(&self) -> Marking<'_> {
        Marking {
            settings: &self.settings,
            in_preamble: &self.preamble.markers,
            remembered: self.state.sent.as_ref().map_or(&[], |sent| &sent.marked),
            all_are_ours: self.state.last_request().is_none()
                && self.transcript.ours.first().is_some_and(|&entry| entry < 32),
        }
    }

    /// The record's text, then those of the notes that follow it.
    pub fn record_texts(&self) -> Vec<String> {
        self.checkpoint().map(|(_, record)| record.strings()).unwrap_or_default()
    }

    pub fn sort(&self) -> Vec<Sorted> {
        lifetimes::sort(&self.inputs(), policy::keep_turns(&self.settings))
    }

    pub fn remember(&mut self, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Err(Code::InvalidOptions.because("`remember` needs the text of a fact."));
        }
        self.state.facts.add(text, None);
        Ok(())
    }

    /// Whether there was such a fact.
    pub fn forget(&mut self, text: &str) -> bool {
        let was_known = self.state.facts.forget(text);
        if was_known {
            // A summary that was written from the request's own messages may have copied it.
            for summary in self.state.decisions.summaries.iter_mut().filter(|summary| summary.text.contains(text)) {
                summary.text = summary.text.replace(text, "[forgotten]");
            }
            self.record = None;
        }
        was_known
    }

    pub fn save(&self) -> String {
        self.state.save()
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let record: usize =
            self.record.iter().flat_map(|(_, record)| &record.texts).map(|written| written.text.len()).sum();
        // A record's passage takes about as much as its text.
        self.transcript.bytes + 2 * record + self.state.ledger.as_ref().map_or(0, |ledger| ledger.text.len())
    }

    pub fn metrics(&self) -> Metrics<'_> {
        self.state.tally.metrics(self.state.costs(&self.settings).is_priced)
    }
}
