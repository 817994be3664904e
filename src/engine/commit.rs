//! Runs a call against the present history and, once it has an outcome, writes that into the state.

use super::call::{self, Bounds, Draft, Next, Outcome};
use super::{Done, Engine, Recalled, Shown, Step, repeats};
use crate::base::cost::{from_nano, to_nano};
use crate::base::error::Result;
use crate::base::hash::Hash;
use crate::history::total;
use crate::reading::{Inputs, pins};
use crate::request::{self, Continuity, Layout, Piece, Record, markers};
use crate::select::summary::Job;
use crate::state::tally::{Billed, Growth};
use crate::state::{Anchor, Cause, Checkpoint, Clip, Counts, PastCalls, Sent};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// How many of the latest requests make up the share that came after the cache had expired.
const EXPIRY_MEMORY: u32 = 64;

/// Sees the request as it is laid out and marked.
pub trait Watch: FnOnce(&[Piece], &markers::Marked) {}
impl<F: FnOnce(&[Piece], &markers::Marked)> Watch for F {}

/// An outcome, with nothing borrowed.
struct Changes {
    done: Done,
    sent: Sent,
    /// Unset for a retry of the last request.
    billed: Option<(Billed, Growth)>,
    checkpoint: Option<(Checkpoint, Record)>,
    kept_permille: Option<u32>,
    clip: Option<Clip>,
    /// The entry that each fact's note stands before, by the fact's id.
    placed: FxHashMap<u32, usize>,
    /// The entries that stay however old they are.
    staying: Vec<usize>,
    task: Option<usize>,
    bare_until: usize,
    extends: bool,
    waste: f64,
    bounds: Bounds,
    shown: Hash,
    job: Option<Job>,
}

impl Engine {
    pub fn step(&mut self) -> Result<Step> {
        self.step_watched(|_, _| {})
    }

    /// `watch` is called if this step makes a request.
    pub fn step_watched(&mut self, watch: impl Watch) -> Result<Step> {
        self.note_whether_same_history();
        let warnings = self.warnings.len();
        let before = self.sync();
        let step = self.advance(watch);
        if let (Err(_), Some(before)) = (&step, before) {
            self.state = before;
            self.warnings.truncate(warnings);
            self.record = None;
        }
        if step.is_ok() {
            self.state.ledger = None;
        }
        step
    }

    pub(super) fn note_whether_same_history(&mut self) {
        self.call
            .is_same_history
            .get_or_insert(self.state.seen.anchor == Anchor::at(&self.transcript, self.transcript.len()));
    }

    pub(super) fn advance(&mut self, watch: impl Watch) -> Result<Step> {
        let inputs = self.inputs();
        let changes = match call::decide(self, &inputs)? {
            Next::Wait(due) => {
                self.call.due = Some(due);
                return Ok(Step::Wait);
            }
            Next::Classify(prompt) => {
                self.call.asked_tokens = self.counter.text(&prompt);
                return Ok(Step::Classify { prompt });
            }
            Next::Summarize(due, job, ask) => {
                self.call.due = Some(due);
                self.job = Some(*job);
                self.call.summaries_asked += 1;
                return Ok(Step::Summarize(ask));
            }
            Next::Send(outcome) => self.changes(&inputs, *outcome, watch),
        };
        Ok(Step::Done(Box::new(self.commit(changes))))
    }

