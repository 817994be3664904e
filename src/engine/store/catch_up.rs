//! Condenses a backlog that is too large to hold, such as a long history with no state, in stages.

use super::Loading;
use crate::base::error::Result;
use crate::engine::call::{self, Next};
use crate::engine::{Engine, Step};
use crate::reading::own_calls::has_own_call;
use crate::settings::Request;

/// The entries that are live, or that no call has seen yet.
pub enum Backlog {
    Held,
    /// Some have yet to be loaded.
    Missed,
    /// Those before this one make a stage.
    Until(usize),
}

impl Engine {
    fn backlog_start(&self) -> usize {
        self.state.decisions.upto().min(self.state.seen.anchor.len)
    }

    pub(super) fn backlog(&self) -> Backlog {
        let (entries, mut bytes, mut stage_end) = (&self.transcript.entries, 0, 0);
        let Some(Loading { stage_bytes, backlog_bytes, .. }) = self.loading else { return Backlog::Held };
        for index in self.backlog_start()..entries.tail_start() {
            let Some(entry) = entries.held(index) else {
                entries.ask_for(index..entries.tail_start());
                return Backlog::Missed;
            };
            if bytes < stage_bytes {
                stage_end = index + 1;
            } else if bytes >= backlog_bytes {
                return Backlog::Until(stage_end);
            }
            bytes += entry.footprint();
        }
        Backlog::Held
    }

    /// Compacts as if the history ended at `horizon`, and sends nothing. Gives a step only to ask for something.
    pub(super) fn catch_up(&mut self, horizon: usize) -> Result<Option<Step>> {
        let start = self.backlog_start();
        let forced = Request { force: true, overflow: None, ..self.call.request.clone() };
        let request = std::mem::replace(&mut self.call.request, forced);
        self.transcript.entries.set_horizon(Some(horizon));
        let step = match self.state.decisions.summaries.last() {
            _ if horizon <= self.state.decisions.upto() => Ok(None),
            Some(summary) if summary.upto >= horizon => self.condense_summarized(),
            _ => self.condense(),
        };
        if matches!(step, Ok(None)) {
            if self.state.seen.anchor.len < horizon {
                self.state.seen.advance(&self.transcript, horizon);
            }
            self.call.summaries_asked = 0;
        }
        self.transcript.entries.set_horizon(None);
        self.call.request = request;
        let is_stuck =
            matches!(step, Ok(None)) && self.backlog_start() == start && !self.transcript.entries.has_missed();
        if let (true, Some(loading)) = (is_stuck, &mut self.loading) {
            loading.stage_bytes = loading.stage_bytes.saturating_mul(2);
        }
        step
    }

    /// After a rewind has undone the record. The summaries that were paid for serve again once the stages reach them.
    fn condense_summarized(&mut self) -> Result<Option<Step>> {
        let summaries = self.state.decisions.summaries.clone();
        let summarizes = std::mem::take(&mut self.settings.summarizes);
        let step = self.condense();
        (self.settings.summarizes, self.state.decisions.summaries) = (summarizes, summaries);
        step
    }

    fn condense(&mut self) -> Result<Option<Step>> {
        let inputs = self.inputs();
        let checkpoint = match call::decide(self, &inputs)? {
            Next::Send(outcome) if outcome.decision.cause.compacts() => outcome.checkpoint,
            Next::Send(_) => None,
            // What is to be asked is decided again, and then asked in the usual way.
            _ => return self.advance(|_, _| {}).map(Some),
        };
        if let Some((checkpoint, record)) = checkpoint {
            if checkpoint.lacks_summary {
                self.warn("summary_missing: Part of a long history was condensed with no usable summary.".into());
            }
            self.state.decisions.add_checkpoint(checkpoint);
            self.record = self.record_key().map(|key| (key, record));
        }
        Ok(None)
    }

    /// After a stage. What the next one needs of it is loaded again.
    pub(super) fn release_backlog(&mut self) {
        let start = self.backlog_start();
        // The request can no longer be an array's, so there is nothing to gain by holding more than a stage.
        self.loading.iter_mut().for_each(|loading| loading.backlog_bytes = 0);
        self.transcript.release_islands(|index, entry| index >= start && has_own_call(entry));
    }
}
