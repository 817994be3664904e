//! Everything that a compactor remembers: decisions, each tied to the history that it was made on.
//!
//! It holds references and a few capped texts, and only whole numbers, which survive any JSON store.
//! Released states must open in every later release; `tests/fixtures` holds one of each version.

mod align;
mod calibration;
mod counts;
mod seen;
mod span;

pub use counts::Counts;
pub use seen::Seen;
pub use span::Span;

use crate::base::error::{Code, Result};
use crate::base::hash::Hash;
use crate::base::json::Node;
use crate::history::Transcript;
use crate::metrics::Tally;
pub use calibration::{Calibration, Gauge};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// For checkpoints and summaries. The rest of the state, facts aside, stays under 16 KiB by its own caps.
const DECISION_BYTES: usize = 48 * 1024;
/// That leaves room for the summary that it shows and for the next one.
const CHECKPOINT_BYTES: usize = 26 * 1024;
const MOST_KEPT: usize = 3;

pub fn stored_bytes(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| json.len())
}

/// The first so many entries of a history, by fingerprint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Anchor(pub usize, pub Hash);

impl Anchor {
    pub fn at(transcript: &Transcript, len: usize) -> Anchor {
        let len = len.min(transcript.len());
        Anchor(len, transcript.chain(len).unwrap_or_default())
    }

    pub fn holds(&self, transcript: &Transcript) -> bool {
        transcript.chain(self.0) == Some(self.1)
    }
}

/// One compaction: a record stands in for the entries before `upto`, apart from those that are kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub upto: usize,
    pub anchor: Anchor,
    /// How many entries the history had when it was made.
    pub made_at: usize,
    pub kept: Vec<usize>,
    /// Whether the results beside those that are pinned are cut short.
    pub shortens_kept: bool,
    /// Facts with a lower id are in the record.
    pub facts_below: u32,
    /// The id of the summary, and how many of its bytes there was room for.
    pub summary: Option<(u32, usize)>,
    /// The start of the task, for when the history loses it.
    pub task: String,
    /// The user's message that the turns after the record were still answering.
    pub request: Option<usize>,
    #[serde(with = "span")]
    pub words: Vec<Span>,
    #[serde(with = "span")]
    pub notes: Vec<Span>,
    pub ledger: Ledger,
    pub working_set: Excerpts,
    pub reminders: Vec<Reminder>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Excerpts {
    #[serde(with = "span")]
    pub spans: Vec<Span>,
    /// The entries whose excerpts show a file that was changed afterwards.
    pub outdated: Vec<usize>,
    #[serde(with = "span")]
    pub names: Vec<Span>,
}

/// Condensed text that a later turn came back to, sent again after that turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reminder {
    /// The history that it was chosen for, and the entry that its note stands before.
    pub anchor: Anchor,
    pub before: usize,
    pub excerpts: Excerpts,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub changed: Vec<String>,
    pub examined: Vec<String>,
    pub commands: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub id: u32,
    /// It covers the entries before this one.
    pub upto: usize,
    pub anchor: Anchor,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fact {
    pub id: u32,
    pub text: String,
    /// Unset until there is a history to tie it to.
    pub anchor: Option<Anchor>,
    /// The entry that its note stands before, until a record takes it in.
    pub before: Option<usize>,
}

/// Shortens what is too large in the entries from `from` up to the anchor.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Clip {
    pub from: usize,
    pub anchor: Anchor,
    /// The most tokens of text that one part keeps.
    pub cap: u32,
    /// The parts before this entry and part lose their media.
    pub media_before: (usize, usize),
}

