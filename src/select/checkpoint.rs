//! Shares the record's space out, in order of what is hardest to get back.

use super::actions::Evidence;
use super::budget::Budget;
use super::dialogue::Dialogue;
use super::plan::Plan;
use super::working_set::{self, Scope};
use super::writer::Writer;
use super::{Allowance, Contents, SummarySource, earlier, look_back, part_of};
use crate::base::estimate::estimate;
use crate::base::{order, text};
use crate::reading::files::Files;
use crate::reading::{Inputs, Reading, pins};
use crate::state::{Anchor, Checkpoint, Item, Passage, ShownSummary, State};
use std::ops::Range;

/// The summary's delimiters and its note.
const SUMMARY_FRAME_TOKENS: u32 = 36;
/// How far back a compaction reads. Of what lies before that, only what the last record held can stay.
const LOOK_BACK_ENTRIES: usize = 4000;

/// The entries that a record up to `cut` is chosen from. They take in the live turns, which show what is in use.
pub fn range_to_read(inputs: &Inputs, state: &State, cut: usize) -> Range<usize> {
    let transcript = inputs.transcript;
    let is_migrated = state.decisions.checkpoint().is_some_and(|last| last.awaits_body.is_some());
    let start = look_back(transcript, cut, LOOK_BACK_ENTRIES).min(if is_migrated { 0 } else { state.decisions.upto() });
    let spans_messages = inputs.settings.format.rules().replies_span_messages;
    let start =
        if start < transcript.len() { pins::step_around(transcript, start, spans_messages).start } else { start };
    start..transcript.len()
}

/// The checkpoint for a plan, with a record that chooses about `space` tokens at most.
pub fn checkpoint(inputs: &Inputs, state: &State, contents: &Contents, plan: &Plan, space: u32) -> Checkpoint {
    let (transcript, last) = (inputs.transcript, state.decisions.checkpoint());
    let mut checkpoint = Checkpoint {
        upto: plan.cut,
        // It takes over items of the last one, whose own entries the history may have lost.
        anchor: Anchor::at(transcript, plan.cut).or_longer(last.map(|last| last.anchor).unwrap_or_default()),
        made_at: transcript.len(),
        kept: plan.kept.clone(),
        shortens_kept: plan.shortens_kept,
        facts_below: state.facts.next_id,
        serial: inputs.carried_record().map(|_| Anchor::at(transcript, plan.cut).chain.short()),
        ..Checkpoint::default()
    };
    let mut left = space;
    checkpoint.task_bytes =
        state.seen.task.len().max(inputs.opening.task.map_or(0, |task| transcript.entries[task].first_text().len()));
    if inputs.opening.task.is_none() {
        checkpoint.task_bytes = checkpoint.task_bytes.min(space as usize);
        left = left.saturating_sub(estimate(text::head(&state.seen.task, checkpoint.task_bytes)));
    }
    if let (Some(summary), true) = (state.decisions.summary_before(plan.cut), contents.summary != SummarySource::None) {
        let (tokens, room) = (estimate(&summary.text).max(1), part_of(left.saturating_sub(SUMMARY_FRAME_TOKENS), 0.95));
        let bytes = (summary.text.len() as u64 * u64::from(room.min(tokens)) / u64::from(tokens)) as usize;
        checkpoint.summary = Some(ShownSummary { id: summary.id, bytes });
        checkpoint.anchor = checkpoint.anchor.or_longer(summary.anchor);
        left = left.saturating_sub(tokens.min(room) + SUMMARY_FRAME_TOKENS);
    }
    checkpoint.body = body(inputs, state, contents, &checkpoint, left);
    checkpoint
}

