//! Runs a turn against the present history and, once it has an outcome, writes that into the state.

use super::turn::{Draft, Next, Outcome, Turn};
use super::{Done, Engine, Shown, Step};
use crate::base::cost::{CostModel, to_nano};
use crate::base::error::Result;
use crate::base::hash::Hash;
use crate::formats::overflow::Overflow;
use crate::formats::tools;
use crate::metrics;
use crate::metrics::Growth;
use crate::record::Record;
use crate::request;
use crate::request::{Continuity, markers};
use crate::scene::Scene;
use crate::sort::Structure;
use crate::state::{Anchor, Checkpoint, Clip, Counts, Sent, State};

pub trait Watch: FnOnce(&[request::Piece], &markers::Marked) {}
impl<F: FnOnce(&[request::Piece], &markers::Marked)> Watch for F {}

/// An outcome, with nothing borrowed.
struct Changes {
    done: Done,
    sent: Sent,
    turn: Option<(metrics::Turn, Growth)>,
    compaction: Option<(Checkpoint, Record)>,
    clip: Option<Clip>,
    placed: Vec<(u32, usize)>,
    bare_until: usize,
    extends: bool,
    waste: f64,
    max_raw: u32,
    max_bytes: usize,
    shown: Hash,
    job: Option<crate::compact::summary::Job>,
}

impl Engine {
    pub fn step(&mut self) -> Result<Step> {
        self.step_watched(|_, _| {})
    }

    /// `watch` sees the request as it is laid out and marked, if this step makes one.
    pub fn step_watched(&mut self, watch: impl Watch) -> Result<Step> {
        self.call
            .is_same_history
            .get_or_insert(self.state.seen.anchor == Anchor::at(&self.transcript, self.transcript.len()));
        // A call that fails leaves the state as it was, lapsed decisions included.
        let before = (!self.state.continues_in(&self.transcript)).then(|| (self.state.clone(), self.warnings.clone()));
        if before.is_some() {
            self.align();
        }
        // Not only after a change: a summary may arrive for a branch that has been left, and state may be damaged.
        self.state.summaries.retain(|summary| summary.anchor.holds(&self.transcript));
        self.state.checkpoints.retain(|checkpoint| checkpoint.anchor.holds(&self.transcript));
        self.state.clips.retain(|clip| clip.anchor.holds(&self.transcript));
        if self.shown.is_none() {
            self.state.counts.restore(&self.transcript);
        }
        self.write_record();
        let step = self.advance(watch);
        if let (Err(_), Some(before)) = (&step, before) {
            (self.state, self.warnings) = before;
        }
        step
    }

    fn align(&mut self) {
        let (transcript, settings) = (&self.transcript, &self.settings);
        let is_recent = |upto| {
            Structure::of(transcript, upto..transcript.len(), settings.format.rules()).turns.len()
                < settings.kept_turns()
        };
        if let Some(warning) = self.state.align(transcript, is_recent) {
            self.warn(warning);
        }
        self.record = None;
    }

    fn record_key(&self) -> Option<Hash> {
        let checkpoint = self.state.checkpoint()?;
        let key =
            checkpoint.anchor.1.and(checkpoint.made_at).and(self.state.lost).and(self.preamble.offered.recall as usize);
        let key = checkpoint.reminders.iter().fold(key, |key, reminder| key.then(reminder.anchor.1));
        Some(key.and(self.state.facts.iter().filter(|fact| fact.id < checkpoint.facts_below).count()))
    }

    fn write_record(&mut self) {
        let key = self.record_key();
        if key != self.record.as_ref().map(|(key, _)| *key) {
            self.record =
                key.zip(self.state.checkpoint()).map(|(key, checkpoint)| (key, Record::of(&self.scene(), checkpoint)));
        }
    }

    pub fn checkpoint(&self) -> Option<(&Checkpoint, &Record)> {
        self.state.checkpoint().zip(self.record.as_ref().map(|(_, record)| record))
    }

    fn advance(&mut self, watch: impl Watch) -> Result<Step> {
        let scene = self.scene();
        let changes = match Turn::run(self, &scene)? {
            Next::Wait => return Ok(Step::Wait),
            Next::Classify(prompt) => {
                self.call.asked_tokens = self.counter.text(&prompt);
                return Ok(Step::Classify { prompt });
            }
            Next::Summarize(job, ask) => {
                self.job = Some(job);
                self.call.summaries_asked += 1;
                return Ok(Step::Summarize(ask));
            }
            Next::Send(outcome) => self.changes(&scene, *outcome, watch),
        };
        Ok(Step::Done(Box::new(self.commit(changes))))
    }