/// The last request, as far as the next decision depends on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sent {
    pub at: u64,
    /// Of the model, the system prompt and the tools.
    pub head: Hash,
    /// Its messages after the system prompt.
    pub body: Anchor,
    /// Short fingerprints of the prefixes that end at its last few messages, and of the one that ends its opening.
    pub trail: Vec<u32>,
    pub opening: (usize, u32),
    pub raw: u32,
    /// The size of the request before it, whose usage may yet arrive late.
    pub raw_before: u32,
    /// The tokens that we expected the cache to serve.
    pub cacheable: u32,
    pub extended_cache: bool,
    pub observed: bool,
    /// Another request for the same history was answered too, so the next reply may belong to either.
    pub has_rival: bool,
    /// Short fingerprints of the messages that lately got a cache marker from us.
    pub marked: Vec<u32>,
}

/// Puts off a callback that failed or said to hold.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Backoff {
    pub until_turn: u32,
    pub streak: u32,
}

impl Backoff {
    pub fn extend(&mut self, turn: u32, longest: u32) {
        self.streak = self.streak.saturating_add(1);
        self.until_turn = turn.saturating_add((1 << self.streak.min(8)).min(longest));
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    version: u32,
    format: String,
    /// What the counts and the limits below were learnt on.
    pub model: Hash,
    pub seen: Seen,
    /// The history as it was before results were carried forward in its place.
    origin: Option<Anchor>,
    /// Where the last few rewinds went back to.
    forks: Vec<seen::Fork>,
    /// How many entries the history has lost from its start.
    pub lost: usize,
    next_id: u32,
    /// Oldest first. The earlier ones serve after a rewind.
    pub checkpoints: Vec<Checkpoint>,
    pub summaries: Vec<Summary>,
    pub facts: Vec<Fact>,
    pub clips: Vec<Clip>,
    /// Reasoning before this entry has been stripped, and may never come back.
    pub bare_until: usize,
    pub sent: Option<Sent>,
    pub calibration: Calibration,
    pub counts: Counts,
    /// Learnt from overflow errors.
    pub max_raw: Option<u32>,
    pub max_bytes: Option<usize>,
    /// Of the tokens that the cache should have served, how many in a thousand it did not.
    pub missed_permille: u32,
    /// What carrying removable text has cost since the last compaction, in billionths of a dollar.
    pub rent: u64,
    /// Of the latest requests, how many in a thousand came after the cache had expired.
    pub expired_permille: u32,
    pub requested_by_agent: bool,
    pub summary_backoff: Backoff,
    pub classify_backoff: Backoff,
    /// A summary is being prepared in the background, until this time at the latest.
    pub preparing_until: u64,
    pub tally: Tally,
}

impl State {
    pub fn new(format: &str) -> State {
        State { version: VERSION, format: format.into(), ..State::default() }
    }

    pub fn open(saved: &str, format: &str) -> Result<State> {
        let saved: serde_json::Value = serde_json::from_str(saved).unwrap_or_default();
        let saved = &Node::from(&saved);
        let version = saved.get("version");
        let problem = match State::deserialize(saved) {
            _ if !matches!(saved, Node::Map(_)) => {
                "must be the object that `compactor.state` gave, parsed if it was stored as text".into()
            }
            _ if version.number().is_some_and(|version| version != f64::from(VERSION)) => {
                format!("has `version` {}, and this release reads up to {VERSION}", version.describe())
            }
            Err(mismatch) => format!("is damaged: {mismatch}"),
            Ok(state) if state.format != format => format!("is for the format \"{}\", not \"{format}\"", state.format),
            Ok(state) if state.is_plausible() => return Ok(state),
            Ok(_) => "is damaged: it holds positions or counts that cannot be".into(),
        };
        Err(Code::InvalidState.because(format!("`state` {problem}.")))
    }

