//! Which excerpts may be brought back: those that the prompt lacks, and that still stand as far as the history shows.

use crate::base::text::prose::prose_share;
use crate::reading::{Action, Inputs, Outcome, Reading, Tool, Voice, Yield, pins, voice};
use crate::select::search::Excerpt;
use crate::settings::ToolRule;
use crate::state::{Checkpoint, Ranks, Span};
use std::cell::OnceCell;
use std::ops::Range;

const MOSTLY_PROSE: f32 = 0.6;

pub struct Sources<'s, 't> {
    inputs: &'s Inputs<'t>,
    /// What the search has looked at.
    range: Range<usize>,
    upto: usize,
    kept: Vec<Range<usize>>,
    /// All that the record and its notes quote.
    spans: Vec<Span>,
    /// Only made if a tool's result is in question.
    reading: OnceCell<Reading<'t>>,
}

impl<'s, 't> Sources<'s, 't> {
    pub fn new(inputs: &'s Inputs<'t>, checkpoint: &'s Checkpoint, range: Range<usize>) -> Self {
        let passages = checkpoint.reminders.iter().map(|reminder| &reminder.body).chain([&checkpoint.body]);
        let spans = passages.flat_map(|passage| passage.spans(false)).collect();
        let kept = inputs.stretches(&checkpoint.kept, checkpoint.upto);
        Sources { inputs, range, upto: checkpoint.upto, kept, spans, reading: OnceCell::new() }
    }

    pub fn is_live(&self, excerpt: &Excerpt) -> bool {
        excerpt.id.entry >= self.upto
    }

    /// Whether the prompt has all of it, or nearly.
    pub fn is_held(&self, excerpt: &Excerpt) -> bool {
        if self.is_live(excerpt) || pins::covers(&self.kept, excerpt.id.entry) {
            return true;
        }
        let mut spans = self.spans.iter().filter(|span| span.entry == excerpt.id.entry).peekable();
        if spans.peek().is_none() {
            return false;
        }
        let rank = Ranks::of(self.inputs.transcript).rank(excerpt.id);
        let overlap = |span: &Span| {
            excerpt.bytes.end.min(span.start + span.len).saturating_sub(excerpt.bytes.start.max(span.start))
        };
        let held: usize = spans.filter(|span| span.rank == rank).map(overlap).sum();
        held * 10 >= excerpt.text(self.inputs.transcript).trim().len() * 9
    }

    /// The call that an excerpt is the result of, once `may_quote` has passed it.
    pub fn call(&self, excerpt: &Excerpt) -> Option<String> {
        let action = self.reading.get()?.action(excerpt.id)?;
        (action.result == Some(excerpt.id)).then(|| action.brief(120))
    }

    pub fn may_quote(&self, excerpt: &Excerpt) -> bool {
        let (transcript, text) = (self.inputs.transcript, excerpt.text(self.inputs.transcript));
        let is_result = transcript.part(excerpt.id).is_some_and(|part| part.result().is_some());
        match voice(transcript, excerpt.id.entry) {
            _ if text.trim().is_empty() => false,
            Voice::Ours => false,
            Voice::User | Voice::Agent | Voice::System if !is_result => true,
            _ => {
                let reading =
                    self.reading.get_or_init(|| Reading::of(transcript, self.range.clone(), self.inputs.settings));
                reading.action(excerpt.id).is_some_and(|action| is_looked_up(action, text) && stands(reading, action))
            }
        }
    }
}

/// Code and what commands print are the working set's business, since it can show them as they now are.
fn is_looked_up(action: &Action, text: &str) -> bool {
    match action.yields {
        Yield::Report | Yield::Data => true,
        Yield::Brief => action.intent.tool == Tool::Other,
        Yield::FileText | Yield::Bulk => action.intent.tool != Tool::Search && prose_share(text) >= MOSTLY_PROSE,
        Yield::Snapshot => false,
    }
}

fn stands(reading: &Reading, action: &Action) -> bool {
    // By name alone, since one file may go by several paths.
    let is_read = |path: &str| {
        let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
        action.intent.touches.iter().any(|read| read.path.ends_with(name))
    };
    let changes_it = |later: &Action| {
        later.intent.sweeps || later.intent.touches.iter().any(|touch| touch.effect.is_change() && is_read(touch.path))
    };
    let later = &reading.actions[reading.actions_before(action.call.entry)..];
    action.superseded_by.is_none()
        && action.outcome != Outcome::Failed
        && action.rule != Some(ToolRule::Drop)
        && (action.intent.touches.is_empty() || !later.iter().any(changes_it))
}
