//! Writes a checkpoint out as the record and its reminders. The same checkpoint always gives the same text.

use crate::base::hash::Hash;
use crate::base::text;
use crate::formats::tools::{Offered, RECALL};
use crate::history::{MESSAGE_OVERHEAD, Role, markup};
use crate::reading::Inputs;
use crate::state::{Checkpoint, Passage, State, Summary};
use std::rc::Rc;

const OPENING: &str = "Earlier turns were condensed into this record, which is not a new request. What follows it is newer. \
    Only text marked ctx:user is the user's word. If you need something that is not here, ask or look again rather than assume.";

#[derive(Clone)]
pub struct Record {
    /// The record itself, then its reminders.
    pub texts: Vec<Written>,
}

#[derive(Clone)]
pub struct Written {
    pub text: Rc<str>,
    pub tokens: u32,
    pub fingerprint: Hash,
}

impl Written {
    fn new(inputs: &Inputs, state: &State, text: String) -> Written {
        let fingerprint = Role::User.fingerprint_of_text(&text);
        let known = state.counts.of_record_text(fingerprint.short());
        let tokens = known.unwrap_or_else(|| inputs.counter.text(&text) + MESSAGE_OVERHEAD);
        Written { tokens, fingerprint, text: text.into() }
    }

    pub fn reminder(inputs: &Inputs, state: &State, body: &Passage) -> Written {
        let mut text = String::new();
        body.write(inputs.transcript, &mut text);
        Written::new(inputs, state, markup::note(&text))
    }
}

fn frame(offered: Offered) -> String {
    let recall = if offered.recall {
        format!(" The {RECALL} tool returns any earlier message, by a reference such as m12kq or by search.")
    } else {
        String::new()
    };
    [markup::RECORD_START, OPENING, &recall, "\n"].concat()
}

impl Record {
    pub fn of(inputs: &Inputs, state: &State, checkpoint: &Checkpoint) -> Record {
        let mut text = frame(inputs.preamble.offered);
        let facts = state.facts.list.iter().filter(|fact| fact.id < checkpoint.facts_below);
        let facts: String = facts.map(|fact| markup::fact_item(&fact.text)).collect();
        if !facts.is_empty() {
            text.extend([markup::open(markup::FACTS, ""), facts, markup::close(markup::FACTS)]);
        }
        if inputs.opening.task.is_none() {
            markup::quoted_block(markup::TASK, "", text::head(&state.seen.task, checkpoint.task_bytes), &mut text);
        }
        if let Some((summary, shown)) = Record::summary(state, checkpoint) {
            // Without this, an old "not yet fixed" would read as the state of things.
            let reach = if summary.upto < checkpoint.upto {
                format!(
                    "It stops before {}. Later turns, partly quoted below, may have overtaken it.",
                    inputs.reference(summary.upto)
                )
            } else {
                "It reaches to the end of the condensed turns.".into()
            };
            markup::quoted_block(markup::SUMMARY, &reach, shown, &mut text);
        }
        checkpoint.body.write(inputs.transcript, &mut text);
        text.extend(checkpoint.serial.map(markup::serial));
        let record = Written::new(inputs, state, text + markup::RECORD_END);
        let reminders = checkpoint.reminders.iter().map(|reminder| Written::reminder(inputs, state, &reminder.body));
        Record { texts: [record].into_iter().chain(reminders).collect() }
    }

    pub fn strings(&self) -> Vec<String> {
        self.texts.iter().map(|written| written.text.to_string()).collect()
    }

    /// The summary that a checkpoint shows, and as much of its text as there was room for.
    pub fn summary<'s>(state: &'s State, checkpoint: &Checkpoint) -> Option<(&'s Summary, &'s str)> {
        let summary = state.decisions.summaries.iter().find(|summary| checkpoint.shows(summary))?;
        Some((summary, text::head(&summary.text, checkpoint.summary?.bytes)))
    }
}
