//! Keeps the requests of one run, for a viewer to ask for turn after turn.

use super::Replay;
use super::needs::Needs;
use super::recording::Paths;
use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::engine::{Done, Removed, Shown};
use serde::Serialize;
use serde_json::Value;

pub struct Requests {
    /// The turn of the first that is kept.
    first: usize,
    made: Vec<Made>,
    /// Of the whole run, had it not stopped.
    turns: usize,
    /// Why there are no more, if the run stopped early.
    stopped: Option<String>,
    paths: Paths,
}

struct Made {
    done: Done,
    /// Lists of removals are long and alike, so `done` lacks this many that the list before it starts with.
    shared_removals: usize,
}

#[derive(Serialize)]
pub struct Request<'r> {
    done: &'r Done,
    shown: Option<Shown>,
    paths: Paths,
}

fn index_of(turn: &Node, turns: usize) -> Result<usize> {
    let index = turn.number().filter(|turn| turn.fract() == 0.0 && (0.0..turns as f64).contains(turn));
    index.map(|index| index as usize).ok_or_else(|| {
        let found = turn.describe();
        Code::InvalidOptions.because(format!("`turn` must be an index into the run's {turns} turns, not {found}."))
    })
}

impl Requests {
    /// The request at `turn` under one policy, as the same replay makes it, and any others that come cheaply.
    pub fn around(input: &Node, options: &Value, policy: &Node, turn: &Node) -> Result<Requests> {
        let mut replay = Replay::new(input, options)?;
        let (policy, turns) = (replay.options.named(policy)?, replay.calls.len());
        let turn = index_of(turn, turns)?;
        replay.run_uncompacted()?;
        // With no compaction, only the request before bears on this one: it decides where markers go.
        let calls = if policy.compacts() { 0..turns } else { turn.saturating_sub(1)..turn + 1 };
        let (mut made, mut last_removals) = (Vec::new(), Vec::<Removed>::new());
        let run = replay.run(&policy, calls.clone(), &Needs::default(), &mut |mut done| {
            let mut shared_removals = 0;
            if let Some(shown) = &mut done.shown {
                let is_same = |(old, new): &(&Removed, &Removed)| (old.entry, old.how) == (new.entry, new.how);
                shared_removals = last_removals.iter().zip(&shown.removed).take_while(is_same).count();
                let new = shown.removed[shared_removals..].to_vec();
                last_removals = std::mem::replace(&mut shown.removed, new);
            }
            if !policy.compacts() {
                done.reason = "This run never compacts.".into();
            }
            made.push(Made { done, shared_removals });
        })?;
        Ok(Requests { first: calls.start, made, turns, stopped: run.figures.error, paths: replay.recording.paths })
    }

    /// Whether `at` can answer for `turn`.
    pub fn covers(&self, turn: &Node) -> bool {
        let kept = self.first + usize::from(self.first > 0)..self.first + self.made.len();
        self.stopped.is_some() || index_of(turn, self.turns).is_ok_and(|turn| kept.contains(&turn))
    }

    pub fn at(&self, turn: &Node) -> Result<Request<'_>> {
        let index = index_of(turn, self.turns)?.checked_sub(self.first);
        let Some(so_far @ [.., made]) = index.and_then(|index| self.made.get(..=index)) else {
            return Err(Code::CannotFit.because(self.stopped.as_deref().unwrap_or("The run made no such request.")));
        };
        let (mut removed, mut last_shown) = (Vec::new(), None);
        for (shown, shared) in so_far.iter().filter_map(|made| Some((made.done.shown.as_ref()?, made.shared_removals)))
        {
            removed.truncate(shared);
            removed.extend_from_slice(&shown.removed);
            last_shown = Some(shown);
        }
        let shown = last_shown.map(|shown| Shown { removed, runs: Vec::new(), record: shown.record.clone() });
        Ok(Request { done: &made.done, shown, paths: self.paths })
    }
}
