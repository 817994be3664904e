//! Everything that a compactor remembers, in parts that change for different reasons.
//!
//! It holds pointers into the history, a few capped texts, and only whole numbers, which survive any JSON store.
//! A released state must open in every later release; `tests/fixtures` holds some of each version.

mod align;
mod anchor;
mod calibration;
mod cause;
mod counts;
mod decisions;
mod facts;
mod fed_back;
mod learnt;
mod ledger;
mod pacing;
mod passage;
mod past_calls;
mod seen;
mod sent;
pub mod tally;
mod version1;

pub use anchor::Anchor;
pub use calibration::{Calibration, Gauge};
pub use cause::Cause;
pub use counts::Counts;
pub use decisions::{Checkpoint, Clip, Decisions, Reminder, ShownSummary, Summary};
pub use facts::{Fact, Facts};
pub use learnt::Learnt;
pub use ledger::Ledger;
pub use pacing::{Backoff, Pacing};
pub use passage::{Item, Margin, Passage, Ranks, Segment, Span, Topic};
pub use past_calls::{PastCall, PastCalls};
pub use seen::Seen;
pub use sent::Sent;
pub use tally::Tally;

use crate::base::cost::CostModel;
use crate::base::error::{Code, Result};
use crate::formats::MarkerStyle;
use crate::settings::Settings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const VERSION: u32 = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    version: u32,
    format: String,
    has_v1_anchors: bool,
    pub decisions: Decisions,
    pub facts: Facts,
    pub learnt: Learnt,
    pub pacing: Pacing,
    pub tally: Tally,
    /// The last history, the last request, and the token counts of its long texts.
    pub seen: Seen,
    pub sent: Option<Sent>,
    pub counts: Counts,
    /// Only while the history is in a store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ledger: Option<Ledger>,
}

impl State {
    pub fn new(format: &str) -> State {
        State { version: VERSION, format: format.into(), ..State::default() }
    }

    pub fn open(saved: &str, format: &str) -> Result<State> {
        let state = match serde_json::from_str::<State>(saved) {
            Ok(state) if state.version == VERSION => Ok(state),
            _ => open_any_version(saved),
        };
        let problem = match state {
            Err(problem) => problem,
            Ok(state) if state.format != format => format!("is for the format \"{}\", not \"{format}\"", state.format),
            Ok(state) if state.is_plausible() => return Ok(state),
            Ok(_) => "is damaged: it holds positions or counts that cannot be".into(),
        };
        Err(Code::InvalidState.because(format!("`state` {problem}.")))
    }

    /// Later code indexes by these and adds to them.
    fn is_plausible(&self) -> bool {
        self.decisions.is_plausible()
            && self.seen.is_plausible()
            && self.counts.is_plausible()
            && self.ledger.as_ref().is_none_or(Ledger::is_plausible)
            && self.learnt.missed_permille.max(self.pacing.expired_permille).max(self.pacing.kept_permille.unwrap_or(0))
                <= 1000
            && self.facts.next_id.max(self.tally.requests) < 1 << 30
    }

    pub fn save(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The last request, if anything is known of it.
    pub fn last_request(&self) -> Option<&Sent> {
        self.sent.as_ref().filter(|sent| sent.raw > 0)
    }

    /// The model's prices, with the cache lifetime that is in force and the hit rate that was observed.
    pub fn costs(&self, settings: &Settings) -> CostModel {
        let is_asked = settings.extended_cache == Some(true) && settings.markers != Some(MarkerStyle::CacheControl);
        let mut costs =
            CostModel::new(&settings.model, is_asked || self.last_request().is_some_and(|sent| sent.extended_cache));
        costs.hit_rate = self.learnt.hit_rate();
        costs
    }
}

/// The slower way, which migrates an older state and says what is wrong with a damaged one.
fn open_any_version(saved: &str) -> std::result::Result<State, String> {
    fn read<T: DeserializeOwned>(saved: &str) -> std::result::Result<T, String> {
        serde_json::from_str(saved).map_err(|error| format!("is damaged: {error}"))
    }
    let Ok(Value::Object(fields)) = serde_json::from_str(saved) else {
        return Err("must be the object that `compactor.state` gave, parsed if it was stored as text".into());
    };
    match fields.get("version").and_then(Value::as_u64) {
        Some(1) => read(saved).map(version1::Stored::migrate),
        Some(other) if other != u64::from(VERSION) => {
            Err(format!("has `version` {other}, and this release reads up to {VERSION}"))
        }
        _ => read(saved),
    }
}

/// A stored state less all that it learnt from usage and errors, for a caller who may not be the one that taught it.
pub fn without_learnt(saved: &str, format: &str) -> Result<String> {
    let mut state = State::open(saved, format)?;
    state.learnt = Learnt::nothing_of(state.learnt.model);
    Ok(state.save())
}
