//! Opens the state of release 0.1.0. It keeps its facts, summaries, cuts and metrics, and its record is chosen again.

use super::facts::{Fact, Facts};
use super::seen::UNKNOWN_DIGIT;
use super::{Anchor, Calibration, Checkpoint, Clip, Item, Passage, Sent, ShownSummary, State, Summary, Tally, Topic};
use crate::base::hash::Hash;
use crate::history::{Gap, Transcript, markup};
use serde::Deserialize;

/// The size of a record whose count the state does not hold.
const USUAL_RECORD_TOKENS: u32 = 2000;

/// Version 1 wrote an anchor as a list, which serde also reads into the struct.
#[derive(Deserialize)]
pub struct Stored {
    format: String,
    model: Hash,
    seen: Seen,
    origin: Option<Anchor>,
    lost: usize,
    next_id: u32,
    checkpoints: Vec<OldCheckpoint>,
    summaries: Vec<Summary>,
    facts: Vec<Fact>,
    clips: Vec<Clip>,
    bare_until: usize,
    sent: Option<Sent>,
    calibration: Calibration,
    counts: Counts,
    rent: u64,
    expired_permille: u32,
    requested_by_agent: bool,
    tally: Tally,
}

#[derive(Deserialize)]
struct Seen {
    anchor: Anchor,
    settled: Anchor,
    /// Two digits for each entry, which are the first two of today's four.
    trail: String,
}

#[derive(Deserialize)]
struct Counts {
    record: Vec<(u32, u32)>,
}

#[derive(Deserialize)]
struct OldCheckpoint {
    upto: usize,
    anchor: Anchor,
    made_at: usize,
    kept: Vec<usize>,
    shortens_kept: bool,
    facts_below: u32,
    summary: Option<ShownSummary>,
    task: String,
    ledger: Ledger,
}

#[derive(Deserialize)]
struct Ledger {
    changed: Vec<String>,
    examined: Vec<String>,
    commands: Vec<String>,
}

impl OldCheckpoint {
    fn migrate(self, tokens: u32, has_lost_entries: bool) -> Checkpoint {
        let OldCheckpoint { upto, anchor, made_at, kept, shortens_kept, facts_below, summary, ledger, .. } = self;
        let mut checkpoint = Checkpoint {
            upto,
            anchor,
            made_at,
            kept,
            shortens_kept,
            facts_below,
            summary,
            task_bytes: self.task.len(),
            awaits_body: Some(tokens),
            ..Checkpoint::default()
        };
        // The lists are all that is left of the calls that the history has lost.
        if has_lost_entries {
            let lists = [
                (Topic::Changed, ledger.changed),
                (Topic::Examined, ledger.examined),
                (Topic::Action, ledger.commands),
            ];
            let mut items = Vec::new();
            for (topic, list) in lists {
                items.extend(list.iter().map(|line| Item::of_words(topic, 0, format!("- {}\n", markup::quoted(line)))));
            }
            checkpoint.body = Passage::of(&items);
        }
        checkpoint
    }
}

impl Stored {
    /// The limits that it learnt from errors are left behind, since they were never checked and would never lapse.
    pub fn migrate(self) -> State {
        let mut state = State::new(&self.format);
        let tokens = self.counts.record.first().map_or(USUAL_RECORD_TOKENS, |(_, tokens)| *tokens);
        state.seen.task = self.checkpoints.last().map(|last| last.task.clone()).unwrap_or_default();
        state.decisions.checkpoints =
            self.checkpoints.into_iter().map(|old| old.migrate(tokens, self.lost > 0)).collect();
        (state.decisions.summaries, state.decisions.clips, state.decisions.bare_until) =
            (self.summaries, self.clips, self.bare_until);
        state.facts = Facts::of(self.facts, self.next_id);
        state.facts.list.iter_mut().for_each(|fact| fact.origins.extend(self.origin));
        (state.learnt.model, state.learnt.calibration) = (self.model, self.calibration.if_plausible());
        (state.pacing.rent, state.pacing.expired_permille, state.pacing.requested_by_agent) =
            (self.rent, self.expired_permille, self.requested_by_agent);
        (state.sent, state.tally, state.has_v1_anchors) = (self.sent, self.tally, true);
        let seen = &mut state.seen;
        (seen.anchor, seen.settled, seen.before_user) = (self.seen.anchor, self.seen.settled, self.seen.anchor);
        seen.gap = Gap { at: 0, len: self.lost, took_opening: self.lost > 0 };
        seen.trail = self
            .seen
            .trail
            .as_bytes()
            .as_chunks()
            .0
            .iter()
            .flat_map(|&[first, second]| [first, second, UNKNOWN_DIGIT, UNKNOWN_DIGIT])
            .map(char::from)
            .collect();
        state
    }
}

impl State {
    /// Fingerprints now leave the signatures of URLs out, so the anchors are made again once there is a history.
    pub fn renew_v1_anchors(&mut self, transcript: &Transcript) {
        if !std::mem::take(&mut self.has_v1_anchors) {
            return;
        }
        let mut chain = vec![Hash(0)];
        for entry in transcript.entries.iter() {
            chain.push(chain[chain.len() - 1].then(entry.fingerprint_v1()));
        }
        let renew = |anchor: &mut Anchor| {
            if chain.get(anchor.len) == Some(&anchor.chain) {
                *anchor = Anchor::at(transcript, anchor.len);
            }
        };
        self.decisions.checkpoints.iter_mut().for_each(|checkpoint| renew(&mut checkpoint.anchor));
        self.decisions.summaries.iter_mut().for_each(|summary| renew(&mut summary.anchor));
        self.decisions.clips.iter_mut().for_each(|clip| renew(&mut clip.anchor));
        self.facts.list.iter_mut().filter_map(|fact| fact.anchor.as_mut()).for_each(renew);
        self.sent.iter_mut().for_each(|sent| renew(&mut sent.body));
        renew(&mut self.seen.anchor);
        if self.seen.anchor.holds(transcript) {
            self.seen.trail.clear();
            self.seen.before_user = Anchor::default();
            self.seen.advance(transcript, self.seen.anchor.len);
        }
    }
}
