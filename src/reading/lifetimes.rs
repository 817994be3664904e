//! The four lifetimes. `sort` reports them, and a compaction acts on the same ones.

use super::files::{Doubt, File, Files};
use super::{Action, Inputs, Outcome, Reading, Structure, Voice, Yield, closes_request, pins, voice};
use crate::history::PartId;
use crate::settings::ToolRule;
use serde::Serialize;

/// From the shortest lifetime to the longest.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Drop,
    Summarize,
    Recent,
    Pinned,
}

/// What a part is, if it is to be kept while there is room and summarised after that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Matter {
    UserWords,
    Instruction,
    /// The reply after which the user spoke.
    Reply,
    /// What the agent said while it worked.
    Narration,
    Plan,
    Report,
}

pub fn matter(reading: &Reading, id: PartId) -> Option<Matter> {
    let (transcript, action) = (reading.transcript, reading.action(id));
    let part = transcript.part(id)?;
    if let Some(action) = action.filter(|action| action.result == Some(id) || !part.is_text()) {
        let is_current = action.superseded_by.is_none() && action.rule != Some(ToolRule::Drop);
        return if action.call == id {
            (is_current && action.states_plan()).then_some(Matter::Plan)
        } else {
            (is_current && (action.yields == Yield::Report || action.rule.is_some())).then_some(Matter::Report)
        };
    }
    match voice(transcript, id.entry) {
        // Its call is gone, so nothing shows what it is.
        _ if part.result().is_some() => None,
        Voice::User => Some(Matter::UserWords),
        Voice::System if part.is_text() => Some(Matter::Instruction),
        Voice::Agent if part.is_text() && closes_request(transcript, id.entry) => Some(Matter::Reply),
        Voice::Agent if part.is_text() => Some(Matter::Narration),
        _ => None,
    }
}

#[derive(Debug, Serialize)]
pub struct Sorted {
    pub index: usize,
    pub category: Category,
    pub reason: String,
    pub tokens: u32,
}

fn reason_to_keep(matter: Matter) -> &'static str {
    match matter {
        Matter::UserWords => "the user's words: quoted for as long as there is room",
        Matter::Instruction => "a standing instruction: sent whole for as long as there is room",
        Matter::Reply => "the reply that finished a sub-task",
        Matter::Narration => "the agent's conclusions and decisions",
        Matter::Plan => "a plan or a text that the agent gave to a tool",
        Matter::Report => "a report, an answer or instructions that came through a tool",
    }
}

fn reason_to_drop(reading: &Reading, files: &Files, action: &Action, id: PartId) -> String {
    let message = |entry: usize| reading.transcript.entries[entry].source;
    if let Some(later) = action.superseded_by {
        let how = if action.repeated_by == Some(later) { "makes the same call" } else { "takes its place" };
        return format!("superseded: message {} {how}", message(later));
    }
    let read = action.intent.touches.iter().filter(|touch| !touch.effect.is_change());
    let read: Vec<_> = read.filter_map(|touch| Some(&files.list[files.find(action, touch)?])).collect();
    let is_later = |entries: &[usize]| entries.last().copied().filter(|&last| last > action.call.entry);
    if let Some((file, later)) = read.iter().find_map(|file| Some((file, is_later(&file.changes)?))) {
        return format!("superseded: message {} changes {}", message(later), file.path);
    }
    // The later calls that named a file or may have changed it, with no proof of what they did.
    let later_doubt = |file: &&File| match file.doubts.last()? {
        Doubt::MayHaveChanged(later) if reading.actions[*later].call.entry > action.call.entry => Some(*later),
        _ => None,
    };
    let doubted = read.iter().find_map(|file| Some((file, later_doubt(file)?)));
    if let Some((file, later)) = doubted.filter(|(_, later)| files.attempts.contains(later)) {
        return format!("superseded: message {} may change {}", message(reading.actions[later].call.entry), file.path);
    }
    let is_used_later = |file: &&File| is_later(&file.looks).is_some() || file.last_named > action.call.entry;
    let reason = if action.rule == Some(ToolRule::Drop) {
        "dropped by the caller's rule for this tool"
    } else if action.call == id {
        "a call that has been answered"
    } else if action.outcome == Outcome::Failed {
        "a failed attempt that the agent has moved on from"
    } else if action.output.trim().is_empty() && !action.has_attachment {
        "a call that led nowhere: its output is empty"
    } else if doubted.is_none() && !read.is_empty() && !read.iter().any(is_used_later) {
        "a read that led nowhere: no later call reads or changes the file"
    } else {
        "tool output that the agent has acted on"
    };
    reason.into()
}