    fn changes(&self, inputs: &Inputs, mut outcome: Outcome, watch: impl Watch) -> Changes {
        let warnings = self.warnings_for(&outcome);
        let marked = markers::place(&self.marking(), &mut outcome.draft.layout, &outcome.draft.continuity);
        let Draft { layout, continuity, .. } = &outcome.draft;
        watch(&layout.pieces, &marked);
        let (messages, positions) = request::output(self.settings.format, &layout.pieces);
        let mut markers: Vec<_> = marked.pieces.iter().map(|&piece| positions[piece]).collect();
        markers.dedup();

        let last = self.state.last_request();
        let is_retry = continuity.is_repeat() && last.is_some_and(|sent| !sent.observed);
        let (billed, cacheable) = self.expected_bill(inputs, &outcome);
        let sent = Sent {
            at: self.call.request.now.min(9e15) as u64,
            raw: layout.raw,
            raw_before: last.map_or(0, |sent| if is_retry { sent.raw_before } else { sent.raw }),
            cacheable: if continuity.extends && !is_retry { cacheable } else { 0 },
            extended_cache: marked.extended,
            has_rival: self.call.is_same_history == Some(true)
                && last.is_some_and(|sent| sent.has_rival || sent.observed && !continuity.is_repeat()),
            marked: marked.remembered,
            ..continuity.sent()
        };

        let checkpoint =
            outcome.checkpoint.as_ref().map(|(checkpoint, record)| (checkpoint, record)).or(self.checkpoint());
        let shown = self.shown_key(layout, checkpoint);
        let kept = layout.pieces[layout.body..layout.live_start]
            .iter()
            .filter(|piece| piece.entry().is_some())
            .map(|piece| self.transcript.source(piece.at));
        // A store keeps whole messages.
        let mut kept: Vec<_> = kept.collect();
        kept.dedup();
        let entries_of = |message| self.transcript.entries_before(message)..self.transcript.entries_before(message + 1);
        let condensed = kept.into_iter().flat_map(entries_of).take_while(|&entry| entry < layout.live.range.start);
        let staying =
            if checkpoint.is_some() { self.with_approvals(condensed) } else { (0..inputs.opening.end).collect() };
        let (job, prepare) = outcome.prepare.unzip();
        let done = Done {
            messages,
            compacted: outcome.decision.cause.compacts(),
            cause: outcome.decision.cause,
            reason: outcome.decision.reason,
            tokens: billed.tokens,
            tokens_before: outcome.tokens_before,
            max_tokens: outcome.bounds.ceiling,
            threshold: outcome.bounds.threshold,
            recalled: checkpoint.map_or(Vec::new(), |(checkpoint, _)| Recalled::all(inputs, checkpoint)),
            markers,
            warnings,
            shown: (self.shown != Some(shown))
                .then(|| Shown::of(inputs, &self.state, layout, checkpoint, self.lists_removed)),
            prepare,
        };
        Changes {
            done,
            sent,
            billed: (!is_retry).then(|| (billed, self.growth(inputs))),
            placed: layout.placed.iter().copied().collect(),
            staying,
            task: inputs.opening.task,
            bare_until: outcome.draft.bare_until,
            extends: continuity.extends,
            waste: if is_retry { 0.0 } else { outcome.decision.waste },
            checkpoint: outcome.checkpoint,
            kept_permille: outcome.kept_permille,
            clip: outcome.clip,
            bounds: outcome.bounds,
            shown,
            job,
        }
    }

    /// `kept`, which is in order, and the other halves of its approvals.
    fn with_approvals(&self, kept: impl Iterator<Item = usize>) -> Vec<usize> {
        // Only a history that is given whole can be trimmed.
        if !self.settings.format.rules().replies_span_messages || self.transcript.entries.tail_start() > 0 {
            return kept.collect();
        }
        let mut staying: Vec<usize> = Vec::new();
        for entry in kept {
            let next = staying.last().map_or(0, |last| last + 1);
            if entry + 1 >= next {
                let range = pins::with_approvals(&self.transcript, entry);
                staying.extend(range.start.max(next)..range.end);
            }
        }
        staying
    }

    /// The request's figures until its usage is observed, and the tokens that the cache should serve.
    fn expected_bill(&self, inputs: &Inputs, outcome: &Outcome) -> (Billed, u32) {
        let Draft { layout, continuity, gauge, .. } = &outcome.draft;
        let (costs, tokens) = (self.state.costs(&self.settings), outcome.draft.tokens());
        let has_lasted = |sent: &Sent| !costs.has_expired(self.call.request.now - sent.at as f64);
        let is_cache_alive = self.state.last_request().is_some_and(has_lasted) && !continuity.head_changed;
        let unchanged = if is_cache_alive {
            gauge.expected(Continuity::tokens_before(inputs, layout, continuity.shared))
        } else {
            0
        };
        let cacheable = costs.cacheable(unchanged.min(tokens));
        let billed = Billed {
            cause: outcome.decision.cause,
            tokens,
            tokens_before: outcome.tokens_before,
            cached: (f64::from(cacheable) * costs.hit_rate) as u32,
            is_cache_alive,
            body_raw: layout.raw - Continuity::tokens_before(inputs, layout, 0),
            ratio: gauge.ratio,
            cut: inputs.gap.position(layout.live.range.start),
        };
        (billed, cacheable)
    }

    /// The raw tokens that entries add to a request in which nothing is condensed.
    pub(super) fn raw_of(&self, range: Range<usize>) -> u32 {
        let (entries, counter) = (&self.transcript.entries, &self.counter);
        let keeps_reasoning = self.settings.model.reasoning != crate::base::models::Reasoning::CurrentTurn;
        total(
            entries
                .range(range)
                .map(|entry| counter.entry(entry) + if keeps_reasoning { counter.parts(&entry.reasoning) } else { 0 }),
        )
    }

