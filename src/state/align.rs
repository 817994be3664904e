//! Brings the state into line with a history that does not simply extend the last one.

use super::fed_back::FedBack;
use super::seen::Trim;
use super::{Anchor, Sent, State};
use crate::base::hash::Hash;
use crate::history::{Gap, Transcript, markup};
use crate::reading::own_calls::OwnCall;
use crate::reading::{Voice, voice};
use rustc_hash::FxHashMap;

/// A decision whose own entries are lost is tied to this many of those that follow the gap.
const LEAST_ANCHOR: usize = 2;
/// Holds in no history.
const LAPSED: Anchor = Anchor { len: usize::MAX, chain: Hash(0) };

impl State {
    /// Returns a warning if something was lost. `calls` are the agent's own, in the whole history, and `is_recent` says
    /// whether the turns from an entry on are fewer than a request keeps.
    pub fn align(
        &mut self,
        transcript: &Transcript,
        calls: &[OwnCall],
        is_recent: impl Fn(usize) -> bool,
    ) -> Option<String> {
        self.tally.forget_history();
        if self.seen.anchor.holds(transcript) {
            // Back on an earlier branch, whose replies did not answer our last request.
            self.sent.iter_mut().for_each(|sent| sent.body.chain = Hash(0));
            self.seen.forget_undone_forks(transcript);
            return None;
        }
        if let Some(carried) =
            self.sent.as_ref().map(|sent| sent.body).filter(|body| body.len > 0 && body.holds(transcript))
        {
            self.adopt(transcript, carried);
            return None;
        }
        let (trim, lost_before) = (self.seen.trim(transcript), self.seen.gap.len);
        let (agreed, gap) = match &trim {
            Some(trim) => {
                self.follow(transcript, trim);
                (trim.agreed, trim.gap)
            }
            None => {
                // The next request may extend the last by chance, where both branches have the same record.
                self.sent.iter_mut().for_each(|sent| sent.has_rival = true);
                self.seen.note_fork(transcript.len());
                let agreed = self.seen.agreed(transcript);
                (agreed, if agreed > self.seen.gap.at { self.seen.gap } else { Gap::default() })
            }
        };
        let is_restated = self.is_restated(transcript, agreed, trim.is_some());
        self.rescue_facts(transcript, calls, is_restated);
        let lapsed = self.lapse(transcript, is_recent);
        if agreed == 0 && !is_restated {
            self.start_afresh();
        }
        // What was rewound is new to us again, and what was only edited has no request that we could still extend.
        self.seen.cut_back(transcript, agreed, gap);
        lapsed.or_else(|| {
            let lost = gap.len.saturating_sub(lost_before);
            (lost > 0).then(|| format!(
                "history_trimmed: The history has lost {lost} of its oldest messages. The summary and the facts are kept, \
                 but those messages can no longer be quoted or recalled."
            ))
        })
    }

    /// A new fact follows the turns that this history has in common with the last one, or with the last result.
    pub fn tie_new_facts(&mut self, transcript: &Transcript) {
        if self.facts.list.iter().all(|fact| fact.anchor.is_some()) {
            return;
        }
        let seen = &self.seen;
        let shared = if seen.settled.holds(transcript) { seen.settled } else { seen.anchor };
        let shared = shared.or_longer(self.sent.as_ref().map(|sent| sent.carried_in(transcript)).unwrap_or_default());
        let is_turn = |entry: &usize| {
            voice(transcript, *entry) != Voice::Ours
                || markup::stands_for_turns(transcript.entries[*entry].first_text())
        };
        let followed = Anchor::at(transcript, (0..shared.len).rfind(is_turn).map_or(0, |last| last + 1));
        let originals = seen.fed_back.map(|fed_back| fed_back.originals_of(transcript, followed.len));
        for fact in self.facts.list.iter_mut().filter(|fact| fact.anchor.is_none()) {
            (fact.anchor, fact.origins) = (Some(followed), Vec::from_iter(originals));
        }
    }

    /// Our last result has come back as the history, so the record, the notes and the shortened results are in it.
    fn adopt(&mut self, transcript: &Transcript, carried: Anchor) {
        let originals = self.seen.fed_back.map_or(self.seen.anchor, |last| last.originals);
        self.seen.fed_back = Some(FedBack { result: carried, made_from: originals, originals });
        self.decisions = Default::default();
        for fact in &mut self.facts.list {
            if fact.anchor.is_some_and(|anchor| !anchor.holds(transcript)) {
                fact.tie_to_result(carried);
            }
            fact.before = None;
        }
        self.seen.cut_back(transcript, 0, Gap::default());
        self.seen.advance(transcript, carried.len);
    }

