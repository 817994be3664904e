//! Brings the state and the record into line with the history that this call was given.

use super::Engine;
use crate::base::hash::Hash;
use crate::history::markup;
use crate::policy;
use crate::reading::Structure;
use crate::reading::own_calls::{OwnCall, own_calls};
use crate::request::Record;
use crate::select;
use crate::state::{Anchor, State};

impl Engine {
    /// Gives the state as it was, if the history has changed: a call that then fails must leave no trace.
    pub(super) fn sync(&mut self) -> Option<State> {
        self.state.renew_v1_anchors(&self.transcript);
        let before = (!self.state.seen.continues_in(&self.transcript)).then(|| self.state.clone());
        if before.is_some() {
            self.align();
        }
        // Not only after a change: a summary may arrive for a branch that has been left, and state may be damaged.
        let (decisions, transcript) = (&mut self.state.decisions, &self.transcript);
        decisions.summaries.retain(|summary| summary.anchor.holds(transcript));
        decisions.checkpoints.retain(|checkpoint| checkpoint.anchor.holds(transcript));
        decisions.clips.retain(|clip| clip.anchor.holds(transcript));
        if let Some(summary) = self.prepared.take()
            && summary.anchor.holds(transcript)
            && decisions.summaries.iter().all(|known| known.upto < summary.upto)
        {
            decisions.add_summary(summary.upto, summary.anchor, summary.text);
            self.state.pacing.preparing_until = 0;
        }
        if self.shown.is_none() || self.loading.is_some() {
            self.state.counts.restore(&self.transcript);
        }
        self.take_own_calls();
        self.take_carried_summary();
        self.choose_awaited_body();
        self.write_record();
        before
    }

    fn align(&mut self) {
        let (transcript, settings) = (&self.transcript, &self.settings);
        let is_recent = |upto| {
            Structure::of(transcript, upto..transcript.len(), settings.format.rules()).turns.len()
                < policy::keep_turns(settings)
        };
        let calls = if self.state.facts.list.is_empty() {
            Vec::new()
        } else {
            own_calls(transcript, transcript.assumed()..transcript.len(), settings)
        };
        let warning = self.state.align(transcript, &calls, is_recent);
        self.warnings.extend(warning);
        self.record = None;
    }

    /// The agent's calls take effect from the history, so that they hold wherever the tool itself was run.
    fn take_own_calls(&mut self) {
        let transcript = &self.transcript;
        let new = self.state.seen.anchor.len.min(transcript.len())..transcript.len();
        let mut room = None;
        for call in own_calls(transcript, new.clone(), &self.settings) {
            let OwnCall { entry, fact, was_accepted } = call;
            let Some(fact) = fact else {
                let is_newest = || {
                    !transcript
                        .entries
                        .range(entry + 1..transcript.len())
                        .any(|later| later.role == crate::history::Role::Assistant)
                };
                self.state.pacing.requested_by_agent |= was_accepted && !new.is_empty() && is_newest();
                continue;
            };
            if self.state.facts.tie_to_call(&call, transcript)
                || !was_accepted
                || self.state.facts.was_forgotten(&markup::fact_item(fact))
            {
                continue;
            }
            let room = room.get_or_insert_with(|| self.room_for_facts());
            if let Some(left) = room.checked_sub(self.counter.text(fact)) {
                *room = left;
                self.state.facts.add(fact, Some(Anchor::at(transcript, entry + 1)));
            }
        }
    }

    /// The summary in a record that came back as the history goes on as our own.
    fn take_carried_summary(&mut self) {
        if self.transcript.ours.is_empty() || !self.state.decisions.summaries.is_empty() {
            return;
        }
        let Some((id, record)) = self.inputs().carried_record() else { return };
        let summary = markup::blocks(record)
            .find(|block| block.name == markup::SUMMARY)
            .map(|block| block.body.trim_end().to_owned());
        if let Some(text) = summary {
            // The record's other items have yet to be summarised, so it stops short of the record.
            self.state.decisions.add_summary(id.entry, Anchor::at(&self.transcript, id.entry + 1), text);
        }
    }

    fn choose_awaited_body(&mut self) {
        let Some(checkpoint) = self.state.decisions.checkpoint() else { return };
        let Some(tokens) = checkpoint.awaits_body else { return };
        let summary = Record::summary(&self.state, checkpoint).map_or(0, |(_, text)| self.counter.text(text));
        let body = select::body(
            &self.inputs(),
            &self.state,
            &policy::of(&self.settings).contents(),
            checkpoint,
            tokens.saturating_sub(summary),
        );
        if let Some(checkpoint) = self.state.decisions.checkpoints.last_mut() {
            (checkpoint.body, checkpoint.awaits_body) = (body, None);
        }
        self.record = None;
    }

    /// Stands for all that the record's text depends on.
    pub(super) fn record_key(&self) -> Option<Hash> {
        let checkpoint = self.state.decisions.checkpoint()?;
        let key = checkpoint
            .anchor
            .chain
            .and(checkpoint.made_at)
            .and(self.state.seen.gap.len)
            .and(self.preamble.offered.recall.into());
        let key = checkpoint.reminders.iter().fold(key, |key, reminder| key.then(reminder.anchor.chain));
        Some(key.and(self.state.facts.list.iter().filter(|fact| fact.id < checkpoint.facts_below).count()))
    }

    fn write_record(&mut self) {
        let key = self.record_key();
        if key != self.record.as_ref().map(|(key, _)| *key) {
            let checkpoint = self.state.decisions.checkpoint();
            self.record =
                key.zip(checkpoint).map(|(key, checkpoint)| (key, Record::of(&self.inputs(), &self.state, checkpoint)));
        }
    }
}
