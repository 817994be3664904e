//! Pairs calls with results, and finds from that the turns and the places where a cut or a note is legal.

use super::is_typed;
use super::open_calls::{Open, OpenCalls};
use crate::base::order;
use crate::formats::Rules;
use crate::history::{Entry, Kind, Link, PartId, Place, Role, Side, Transcript};
use std::ops::Range;

/// The place before an entry.
#[derive(Clone, Copy, Default)]
struct Seam {
    can_cut: bool,
    can_insert: bool,
}

pub struct Unanswered {
    pub call: PartId,
    /// The entry before which its result belongs.
    pub due: usize,
    /// The entry that holds the results of the calls beside it.
    pub beside: Option<usize>,
}

pub struct Structure {
    pub range: Range<usize>,
    seams: Vec<Seam>,
    /// The first entry of each model call.
    pub turns: Vec<usize>,
    /// Each result after its call.
    pub pairs: Vec<(PartId, PartId)>,
    pub unanswered: Vec<Unanswered>,
    /// Results with no call, and other parts that the provider rejects without their partner. In order.
    pub strays: Vec<PartId>,
}

/// Calls that may yet be answered from afar. Older ones are settled, so that time stays linear.
const MOST_LINGERING: usize = 256;

struct Pairing<'t> {
    rules: Rules,
    current: OpenCalls<'t>,
    lingering: Vec<Open<'t>>,
    /// The latest entry to hold a result, and the entry of that result's call.
    ties: Vec<(usize, usize)>,
    pairs: Vec<(PartId, PartId)>,
    unanswered: Vec<Unanswered>,
    strays: Vec<PartId>,
}

impl<'t> Pairing<'t> {
    fn call(&mut self, id: PartId, link: &'t Link) {
        if link.variant == Link::NAMES_A_CALL && !self.current.has_id(&link.name) {
            return self.strays.push(id);
        }
        let optional = link.variant == Link::UNKNOWN_ID;
        self.current.push(Open { id, link, due: None, beside: None, optional });
    }

    fn result(&mut self, id: PartId, link: &Link) {
        let open = self.current.answer(link).or_else(|| {
            let found = self.lingering.iter().rposition(|open| link.answers(open.link))?;
            Some(self.lingering.remove(found))
        });
        let Some(open) = open else { return self.strays.push(id) };
        self.pairs.push((open.id, id));
        if self.ties.last() != Some(&(open.id.entry, id.entry)) {
            self.ties.push((open.id.entry, id.entry));
            if link.side == Side::Client && self.rules.bundled_results {
                self.current.note_bundle(id.entry);
            }
        }
        if link.running {
            self.lingering.push(Open { optional: true, ..open });
        }
    }

    /// The conversation goes on at `entry` without the results of the open calls.
    fn move_on(&mut self, entry: usize, user_spoke: bool) {
        if self.current.forget_if_answered() && self.lingering.is_empty() {
            return;
        }
        for mut open in self.current.take() {
            open.due = (open.link.side == Side::Client).then_some(entry);
            match open.link.side {
                Side::Client if !self.rules.distant_results => self.settle(open),
                _ => self.lingering.push(open),
            }
        }
        if user_spoke {
            self.lingering.iter_mut().for_each(|open| open.due = open.due.or(Some(entry)));
        }
        let excess = self.lingering.len().saturating_sub(MOST_LINGERING);
        self.lingering.drain(..excess).collect::<Vec<_>>().into_iter().for_each(|open| self.settle(open));
    }

    fn settle(&mut self, open: Open) {
        let Some(due) = open.due else { return };
        match open.link.side {
            Side::Client if open.optional => {}
            Side::Client => {
                self.ties.push((open.id.entry, due - 1));
                self.unanswered.push(Unanswered { call: open.id, due, beside: open.beside });
            }
            Side::Server if self.rules.bundled_results => self.strays.push(open.id),
            Side::Approval if self.rules.distant_results => self.strays.push(open.id),
            _ => {}
        }
    }
}

fn is_absent(entry: &Entry) -> bool {
    entry.flaw.as_ref().is_some_and(|flaw| flaw.omitted.contains(&Place::Message))
}

/// Gemini signs only the first call of a reply, however many messages the reply was streamed in.
fn has_signed_call(entry: &Entry) -> bool {
    let first_call = entry.parts.iter().find(|part| part.call().is_some_and(|call| call.side == Side::Client));
    first_call.is_some_and(|call| entry.reasoning.iter().any(|signature| signature.place == call.place))
}