    /// Moves every position to where its entry is after a trim.
    fn follow(&mut self, transcript: &Transcript, trim: &Trim) {
        let least = (trim.gap.at + LEAST_ANCHOR).min(trim.agreed);
        let anchor = |old: Anchor| match trim.boundary(old.len) {
            0 if old.len == 0 => old,
            len if len <= trim.agreed => Anchor::at(transcript, len.max(least)),
            _ => LAPSED,
        };
        for checkpoint in &mut self.decisions.checkpoints {
            checkpoint.anchor = anchor(checkpoint.anchor);
            (checkpoint.upto, checkpoint.made_at) = (trim.boundary(checkpoint.upto), trim.boundary(checkpoint.made_at));
            checkpoint.kept = checkpoint
                .kept
                .iter()
                .filter_map(|&entry| trim.moved(entry))
                .filter(|&entry| entry < checkpoint.upto)
                .collect();
            checkpoint.body.follow(|entry| trim.moved(entry));
            checkpoint.reminders.clear();
        }
        for summary in &mut self.decisions.summaries {
            (summary.upto, summary.anchor) = (trim.boundary(summary.upto), anchor(summary.anchor));
        }
        for fact in &mut self.facts.list {
            (fact.anchor, fact.before) = (fact.anchor.map(anchor), fact.before.map(|before| trim.boundary(before)));
        }
        for clip in &mut self.decisions.clips {
            let (entry, part) = clip.media_before;
            clip.media_before = trim.moved(entry).map_or((0, 0), |entry| (entry, part));
            let is_gone = trim.moved(clip.anchor.len - 1).is_none();
            (clip.from, clip.anchor) = (trim.boundary(clip.from), if is_gone { LAPSED } else { anchor(clip.anchor) });
        }
        self.decisions.bare_until = trim.boundary(self.decisions.bare_until);
        let before_user = trim.boundary(self.seen.before_user.len);
        self.seen.before_user = if before_user <= trim.agreed { Anchor::at(transcript, before_user) } else { LAPSED };
    }

    /// Whether the user's newest message of the last request is now stored differently, with the reply that it got.
    fn is_restated(&self, transcript: &Transcript, agreed: usize, is_trimmed: bool) -> bool {
        let user = self.seen.before_user;
        let voices = (user.len..transcript.len()).map(|entry| voice(transcript, entry));
        agreed == user.len
            && (is_trimmed || self.seen.agrees_from(transcript, user.len + 1))
            && user.holds(transcript)
            && voices.clone().next() == Some(Voice::User)
            && voices.clone().any(|voice| voice == Voice::Agent)
    }

    /// Ties facts anew where the history has changed and yet still has the turns that they followed.
    fn rescue_facts(&mut self, transcript: &Transcript, calls: &[OwnCall], is_restated: bool) {
        let mut stated = FxHashMap::default();
        for &entry in &transcript.ours {
            stated.extend(markup::fact_items(transcript.entries[entry].first_text()).map(|item| (item, entry)));
        }
        for fact in
            self.facts.list.iter_mut().filter(|fact| fact.anchor.is_some_and(|anchor| !anchor.holds(transcript)))
        {
            if let Some(origin) = fact.origins.iter().copied().find(|origin| origin.holds(transcript)) {
                (fact.anchor, fact.before) = (Some(origin), None);
            } else if let Some(entry) = stated.get(&*markup::fact_item(&fact.text)) {
                fact.tie_to_result(Anchor::at(transcript, entry + 1));
            } else if is_restated && !fact.is_agents {
                // It still follows the steps after that message, if their places are known.
                let followed = fact.anchor.filter(|&anchor| anchor != LAPSED).map_or(0, |anchor| anchor.len);
                fact.anchor = Some(Anchor::at(transcript, followed.max(self.seen.before_user.len + 1)));
            }
        }
        for call in calls {
            let has_lapsed = |fact: &&super::Fact| fact.anchor.is_some_and(|anchor| !anchor.holds(transcript));
            if self.facts.list.iter().filter(has_lapsed).any(|fact| Some(&*fact.text) == call.fact) {
                self.facts.tie_to_call(call, transcript);
            }
        }
    }

    fn lapse(&mut self, transcript: &Transcript, is_recent: impl Fn(usize) -> bool) -> Option<String> {
        let decisions = &mut self.decisions;
        let (checkpoints, facts) = (decisions.checkpoints.len(), self.facts.list.len());
        self.facts.retain(|fact| fact.anchor.is_none_or(|anchor| anchor.holds(transcript)));
        decisions.checkpoints.retain(|checkpoint| {
            // A rewind can bring the end of the history back to turns that a record had replaced.
            let covers_recent = || {
                transcript.len() < checkpoint.made_at
                    && checkpoint.upto > self.seen.gap.at
                    && is_recent(checkpoint.upto)
            };
            checkpoint.anchor.holds(transcript) && !covers_recent()
        });
        for checkpoint in &mut decisions.checkpoints {
            checkpoint.reminders.retain(|reminder| reminder.anchor.holds(transcript));
        }
        decisions.bare_until = decisions.bare_until.min(transcript.len());
        let (checkpoints, facts) = (checkpoints - decisions.checkpoints.len(), facts - self.facts.list.len());
        self.pacing.requested_by_agent = false;
        if checkpoints > 0 || transcript.len() < self.seen.anchor.len {
            self.pacing.rent = 0;
        }
        (checkpoints + facts > 0).then(|| {
            format!("history_changed: The history was edited, rewound or replaced, so {checkpoints} compactions and {facts} facts lapsed.")
        })
    }

    /// For a history that shares nothing with the last one.
    fn start_afresh(&mut self) {
        (self.decisions, self.pacing, self.tally, self.counts) = Default::default();
        self.learnt = super::Learnt::nothing_of(self.learnt.model);
        // With nothing known of the last request, reasoning might follow a prefix that we no longer send.
        self.sent = Some(Sent::default());
    }
}