/// An entry lives as long as its longest-lived part.
fn sort_old_entry(reading: &Reading, files: &Files, index: usize) -> (Category, String) {
    let parts = || reading.transcript.parts(index..index + 1);
    if voice(reading.transcript, index) == Voice::Ours {
        return (Category::Summarize, "an earlier record, which the next one replaces".into());
    }
    if let Some(matter) = parts().find_map(|(id, _)| matter(reading, id)) {
        return (Category::Summarize, reason_to_keep(matter).into());
    }
    let actions = parts().filter_map(|(id, part)| Some((id, reading.action(id)?, part.text.len())));
    match actions.max_by_key(|(_, _, bytes)| *bytes) {
        Some((id, action, _)) if action.call != id && action.output_matters() => {
            (Category::Summarize, reason_to_keep(Matter::Report).into())
        }
        Some((id, action, _)) => (Category::Drop, reason_to_drop(reading, files, action, id)),
        None => (Category::Drop, "reasoning or provider data for a turn that is over".into()),
    }
}

pub fn sort(inputs: &Inputs, keep_turns: usize) -> Vec<Sorted> {
    let Inputs { transcript, settings, counter, .. } = *inputs;
    let all = 0..transcript.len();
    let reading = Reading::of(transcript, all.clone(), settings);
    let files = Files::replay(&reading, all.end, None);
    let recent = Structure::of(transcript, all.clone(), settings.format.rules()).recent(transcript, keep_turns);
    let (pinned, ruled) = (inputs.stretches(&[], all.end), pins::kept_by_rule(inputs, all.clone()));
    let ruled = inputs.stretches(&ruled, all.end);
    let because = |category, reason: &str| (category, reason.to_owned());
    let system = transcript.system.iter().map(|entry| (entry, because(Category::Pinned, "the system prompt")));
    let body = transcript.entries.iter().enumerate().map(|(index, entry)| {
        let lifetime = if inputs.is_pinned(index) && (index < inputs.opening.end || inputs.opening.task == Some(index))
        {
            because(Category::Pinned, "the original task")
        } else if pins::covers(&pinned, index) {
            because(Category::Pinned, "pinned by the caller, or needed by the provider")
        } else if index >= recent {
            (Category::Recent, format!("within the last {keep_turns} turns"))
        } else if pins::covers(&ruled, index) {
            because(
                Category::Summarize,
                "kept word for word by the caller's rule for this tool, unless the ceiling forbids it",
            )
        } else {
            sort_old_entry(&reading, &files, index)
        };
        (entry, lifetime)
    });
    let mut sorted: Vec<Sorted> = Vec::new();
    for (entry, (category, reason)) in system.chain(body) {
        let tokens = counter.entry(entry) + counter.parts(&entry.reasoning);
        match sorted.last_mut() {
            // A message of several steps lives as long as its longest-lived one.
            Some(last) if last.index == entry.source => {
                last.tokens = last.tokens.saturating_add(tokens);
                if category >= last.category {
                    (last.category, last.reason) = (category, reason);
                }
            }
            _ => sorted.push(Sorted { index: entry.source, category, reason, tokens }),
        }
    }
    sorted
}
