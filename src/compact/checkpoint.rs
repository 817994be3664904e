//! Shares the record's space out, in order of what is hardest to get back.

use super::plan::Plan;
use super::{carried_record, ledger, quotes, working_set};
use crate::base::estimate::estimate;
use crate::base::text;
use crate::history::markup;
use crate::record::Record;
use crate::scene::Method;
use crate::scene::Scene;
use crate::state::{Anchor, Checkpoint, Span};

const TASK_BYTES: usize = 1500;
/// A block's delimiters and its note.
const HEADING_TOKENS: u32 = 45;

fn share(tokens: u32, share: f64) -> u32 {
    (f64::from(tokens) * share) as u32
}

fn spend(left: &mut u32, scene: &Scene, spans: &[Span]) {
    let tokens: u32 = spans.iter().map(|span| estimate(span.text(scene.transcript)) + 8).sum();
    *left = left.saturating_sub(tokens + if spans.is_empty() { 0 } else { HEADING_TOKENS });
}

/// The checkpoint for a plan, with a record that chooses about `space` tokens at most.
pub fn checkpoint(scene: &Scene, plan: &Plan, space: u32) -> Checkpoint {
    let (transcript, state, method, cut) = (scene.transcript, scene.state, scene.settings.method(), plan.cut);
    let kept = scene.stretches(&plan.kept, cut);
    let mut left = space;
    let mut checkpoint = Checkpoint {
        upto: cut,
        // With nothing of its own left in the history, it stays tied to what its predecessor was.
        anchor: Anchor::at(
            transcript,
            state.checkpoint().filter(|_| state.lost > 0).map_or(cut, |last| last.anchor.0.max(cut)),
        ),
        made_at: transcript.len(),
        kept: plan.kept.clone(),
        shortens_kept: plan.shortens_kept,
        facts_below: state.next_id(),
        request: quotes::open_request(scene, cut),
        ..Checkpoint::default()
    };
    let task = scene.opening.task.map(|task| transcript.entries[task].first_text());
    let task = task.or(state.checkpoint().map(|last| &*last.task)).unwrap_or("");
    checkpoint.task =
        text::head(task, if scene.opening.task.is_some() { TASK_BYTES } else { TASK_BYTES.min(space as usize) }).into();

    let summary = state.summaries.iter().rfind(|summary| summary.upto <= cut).filter(|_| method != Method::Forget);
    if let Some(summary) = summary {
        let (tokens, room) = (estimate(&summary.text).max(1), share(left, 0.9));
        let bytes = (summary.text.len() as u64 * u64::from(room.min(tokens)) / u64::from(tokens)) as usize;
        checkpoint.summary = Some((summary.id, bytes));
        left = left.saturating_sub(tokens.min(room) + 10);
    }
    let mut prose = quotes::agent_prose(scene, summary.map_or(0, |summary| summary.upto)..cut, &kept);
    if let (None, Some((id, record))) = (summary, carried_record(transcript)) {
        prose.splice(0..0, markup::blocks(record, markup::SUMMARY).map(|(_, body)| Span::new(id, body)));
    }
    let is_summarized = summary.is_some_and(|summary| summary.upto == cut);

    let words = match method {
        Method::Forget => left.min(1500),
        Method::WorkingSet => share(left, 0.6),
        _ => share(left, if is_summarized { 0.85 } else { 0.65 }),
    };
    checkpoint.words =
        quotes::user_words(scene, cut, &kept, words.saturating_sub(HEADING_TOKENS), method == Method::Forget);
    spend(&mut left, scene, &checkpoint.words);
    if method == Method::Forget {
        return checkpoint;
    }

    let notes = if method == Method::WorkingSet {
        share(left, 0.4).min(working_set::NOTES_TOKENS)
    } else {
        share(left, 0.6).min(4000)
    };
    checkpoint.notes = quotes::agent_notes(scene, &prose, notes.saturating_sub(HEADING_TOKENS / 3));
    spend(&mut left, scene, &checkpoint.notes);
    match method {
        Method::WorkingSet => {
            checkpoint.ledger = ledger::ledger(scene, cut, share(left, 0.35), 10);
            let so_far = Record::text(scene, &checkpoint);
            let lists = [&checkpoint.ledger.changed, &checkpoint.ledger.examined, &checkpoint.ledger.commands];
            left = left.saturating_sub(
                lists.into_iter().flatten().map(|item| estimate(item) + 3).sum::<u32>() + HEADING_TOKENS,
            );
            checkpoint.working_set = working_set::choose(scene, &checkpoint, &kept, &so_far, left);
        }
        Method::Summary if is_summarized => {}
        _ => checkpoint.ledger = ledger::ledger(scene, cut, left, 30),
    }
    checkpoint
}
