//! The working set: the earlier text most likely to be needed again, for as long as that pays for its place.

mod chunking;
pub mod gather;
pub mod pool;
mod select;
mod staleness;
pub mod worth;

use crate::base::cost::{CostModel, USUAL_CARRYING_SHARE};
use crate::base::models::Vendor;
use crate::history::action::How;
use crate::request::{Layout, place_for_note};
use crate::scene::Method;
use crate::scene::Scene;
use crate::state::{Anchor, Checkpoint, Excerpts, Reminder};
use gather::{Scope, gather};
use select::{Budget, select};
use std::ops::Range;

/// How much of the agent's own prose the record quotes while no summary covers it.
pub const NOTES_TOKENS: u32 = 1200;
/// At the default `retention` and usual prices, text earns a place at this chance of reuse for each token.
const USUAL_BAR: f64 = 3.2e-5;
/// The record leaves this much of a checkpoint's stored bytes to its reminders.
const REMINDER_BYTES: usize = 3000;

/// The least chance of reuse for each token that earns a place. Dear storage raises it, and so do frequent pauses.
fn bar(scene: &Scene) -> f32 {
    let carrying = CostModel::of(scene).carrying_share().clamp(USUAL_CARRYING_SHARE, 0.3);
    let rewriting = f64::from(scene.state.expired_permille) / 1000.0;
    let wanted = scene.settings.retention_factor();
    (USUAL_BAR * (carrying + rewriting) / USUAL_CARRYING_SHARE / (wanted * wanted)) as f32
}

/// The excerpts and names for a checkpoint whose record is `so_far`.
pub fn choose(scene: &Scene, checkpoint: &Checkpoint, kept: &[Range<usize>], so_far: &str, tokens: u32) -> Excerpts {
    let earlier = scene.state.checkpoint().map_or(&[][..], |last| &last.working_set.spans);
    let scope = Scope { cut: checkpoint.upto, end: scene.transcript.len(), kept, earlier, files: &[] };
    let mut pool = gather(scene.transcript, &scope);
    pool.cover(so_far);
    let bytes = checkpoint.spare_bytes().saturating_sub(REMINDER_BYTES);
    select(scene.transcript, pool, Budget { tokens, bytes, bar: bar(scene) }).0
}

/// An edit makes the rest of its file likely to be needed. Adding that text breaks no cache.
pub fn reminder(scene: &Scene, layout: &Layout, checkpoint: &Checkpoint, tokens: u32) -> Option<Reminder> {
    const MOST_FILES: usize = 16;
    /// The note has less time than the record to pay for being written.
    const MARKUP: f32 = 1.3;
    const LEAST_STEPS_SERVED: f32 = 0.02;
    let (transcript, end) = (scene.transcript, scene.transcript.len());
    // Some APIs reject a user message straight after a result, and Gemini may answer one with nothing.
    let model = &scene.settings.model;
    if scene.settings.method() != Method::WorkingSet || !model.known || model.vendor == Vendor::Google {
        return None;
    }
    let actions = transcript.parts(scene.state.seen.anchor.0..end).filter(|(id, _)| transcript.is_action(*id));
    let edits = actions.flat_map(|(_, part)| &part.action().files).filter(|touch| touch.how == How::Edited);
    let files: Vec<_> = edits.map(|touch| &*touch.path).take(MOST_FILES).collect();
    if files.is_empty() {
        return None;
    }
    let (kept, earlier) = (&scene.stretches(&checkpoint.kept, checkpoint.upto), &checkpoint.working_set.spans);
    let mut pool = gather(transcript, &Scope { cut: checkpoint.upto, end, kept, earlier, files: &files });
    if pool.chunks.is_empty() {
        return None;
    }
    checkpoint.all_excerpts().for_each(|excerpts| pool.cover_spans(&excerpts.spans));
    pool.names.list.iter_mut().for_each(|name| name.covered = true);
    let budget = Budget { tokens, bytes: checkpoint.spare_bytes().saturating_sub(100), bar: bar(scene) * MARKUP };
    let (excerpts, served) = select(transcript, pool, budget);
    let (anchor, before) = (Anchor::at(transcript, end), place_for_note(scene, &layout.live));
    (served >= LEAST_STEPS_SERVED && !excerpts.spans.is_empty()).then_some(Reminder { anchor, before, excerpts })
}