    /// Later code indexes by these and adds to them, on the word of the anchors.
    fn is_plausible(&self) -> bool {
        const MOST: usize = 1 << 30;
        let within = |checkpoint: &Checkpoint| {
            let spans = checkpoint.all_excerpts().flat_map(|excerpts| [&excerpts.spans, &excerpts.names]);
            let spans = spans.chain([&checkpoint.words, &checkpoint.notes]).flatten();
            let mut entries = spans.map(|span| span.id.entry).chain(checkpoint.kept.iter().copied());
            checkpoint.upto <= checkpoint.anchor.0 && entries.all(|entry| entry < checkpoint.upto)
        };
        self.checkpoints.iter().all(within)
            && self.summaries.iter().all(|summary| summary.upto <= summary.anchor.0)
            && self.clips.iter().all(|clip| clip.from < clip.anchor.0)
            && self.seen.is_plausible()
            && self.counts.is_plausible()
            && self.missed_permille.max(self.expired_permille) <= 1000
            && [self.lost, self.next_id as usize, self.tally.requests as usize, self.seen.anchor.0]
                .iter()
                .all(|&n| n < MOST)
    }

    pub fn save(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn checkpoint(&self) -> Option<&Checkpoint> {
        self.checkpoints.last()
    }

    pub fn upto(&self) -> usize {
        self.checkpoint().map_or(0, |checkpoint| checkpoint.upto)
    }

    /// The last request, if anything is known of it.
    pub fn last_request(&self) -> Option<&Sent> {
        self.sent.as_ref().filter(|sent| sent.raw > 0)
    }

    pub fn next_id(&self) -> u32 {
        self.next_id
    }

    fn take_id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn remember(&mut self, text: &str) {
        if self.facts.iter().all(|fact| fact.text != text) {
            let anchor = Some(self.seen.settled).filter(|anchor| anchor.0 > 0);
            let id = self.take_id();
            self.facts.push(Fact { id, text: text.into(), anchor, before: None });
        }
    }

    pub fn add_summary(&mut self, upto: usize, anchor: Anchor, text: String) {
        let id = self.take_id();
        // One that no record shows was only a step towards this one.
        let checkpoints = &self.checkpoints;
        self.summaries.retain(|summary| {
            checkpoints.iter().any(|checkpoint| checkpoint.shows(summary))
                || summary.upto <= checkpoints.last().map_or(0, |last| last.upto)
        });
        self.summaries.push(Summary { id, upto, anchor, text });
        self.shed();
    }

    pub fn add_checkpoint(&mut self, checkpoint: Checkpoint) {
        self.clips.retain(|clip| clip.anchor.0 > checkpoint.upto);
        self.checkpoints.retain(|earlier| earlier.upto < checkpoint.upto);
        self.checkpoints.push(checkpoint);
        self.shed();
    }

    /// Drops what only a rewind would need, checkpoints first, because summaries were paid for.
    fn shed(&mut self) {
        loop {
            let too_large = stored_bytes(&self.checkpoints) + stored_bytes(&self.summaries) > DECISION_BYTES;
            let is_shown = |summary: &Summary| self.checkpoints.iter().any(|checkpoint| checkpoint.shows(summary));
            let spare = self.summaries.iter().rev().skip(1).rposition(|summary| !is_shown(summary));
            match spare {
                _ if self.checkpoints.len() > if too_large { 1 } else { MOST_KEPT } => _ = self.checkpoints.remove(0),
                Some(from_end) if too_large || self.summaries.len() > MOST_KEPT => {
                    self.summaries.remove(self.summaries.len() - 2 - from_end);
                }
                _ => return,
            }
        }
    }
}

impl Checkpoint {
    pub fn spare_bytes(&self) -> usize {
        CHECKPOINT_BYTES.saturating_sub(stored_bytes(self))
    }

    pub fn all_excerpts(&self) -> impl Iterator<Item = &Excerpts> {
        self.reminders.iter().map(|reminder| &reminder.excerpts).chain([&self.working_set])
    }

    pub fn shows(&self, summary: &Summary) -> bool {
        self.summary.is_some_and(|(id, _)| id == summary.id)
    }
}

/// A stored state less all that it learnt from usage and errors, for a caller who may not be the one that taught it.
pub fn without_learnt(saved: &str, format: &str) -> Result<String> {
    let mut state = State::open(saved, format)?;
    (state.calibration, state.max_raw, state.max_bytes, state.missed_permille) = Default::default();
    Ok(state.save())
}