/// Everything in a record that comes after its summary.
pub fn body(inputs: &Inputs, state: &State, contents: &Contents, checkpoint: &Checkpoint, tokens: u32) -> Passage {
    let (cut, kept) = (checkpoint.upto, inputs.stretches(&checkpoint.kept, checkpoint.upto));
    let summary = state.decisions.summaries.iter().find(|summary| checkpoint.shows(summary));
    let summarized = summary.map_or(0, |summary| summary.upto);
    let range = range_to_read(inputs, state, cut);
    let lists_actions = contents.actions.share > 0.0;
    let reading = if !lists_actions && contents.reports.share == 0.0 {
        Reading::of_speech(inputs.transcript, range)
    } else {
        Reading::of(inputs.transcript, range, inputs.settings)
    };
    let mut writer = Writer::new(inputs.transcript);
    let earlier = earlier::items(inputs, state, reading.range.start, &mut writer);
    let mut dialogue = Dialogue::new(inputs, &reading, &earlier, cut, &kept, summarized);
    let mut budget = Budget { tokens, bytes: checkpoint.spare_bytes() }.less(dialogue.frames());
    let is_left_to_summary = contents.summary_is_enough && summarized == cut;

    budget.lend(contents.words, |budget| dialogue.keep_words(budget));
    budget.lend(if is_left_to_summary { Allowance::NONE } else { contents.reports }, |budget| {
        dialogue.keep_reports(budget)
    });
    budget.lend(contents.replies, |budget| dialogue.keep_replies(budget));
    if !lists_actions || is_left_to_summary {
        return Passage::of(&dialogue.into_items());
    }
    let files = Files::replay(&reading, cut, inputs.carried_record());
    let evidence = budget
        .lend(contents.actions, |budget| Evidence::choose(inputs, &reading, &files, &earlier, (cut, &kept), budget));

    let mut quoted: Vec<_> = dialogue.quoted().collect();
    let said = dialogue.into_items();
    let mut chosen = working_set::Chosen::default();
    if contents.has_working_set {
        let mut so_far = summary.map_or(String::new(), |summary| summary.text.clone() + "\n");
        said.iter().chain(evidence.items()).for_each(|item| item.write(&mut writer.ranks, &mut so_far));
        quoted.extend(evidence.whole_calls(&reading, &so_far));
        order::sort_by(&mut quoted, |id| [id.entry, id.part]);
        let scope = Scope { cut, kept: &kept, quoted: &quoted, in_prompt: &so_far, only_files: None };
        chosen = working_set::choose(inputs, state, &reading, &files, &scope, budget);
    }
    let is_shown = |line: &Item| {
        let line = line.text(&mut writer.ranks);
        let path = line.strip_prefix("- ").map(str::trim_end);
        chosen.files.iter().any(|&file| path == Some(&files.list[file].shown_path))
    };
    let mut items = chosen.items;
    items.extend(evidence.into_items(is_shown, &[chosen.parts, quoted].concat()));
    items.extend(said);
    Passage::of(&items)
}

/// Whether so little has been said since the last summary that a record can quote it all, and a call can be saved.
pub fn quotes_all_that_matters(inputs: &Inputs, state: &State, contents: &Contents, plan: &Plan) -> bool {
    let Some(summary) = state.decisions.summary_before(plan.cut) else { return false };
    let reading = Reading::of(inputs.transcript, summary.upto..plan.cut, inputs.settings);
    let kept = inputs.stretches(&plan.kept, plan.cut);
    let mut dialogue = Dialogue::new(inputs, &reading, &[], plan.cut, &kept, summary.upto);
    // The least that the record is sure to have for any one of them.
    let mut budget =
        Budget { tokens: part_of(plan.space, 0.08).min(part_of(contents.replies.most_tokens, 0.9)), bytes: 2000 };
    dialogue.keep_words(&mut budget);
    dialogue.keep_reports(&mut budget);
    dialogue.keep_replies(&mut budget);
    let quoted: Vec<_> = dialogue.quoted().collect();
    let is_quoted = |result| quoted.contains(&result);
    dialogue.is_complete()
        && inputs.carried_record().is_none_or(|(id, _)| id.entry < summary.upto)
        && reading.actions.iter().all(|action| !action.output_matters() || action.result.is_some_and(is_quoted))
}