    fn changes(&self, scene: &Scene, outcome: Outcome, watch: impl Watch) -> Changes {
        let warnings = self.warnings_for(&outcome);
        let Outcome { decision, draft, compaction, clip, tokens_before, limits, prepare, .. } = outcome;
        let max_raw = super::turn::raw_cap(self, &draft);
        let Draft { mut layout, continuity, bare_until, gauge } = draft;
        let marked = markers::place(&scene.marking(), &mut layout, &continuity);
        watch(&layout.pieces, &marked);
        let (messages, positions) = request::output(self.settings.format, &layout.pieces);
        let mut markers: Vec<_> = marked.pieces.iter().map(|&piece| positions[piece]).collect();
        markers.dedup();

        let (costs, last, now) = (CostModel::of(scene), self.state.last_request(), self.call.request.now);
        let tokens = gauge.expected(layout.raw);
        let is_cache_alive =
            last.is_some_and(|sent| !costs.has_expired(now - sent.at as f64)) && !continuity.head_changed;
        let unchanged = if is_cache_alive {
            gauge.expected(Continuity::tokens_before(scene, &layout, continuity.shared))
        } else {
            0
        };
        let cacheable = costs.cacheable(unchanged.min(tokens));
        let is_retry = continuity.is_repeat() && last.is_some_and(|sent| !sent.observed);
        let turn = metrics::Turn {
            cause: decision.cause,
            tokens,
            tokens_before,
            cached: (f64::from(cacheable) * costs.hit_rate) as u32,
            is_cache_alive,
            body_raw: layout.raw - Continuity::tokens_before(scene, &layout, 0),
            ratio: gauge.ratio,
            cut: layout.live.range.start + self.state.lost,
        };
        let sent = Sent {
            at: now.min(9e15) as u64,
            raw: layout.raw,
            raw_before: last.map_or(0, |sent| if is_retry { sent.raw_before } else { sent.raw }),
            cacheable: if continuity.extends && !is_retry { cacheable } else { 0 },
            extended_cache: marked.extended,
            has_rival: last.is_some_and(|sent| {
                self.call.is_same_history == Some(true) && (sent.has_rival || sent.observed && !continuity.is_repeat())
            }),
            marked: marked.remembered,
            ..continuity.sent()
        };

        let checkpoint = compaction.as_ref().map(|(checkpoint, record)| (checkpoint, record)).or(self.checkpoint());
        let removals = layout
            .shortened
            .iter()
            .copied()
            .chain(layout.mends.iter().filter(|mend| mend.lost_content).map(|mend| mend.entry));
        let shown = checkpoint.map_or(Hash(0), |(checkpoint, record)| {
            record.0.iter().fold(checkpoint.anchor.1.and(checkpoint.upto), |key, written| key.then(written.fingerprint))
        });
        let shown = removals.fold(shown, |key, entry| key.then(self.transcript.entries[entry].fingerprint).and(entry));
        let shown = layout.pieces[..layout.live_start].iter().fold(shown, |key, piece| key.and(piece.at));
        let shown =
            self.state.facts.iter().fold(shown.and(self.transcript.system.len()).and(self.state.lost), |key, fact| {
                key.and(fact.id as usize)
            });
        let (job, prepare) = prepare.unzip();
        let done = Done {
            messages,
            compacted: decision.cause.compacts(),
            cause: decision.cause,
            reason: decision.reason,
            tokens,
            tokens_before,
            max_tokens: self.settings.ceiling,
            threshold: self.settings.threshold_under(self.settings.ceiling),
            markers,
            warnings,
            shown: (self.shown != Some(shown)).then(|| Shown::of(scene, &layout, checkpoint)),
            prepare,
        };
        Changes {
            done,
            sent,
            turn: (!is_retry).then(|| (turn, Growth::of(scene))),
            compaction,
            clip,
            placed: layout.placed,
            bare_until,
            extends: continuity.extends,
            waste: if is_retry { 0.0 } else { decision.waste },
            max_raw,
            max_bytes: limits.max_bytes,
            shown,
            job,
        }
    }

