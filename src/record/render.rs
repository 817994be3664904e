//! Writes a checkpoint out. The text depends only on the entries that it covers, so it stays the same until the next one.

use super::excerpts::{is_labelled, write_excerpts};
use crate::base::hash::Hash;
use crate::base::text;
use crate::formats::tools::{Offered, RECALL};
use crate::history::MESSAGE_OVERHEAD;
use crate::history::Role;
use crate::history::markup;
use crate::history::markup::{block, list_item, quote, quoted_block};
use crate::scene::Scene;
use crate::state::{Checkpoint, Excerpts, Span};
use std::fmt::Write;
use std::rc::Rc;

/// The record itself, then its reminders.
#[derive(Clone)]
pub struct Record(pub Vec<Written>);

#[derive(Clone)]
pub struct Written {
    pub text: Rc<str>,
    pub tokens: u32,
    pub fingerprint: Hash,
}

impl Written {
    fn new(scene: &Scene, text: String) -> Written {
        let fingerprint = Role::User.fingerprint_of_text(&text);
        let known = scene.state.counts.of_record_text(fingerprint.short());
        let tokens = known.unwrap_or_else(|| scene.counter.text(&text) + MESSAGE_OVERHEAD);
        Written { tokens, fingerprint, text: text.into() }
    }

    pub fn reminder(scene: &Scene, excerpts: &Excerpts) -> Written {
        let mut body = String::from(markup::REMINDER_LEAD);
        write_excerpts(scene, excerpts, &mut body);
        Written::new(scene, markup::note(&body))
    }
}

/// The opening that every record has.
pub fn frame(offered: Offered) -> String {
    let mut out = String::from(markup::RECORD_START);
    out.push_str(
        "Earlier turns were condensed into this record, which is not a new request. Whatever follows it is newer. \
         If you need something that is not here, ask or look again rather than assume.",
    );
    if offered.recall {
        let _ =
            write!(out, " The {RECALL} tool returns any earlier message, by a reference in brackets or by exact text.");
    }
    out.push('\n');
    out
}

impl Record {
    pub fn of(scene: &Scene, checkpoint: &Checkpoint) -> Record {
        let reminders = checkpoint.reminders.iter().map(|reminder| Written::reminder(scene, &reminder.excerpts));
        Record([Written::new(scene, Record::text(scene, checkpoint))].into_iter().chain(reminders).collect())
    }

    pub fn texts(&self) -> Vec<String> {
        self.0.iter().map(|written| written.text.to_string()).collect()
    }

    pub fn text(scene: &Scene, checkpoint: &Checkpoint) -> String {
        let mut text = frame(scene.preamble.offered);
        let out = &mut text;
        block(markup::FACTS, "", out, |out| {
            let recorded = scene.state.facts.iter().filter(|fact| fact.id < checkpoint.facts_below);
            recorded.for_each(|fact| list_item(&fact.text, out));
        });
        if scene.opening.task.is_none() {
            quoted_block(markup::TASK, "", &checkpoint.task, out);
        }
        let (request, words): (Vec<_>, Vec<_>) =
            checkpoint.words.iter().partition(|span| Some(span.id.entry) == checkpoint.request);
        let answered = r#"note="Already answered: do not act on them again, but any rule in them still holds.""#;
        block(markup::WORDS, answered, out, |out| write_quotes(scene, &words, out));
        quoted_block(markup::SUMMARY, "", Record::summary(scene, checkpoint), out);
        block(markup::NOTES, "", out, |out| write_quotes(scene, &checkpoint.notes, out));
        let ledger = &checkpoint.ledger;
        for (name, items) in [
            (markup::CHANGED, &ledger.changed),
            (markup::EXAMINED, &ledger.examined),
            (markup::COMMANDS, &ledger.commands),
        ] {
            block(name, "", out, |out| items.iter().for_each(|item| list_item(item, out)));
        }
        write_excerpts(scene, &checkpoint.working_set, out);
        let under_way = r#"note="An earlier message. The turns right after this record were still answering it.""#;
        block(markup::REQUEST, under_way, out, |out| write_quotes(scene, &request, out));
        text + markup::RECORD_END
    }

    pub fn summary<'s>(scene: &Scene<'s>, checkpoint: &Checkpoint) -> &'s str {
        let summary = scene.state.summaries.iter().find(|summary| checkpoint.shows(summary));
        summary.zip(checkpoint.summary).map_or("", |(summary, (_, bytes))| text::head(&summary.text, bytes))
    }
}

fn write_quotes(scene: &Scene, spans: &[Span], out: &mut String) {
    for group in spans.chunk_by(|a, b| a.id == b.id && !is_labelled(scene, b)) {
        let id = group[0].id;
        let Some(part) = scene.transcript.part(id) else { continue };
        let is_own = scene.transcript.entries[id.entry].ours;
        if !is_labelled(scene, &group[0]) {
            let _ = write!(out, "[{}] ", scene.reference(id.entry));
        }
        let mut shown = if is_own { group[0].start } else { 0 };
        for span in group {
            out.push_str(if span.start > shown { " [...] " } else { "" });
            quote(span.text(scene.transcript), out);
            shown = span.end;
        }
        out.push_str(if shown < part.text.len() && !is_own { " [...]\n" } else { "\n" });
    }
}