    fn growth(&self, inputs: &Inputs) -> Growth {
        let (tally, len, tail_start) = (&self.state.tally, self.transcript.len(), self.transcript.entries.tail_start());
        let counted = tally.counted_entries().min(len);
        let raw = match &self.loading {
            Some(loading) if counted < tail_start => {
                total([loading.passed_raw, self.raw_of(tail_start..len)]).saturating_sub(tally.counted_raw())
            }
            _ => self.raw_of(counted..len),
        };
        let new = self.state.seen.anchor.len.min(len)..len;
        let none = PastCalls::default();
        let past = (tail_start > 0).then(|| self.state.ledger.as_ref().map_or(&none, |ledger| &ledger.calls));
        let repeats =
            if counted > 0 { repeats::find(inputs, self.state.decisions.upto(), past, new) } else { Vec::new() };
        Growth { entries: len, raw, repeats }
    }

    /// Stands for the record and the removals, which are reported again only when they change.
    fn shown_key(&self, layout: &Layout, checkpoint: Option<(&Checkpoint, &Record)>) -> Hash {
        let mut key = Hash(0).and(self.transcript.system.len()).and(self.state.seen.gap.len);
        if let Some((checkpoint, record)) = checkpoint {
            key = record.texts.iter().fold(key.then(checkpoint.anchor.chain).and(checkpoint.upto), |key, written| {
                key.then(written.fingerprint)
            });
        }
        let mended = layout.mends.iter().filter(|mend| mend.lost_content).map(|mend| mend.entry);
        for entry in layout.shortened.iter().copied().chain(mended) {
            key = key.then(self.transcript.entries[entry].fingerprint).and(entry);
        }
        key = layout.pieces[..layout.live_start].iter().fold(key, |key, piece| key.and(piece.at));
        self.state.facts.list.iter().fold(key, |key, fact| key.and(fact.id as usize))
    }

    fn commit(&mut self, changes: Changes) -> Done {
        let (state, transcript, done) = (&mut self.state, &self.transcript, changes.done);
        state.tie_new_facts(transcript);
        for fact in &mut state.facts.list {
            fact.before = changes.placed.get(&fact.id).copied().or(fact.before);
        }
        state.seen.advance(transcript, transcript.len());
        state.seen.note_staying(transcript, changes.staying.into_iter());
        state.seen.note_task(changes.task.map(|task| transcript.entries[task].first_text()));
        changes.clip.into_iter().for_each(|clip| state.decisions.add_clip(clip));
        state.decisions.bare_until = changes.bare_until;
        state.learnt.note_request(changes.extends);
        if let Some(lesson) = changes.bounds.lesson {
            state.learnt.lower_limit(lesson.raw, lesson.bytes, lesson.is_stated);
        }

        let had_request = state.last_request().is_some();
        state.sent = Some(changes.sent);
        let pacing = &mut state.pacing;
        pacing.rent = if done.compacted { 0 } else { to_nano(from_nano(pacing.rent) + changes.waste) };
        pacing.requested_by_agent &= done.cause == Cause::Preparing;
        if let Some(kept) = changes.kept_permille {
            pacing.kept_permille = Some((kept + pacing.kept_permille.unwrap_or(kept)) / 2);
        }
        if changes.job.is_some() {
            pacing.preparing_until = (self.call.request.now + self.settings.timeout_ms).min(9e15) as u64;
            self.job = changes.job;
        }
        if let Some((billed, growth)) = changes.billed {
            if had_request {
                pacing.expired_permille = (pacing.expired_permille * (EXPIRY_MEMORY - 1)
                    + 1000 * u32::from(!billed.is_cache_alive))
                    / EXPIRY_MEMORY;
            }
            let costs = state.costs(&self.settings);
            state.tally.add_turn(billed, growth, &costs);
        }
        if let Some((checkpoint, record)) = changes.checkpoint {
            state.decisions.add_checkpoint(checkpoint);
            self.record = self.record_key().map(|key| (key, record));
        }
        let texts = self
            .record
            .iter()
            .flat_map(|(_, record)| &record.texts)
            .map(|written| (written.fingerprint.short(), written.tokens));
        self.state.counts = Counts::of(&self.transcript, self.state.decisions.upto(), texts.collect());
        self.shown = Some(changes.shown);
        self.warnings.clear();
        done
    }
}