    fn warnings_for(&self, outcome: &Outcome) -> Vec<String> {
        let (state, draft, model) = (&self.state, &outcome.draft, &self.settings.model);
        let mut warnings = self.warnings.clone();
        let mut warn_if = |applies: bool, warning: &str| warnings.extend(applies.then(|| warning.to_owned()));
        warn_if(
            draft.continuity.head_changed && state.last_request().is_some(),
            "cache_lost: The model, the system prompt or the tools changed, so the provider's cache starts again.",
        );
        warn_if(
            draft.bare_until > state.bare_until,
            "reasoning_stripped: Earlier reasoning was signed for a prefix that has changed, so it is left out from now on.",
        );
        warn_if(
            outcome.lacks_summary,
            "summary_missing: The ceiling was reached with no usable summary, so the record was made without a model.",
        );
        warn_if(
            outcome.clip.is_some(),
            "shortened: The newest turn was too large, so only the ends of its largest parts are sent.",
        );
        warn_if(
            self.call.request.overflow == Some(Overflow::Unrelated),
            "not_an_overflow: The error given as `overflow` is about a rate limit, so it was ignored.",
        );
        warn_if(
            self.counter.take_failure(),
            "tokenizer_failed: `tokenizer.count` threw or gave no count for some text, which was estimated instead.",
        );
        if !model.known && model.prices.is_none() && !model.name.is_empty() {
            warnings.push(format!(
                "unknown_model: \"{}\" is not known, so usual prices and cache rules are assumed.",
                model.name
            ));
        }
        for mend in draft.layout.mends.iter().rev().take(5).rev() {
            let index = self.transcript.entries[mend.entry].source;
            warnings.push(format!(
                "mended: history[{index}] has {}, which the provider would reject. The request is mended.",
                mend.what
            ));
        }
        warnings.dedup();
        warnings
    }

    fn commit(&mut self, changes: Changes) -> Done {
        let Changes { done, compaction, .. } = changes;
        let (state, transcript) = (&mut self.state, &self.transcript);
        tie_new_facts(state, transcript);
        state.seen.update(transcript, transcript.len());
        for (id, before) in changes.placed {
            state.facts.iter_mut().filter(|fact| fact.id == id).for_each(|fact| fact.before = Some(before));
        }
        if let Some(clip) = changes.clip {
            state.clips.retain(|earlier| earlier.from < clip.from);
            state.clips.push(clip);
        }
        state.bare_until = changes.bare_until;
        state.calibration.note_request(changes.extends);
        match self.call.request.overflow {
            Some(Overflow::Tokens { .. }) => state.max_raw = Some(changes.max_raw),
            Some(Overflow::Bytes) => state.max_bytes = Some(changes.max_bytes),
            _ => {}
        }
        if let Some((turn, _)) = changes.turn.as_ref().filter(|_| state.last_request().is_some()) {
            state.expired_permille = (state.expired_permille * 63 + 1000 * u32::from(!turn.is_cache_alive)) / 64;
        }
        state.sent = Some(changes.sent);
        state.rent = to_nano(crate::base::cost::from_nano(state.rent) + changes.waste);
        state.requested_by_agent &= done.cause == crate::decide::Cause::Preparing;
        if let Some((turn, growth)) = changes.turn {
            let costs = CostModel::learnt(&self.settings, state);
            state.tally.add_turn(turn, growth, &costs);
        }
        if changes.job.is_some() {
            state.preparing_until = (self.call.request.now + self.settings.timeout_ms).min(9e15) as u64;
            self.job = changes.job;
        }
        if let Some((checkpoint, record)) = compaction {
            state.add_checkpoint(checkpoint);
            // A reminder changes the checkpoint too, but removes nothing.
            if done.compacted {
                state.rent = 0;
            }
            self.record = self.record_key().map(|key| (key, record));
        }
        self.state.counts =
            Counts::of(&self.transcript, self.state.upto(), self.record.as_ref().map(|(_, record)| record));
        self.shown = Some(changes.shown);
        self.warnings.clear();
        done
    }
}

/// A fact belongs to the history that it was learnt in: for one from the agent's tool, that includes the call.
fn tie_new_facts(state: &mut State, transcript: &crate::history::Transcript) {
    let new = state.seen.anchor.0.min(transcript.len())..transcript.len();
    for fact in state.facts.iter_mut().filter(|fact| fact.anchor.is_none_or(|anchor| anchor == state.seen.settled)) {
        let makes_it = |part: &crate::history::Part| {
            part.call().is_some_and(|call| call.name == tools::REMEMBER) && part.plain().contains(fact.text.trim())
        };
        let call = transcript.parts(new.clone()).find(|(_, part)| makes_it(part)).map(|(id, _)| id.entry + 1);
        if let Some(len) = call.or(fact.anchor.is_none().then_some(transcript.len())).filter(|&len| len > 0) {
            fact.anchor = Some(Anchor::at(transcript, len));
        }
    }
}
