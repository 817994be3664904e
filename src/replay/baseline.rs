//! What savings are measured against: the run as it was billed or, failing that, one that could have happened.

use super::Replay;
use super::meter::Bill;
use super::needs::Needs;
use super::recording::RecordedUsage;
use super::result::{Run, Turn};
use crate::base::cost::CostModel;
use crate::base::error::Result;

pub const RECORDED: &str = "recorded";

impl Replay<'_, '_> {
    pub(super) fn baseline(&mut self, uncompacted: &Run, needs: &Needs) -> Result<Run> {
        let with_usage = self.calls.iter().filter(|call| call.usage.is_some()).count();
        if self.options.is_recorded_model && with_usage * 2 > self.calls.len() {
            return Ok(self.recorded(uncompacted));
        }
        let is_too_large = self.options.window.is_some_and(|window| uncompacted.figures.peak_tokens > window);
        if is_too_large && let Some(policy) = self.options.fitted.clone() {
            let fitted = self.run(&policy, 0..self.calls.len(), needs, &mut |_| {})?;
            if fitted.figures.error.is_none() {
                return Ok(fitted);
            }
        }
        Ok(uncompacted.clone())
    }

    /// Prices the recorded usage. The run with no compaction fills in whatever the record leaves out.
    fn recorded(&self, uncompacted: &Run) -> Run {
        let model = &self.options.uncompacted.settings.model;
        let (usual, extended) = (CostModel::new(model, false), CostModel::new(model, true));
        let uses_cache = self.recording.uses_cache();
        let (mut run, mut compactions) = (Run::new(RECORDED), 0);
        for (call, simulated) in self.calls.iter().zip(&uncompacted.turns) {
            let (last_tokens, compacted) = (run.turns.last().map(|last| last.tokens), call.compactions > compactions);
            compactions = compactions.max(call.compactions);
            let likely_tokens = if compactions > 0 { last_tokens.unwrap_or(0) } else { simulated.tokens };
            let usage = call.usage.unwrap_or(RecordedUsage { tokens: likely_tokens, ..RecordedUsage::default() });
            let simulated_share = f64::from(simulated.cached_tokens) / f64::from(simulated.tokens.max(1));
            let likely_read = if compacted { 0 } else { (simulated_share * f64::from(usage.tokens)).round() as u32 };
            let read = usage.read.unwrap_or(likely_read);
            let written = if uses_cache == Some(false) { Some(0) } else { usage.written };
            let (mut bill, dearer) =
                (Bill::of(usual, usage.tokens, read, written), Bill::of(extended, usage.tokens, read, written));
            bill.cost += (dearer.cost - bill.cost) * usage.extended_share;
            let turn = Turn {
                up_to: call.up_to,
                tokens: usage.tokens,
                unseen_tokens: simulated.unseen_tokens.min(usage.tokens),
                cached_tokens: read,
                cost: bill.cost,
                compacted,
                cache_miss: uses_cache != Some(false) && Turn::is_miss(read, last_tokens.unwrap_or(0)),
                ..Turn::default()
            };
            run.add(turn, bill, self.options.ceiling);
        }
        run
    }
}