impl Structure {
    /// A call at the end of the history is pending. At the end of any other `range` it is unanswered.
    pub fn of(transcript: &Transcript, range: Range<usize>, rules: Rules) -> Structure {
        let (current, lingering, unanswered, strays) = Default::default();
        let steps = range.len() / 2 + 1;
        let (ties, pairs) = (Vec::with_capacity(steps), Vec::with_capacity(steps));
        let mut pairing = Pairing { rules, current, lingering, ties, pairs, unanswered, strays };
        let (mut seams, mut turns) = (Vec::with_capacity(range.len() + 1), Vec::with_capacity(steps));
        let mut previous: Option<&Entry> = None;
        let mut reply_has_reasoning = false;
        for index in range.clone() {
            let entry = &transcript.entries[index];
            if is_absent(entry) {
                seams.push(Seam::default());
                continue;
            }
            let is_reply = entry.role == Role::Assistant;
            let answers = entry.role == Role::Tool || !is_reply && entry.has_results();
            let calls_anew =
                has_signed_call(entry) && pairing.current.iter().any(|open| open.link.side == Side::Client);
            let may_go_on = rules.replies_span_messages && is_reply && !calls_anew;
            let within_reply = previous.filter(|last| may_go_on && last.role == Role::Assistant);
            let starts_turn =
                is_reply && within_reply.is_none_or(|last| last.has_text() && entry.has_text() && !reply_has_reasoning);
            let thinks_anew = within_reply.is_some_and(|last| last.has_text() && !entry.reasoning.is_empty());
            reply_has_reasoning = reply_has_reasoning && within_reply.is_some() || !entry.reasoning.is_empty();
            let is_boundary = !answers && within_reply.is_none();
            if is_boundary {
                pairing.move_on(index, !is_reply);
            }
            // A note may not come between a system message and the reply that it is for.
            let can_insert = is_boundary && previous.is_none_or(|last| last.role != Role::System);
            seams.push(Seam { can_cut: is_boundary || starts_turn || thinks_anew, can_insert });
            turns.extend(starts_turn.then_some(index));
            for (nth, part) in entry.parts.iter().enumerate() {
                match &part.kind {
                    Kind::Call(link) => pairing.call(PartId { entry: index, part: nth }, link),
                    Kind::Result(link) => pairing.result(PartId { entry: index, part: nth }, link),
                    _ => {}
                }
            }
            if answers && entry.role == Role::User {
                pairing.move_on(index + 1, true);
            } else if is_reply && !pairing.lingering.is_empty() && entry.has_text() {
                pairing
                    .lingering
                    .iter_mut()
                    .filter(|open| open.link.side != Side::Client)
                    .for_each(|open| open.optional = true);
            }
            previous = Some(entry);
        }
        let awaits_reply = previous.is_none_or(|last| match last.role {
            Role::Assistant => last.has_results(),
            role => role != Role::System,
        });
        let is_open_ended = !previous.is_some_and(|last| last.ends_request);
        seams.push(Seam { can_cut: is_open_ended, can_insert: is_open_ended && awaits_reply });
        Structure::finish(pairing, seams, turns, range.clone(), range.end == transcript.len())
    }

    #[inline(never)]
    fn finish(
        mut pairing: Pairing,
        mut seams: Vec<Seam>,
        turns: Vec<usize>,
        range: Range<usize>,
        is_end: bool,
    ) -> Structure {
        // Results that travel together have all come once any has.
        if !is_end || pairing.current.has_bundled() {
            pairing.move_on(range.end, !is_end);
        }
        let waits = |open: &&Open| open.due.is_none() && !open.optional;
        let running_on_server =
            pairing.lingering.iter().filter(|open| open.link.side == Side::Server && pairing.rules.bundled_results);
        let pending = pairing.current.iter().chain(running_on_server).filter(waits).map(|open| open.id.entry).min();
        pairing.ties.extend(pending.map(|entry| (entry, range.end)));
        std::mem::take(&mut pairing.lingering).into_iter().for_each(|open| pairing.settle(open));

        let mut tied_until = vec![0; seams.len()];
        for (call, result) in pairing.ties {
            let until = &mut tied_until[call - range.start];
            *until = result.max(*until);
        }
        let mut reach = None;
        for (offset, seam) in seams.iter_mut().enumerate() {
            if reach.is_some_and(|reach| range.start + offset <= reach) {
                *seam = Seam::default();
            }
            reach = reach.max(Some(tied_until[offset]));
        }
        order::sort_by(&mut pairing.unanswered, |unanswered| [unanswered.call.entry, unanswered.call.part]);
        order::sort_by(&mut pairing.strays, |stray| [stray.entry, stray.part]);
        Structure { range, seams, turns, pairs: pairing.pairs, unanswered: pairing.unanswered, strays: pairing.strays }
    }

    fn seam(&self, before: usize) -> Seam {
        before.checked_sub(self.range.start).and_then(|offset| self.seams.get(offset).copied()).unwrap_or_default()
    }

    pub fn can_cut(&self, before: usize) -> bool {
        self.seam(before).can_cut
    }

    pub fn can_insert(&self, before: usize) -> bool {
        self.seam(before).can_insert
    }

    /// The first place for a note from `before` on, if that is within the range.
    pub fn next_insertion(&self, before: usize) -> Option<usize> {
        (before..=self.range.end).find(|&at| self.can_insert(at)).filter(|_| before >= self.range.start)
    }

    /// The latest legal cut that keeps the entry at `index`.
    pub fn cut_keeping(&self, index: usize) -> usize {
        (self.range.start..=index).rev().find(|&at| self.can_cut(at)).unwrap_or(self.range.start)
    }

    /// Where the last `turns` turns start, with the user's message that led to the first of them.
    pub fn recent(&self, transcript: &Transcript, turns: usize) -> usize {
        // What a user sends with no reply in between counts as turns too, or it could never be cut.
        let trailing = self.range.end - self.turns.last().map_or(self.range.start, |last| last + 1);
        let spoken = (self.range.end - trailing..self.range.end).filter(|&entry| is_typed(transcript, entry));
        if spoken.count() > 2 * turns + 8 {
            return self.cut_keeping(self.range.end - turns);
        }
        let Some(first) = self.turns.len().checked_sub(turns) else { return self.range.start };
        let cut = self.cut_keeping(self.turns[first]);
        let prompted = cut > self.range.start && is_typed(transcript, cut - 1) && self.can_cut(cut - 1);
        cut - prompted as usize
    }
}
