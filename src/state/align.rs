//! Brings the state into line with a history that does not simply extend the last one.

use super::{Anchor, Checkpoint, Excerpts, State};
use crate::base::hash::Hash;
use crate::history::Transcript;
use crate::history::markup;

/// A decision whose own entries are lost is tied to this many of the oldest that remain.
const LEAST_ANCHOR: usize = 8;

const MOST_FORKS: usize = 8;

impl State {
    /// Whether the history is the last one, or that and turns that are new.
    pub fn continues_in(&self, transcript: &Transcript) -> bool {
        self.seen.anchor.holds(transcript) && !self.forks.iter().any(|&fork| self.seen.is_undone(fork, transcript))
    }

    /// Returns a warning if something was lost or looks wrong.
    pub fn align(&mut self, transcript: &Transcript, is_recent: impl Fn(usize) -> bool) -> Option<String> {
        let mut known = transcript.len();
        let warning = if self.seen.anchor.holds(transcript) {
            // Back on an earlier branch, whose replies did not answer our last request.
            self.sent.iter_mut().for_each(|sent| sent.body.1 = Hash(0));
            self.forks.retain(|&fork| !self.seen.is_undone(fork, transcript));
            known = self.seen.anchor.0;
            None
        } else if let Some(carried) = self.carried_forward(transcript) {
            self.adopt(transcript, carried);
            known = carried.0;
            None
        } else if let Some(lost) = self.seen.lost_entries(transcript) {
            known = self.seen.anchor.0 - lost;
            self.shift(transcript, lost, known);
            Some(format!(
                "history_trimmed: The history has lost its {lost} oldest messages. The summary and the facts are kept, \
                 but those messages can no longer be quoted or recalled."
            ))
        } else {
            self.forks.drain(..self.forks.len().saturating_sub(MOST_FORKS - 1));
            self.forks.extend(self.seen.fork_at(transcript.len()));
            self.lapse(transcript, is_recent)
        };
        self.seen.update(transcript, known);
        self.bare_until = self.bare_until.min(transcript.len());
        self.tally.forget_history();
        warning
    }

    /// The part of the history that is our last result, if it is.
    fn carried_forward(&self, transcript: &Transcript) -> Option<Anchor> {
        let body = self.sent.as_ref()?.body;
        (body.0 > 0 && body.holds(transcript)).then_some(body)
    }

    /// The record, the notes and the shortened results are now in the history itself.
    fn adopt(&mut self, transcript: &Transcript, carried: Anchor) {
        self.origin.get_or_insert(self.seen.anchor);
        self.checkpoints.clear();
        self.summaries.clear();
        self.clips.clear();
        self.bare_until = 0;
        for fact in &mut self.facts {
            (fact.anchor, fact.before) = (Some(Anchor::at(transcript, carried.0)), None);
        }
    }

    fn shift(&mut self, transcript: &Transcript, lost: usize, known: usize) {
        let moved = |index: usize| index.saturating_sub(lost);
        let anchor = |old: Anchor| Anchor::at(transcript, moved(old.0).max(LEAST_ANCHOR.min(known)));
        self.checkpoints.drain(..self.checkpoints.len().saturating_sub(1));
        for checkpoint in &mut self.checkpoints {
            checkpoint.anchor = anchor(checkpoint.anchor);
            checkpoint.shift(lost);
        }
        for summary in &mut self.summaries {
            (summary.upto, summary.anchor) = (moved(summary.upto), anchor(summary.anchor));
        }
        for fact in &mut self.facts {
            (fact.anchor, fact.before) = (fact.anchor.map(anchor), fact.before.map(moved));
        }
        self.clips.retain(|clip| clip.anchor.0 > lost);
        for clip in &mut self.clips {
            (clip.from, clip.anchor) = (moved(clip.from), Anchor::at(transcript, moved(clip.anchor.0)));
            clip.media_before =
                clip.media_before.0.checked_sub(lost).map_or((0, 0), |entry| (entry, clip.media_before.1));
        }
        self.bare_until = moved(self.bare_until);
        self.lost += lost;
    }

    fn lapse(&mut self, transcript: &Transcript, is_recent: impl Fn(usize) -> bool) -> Option<String> {
        let (checkpoints, facts) = (self.checkpoints.len(), self.facts.len());
        if let Some(origin) = self.origin.take_if(|origin| origin.holds(transcript)) {
            self.facts.iter_mut().for_each(|fact| (fact.anchor, fact.before) = (Some(origin), None));
        }
        let ours: Vec<_> = transcript.entries.iter().enumerate().filter(|(_, entry)| entry.ours).collect();
        for fact in self.facts.iter_mut().filter(|fact| fact.anchor.is_some_and(|anchor| !anchor.holds(transcript))) {
            if let Some((index, _)) = ours.iter().find(|(_, entry)| markup::states_fact(entry.first_text(), &fact.text))
            {
                fact.anchor = Some(Anchor::at(transcript, index + 1));
            }
        }
        self.facts.retain(|fact| fact.anchor.is_none_or(|anchor| anchor.holds(transcript)));
        // A rewind can bring the end of the history back to turns that a record had replaced.
        let covers_recent =
            |checkpoint: &Checkpoint| transcript.len() < checkpoint.made_at && is_recent(checkpoint.upto);
        self.checkpoints.retain(|checkpoint| checkpoint.anchor.holds(transcript) && !covers_recent(checkpoint));
        for checkpoint in &mut self.checkpoints {
            checkpoint.reminders.retain(|reminder| reminder.anchor.holds(transcript));
        }
        self.requested_by_agent = false;
        self.rent = 0;

        let (checkpoints, facts) = (checkpoints - self.checkpoints.len(), facts - self.facts.len());
        if transcript.entries.first().map_or(Hash(0), |entry| entry.fingerprint) != self.seen.first {
            let facts = std::mem::take(&mut self.facts);
            let forks = std::mem::take(&mut self.forks);
            *self = State { facts, forks, next_id: self.next_id, model: self.model, ..State::new(&self.format) };
            // With nothing known of the last request, reasoning might follow a prefix that we no longer send.
            self.sent = Some(super::Sent::default());
        }
        (checkpoints + facts > 0).then(|| {
            format!("history_changed: The history was edited, rewound or replaced, so {checkpoints} compactions and {facts} facts lapsed.")
        })
    }
}

impl Checkpoint {
    fn shift(&mut self, lost: usize) {
        self.upto = self.upto.saturating_sub(lost);
        self.made_at = self.made_at.saturating_sub(lost);
        self.request = self.request.and_then(|entry| entry.checked_sub(lost));
        self.reminders.clear();
        let Excerpts { spans, outdated, names } = &mut self.working_set;
        for entries in [&mut self.kept, outdated] {
            *entries = entries.iter().filter_map(|entry| entry.checked_sub(lost)).collect();
        }
        for spans in [&mut self.words, &mut self.notes, spans, names] {
            spans.retain(|span| span.id.entry >= lost);
            spans.iter_mut().for_each(|span| span.id.entry -= lost);
        }
    }
}
