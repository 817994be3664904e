//! The model calls to replay: what each one sent, and when.

use super::luck::Luck;
use super::recording::{RecordedCall, RecordedUsage, Recording};
use crate::history::{Role, Transcript};
use crate::reading::Structure;
use std::collections::BTreeMap;

/// Between calls whose time was not recorded.
pub const USUAL_PAUSE_MS: f64 = 10_000.0;

#[derive(Clone, Copy)]
pub struct Call {
    /// How many entries it sent, and how many messages those come from.
    pub entries: usize,
    pub up_to: usize,
    pub at: f64,
    pub is_timed: bool,
    pub usage: Option<RecordedUsage>,
    /// How many times the recorded agent had compacted. After the first, `usage` is not of these entries.
    pub compactions: u32,
    pub luck: Luck,
}

pub fn find(history: &Transcript, recording: &Recording) -> Vec<Call> {
    let entries = history.entries.as_slice();
    let sent_by = |call: &RecordedCall| entries.partition_point(|entry| entry.source < call.up_to);
    let mut calls: BTreeMap<_, _> = recording.calls.iter().map(|call| (sent_by(call), Some(call))).collect();
    let mut replies = Structure::of(history, 0..history.len(), recording.format.rules()).turns;
    // A request body ends where the next reply would start.
    replies.extend(entries.last().filter(|last| last.role != Role::Assistant).map(|_| entries.len()));
    // Recorded calls are exact where messages are ambiguous, but some logs hold only a few of them.
    if calls.len() * 2 < replies.len() {
        replies.into_iter().for_each(|reply| _ = calls.entry(reply).or_default());
    }
    calls.remove(&0);

    let mut last_at: Option<f64> = None;
    let first_at = calls.values().enumerate().find_map(|(index, call)| Some((index, (*call)?.at?)));
    let start = first_at.map_or(0.0, |(index, at)| (at - index as f64 * USUAL_PAUSE_MS).max(0.0));
    let mut compactions = 0;
    let call = |(sent, recorded): (usize, Option<&RecordedCall>)| {
        let recorded_at = recorded.and_then(|call| call.at);
        let at = last_at.map_or(start, |last| recorded_at.map_or(last + USUAL_PAUSE_MS, |at| at.max(last)));
        last_at = Some(at);
        compactions = recorded.map_or(0, |call| call.compactions).max(compactions);
        Call {
            entries: sent,
            up_to: entries[sent - 1].source + 1,
            at,
            is_timed: recorded_at.is_some(),
            usage: recorded.and_then(|call| call.usage),
            compactions,
            luck: Luck::default(),
        }
    };
    calls.into_iter().map(call).collect()
}
