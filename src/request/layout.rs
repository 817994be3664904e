//! Derives the request from the history and the decisions: pinned messages, the record, then live turns, mended.

use super::roles::{self, Roles};
use super::{Origin, Piece, Record, clip};
use crate::base::hash::Hash;
use crate::base::models::Reasoning;
use crate::base::order;
use crate::base::text;
use crate::formats::{Answer, Rules};
use crate::history::Images;
use crate::history::markup;
use crate::history::{MESSAGE_OVERHEAD, total};
use crate::history::{PartId, Role};
use crate::reading::Inputs;
use crate::reading::own_calls::own_calls;
use crate::reading::{Structure, Unanswered};
use crate::reading::{Voice, is_typed, voice};
use crate::state::{Checkpoint, Clip, Fact};
use rustc_hash::FxHashSet;
use serde_json::Value;

const NO_RESULT: &str = "No result was recorded: the call was interrupted or cancelled.";
const ANSWER_TOKENS: u32 = 24;
const STRAY_BYTES: usize = 600;

/// The decisions to apply.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub checkpoint: Option<(&'a Checkpoint, &'a Record)>,
    pub clips: &'a [Clip],
    pub bare_until: usize,
    pub facts: &'a [Fact],
    /// How many entries the last request was made from. A new note goes after those.
    pub sent_entries: usize,
}

pub struct Mend {
    pub entry: usize,
    pub what: &'static str,
    /// Whether something that the caller may want back was left out.
    pub lost_content: bool,
}

pub struct Layout<'a> {
    pub pieces: Vec<Piece<'a>>,
    /// Where the pieces after the system prompt start, and where the live ones do.
    pub body: usize,
    pub live_start: usize,
    pub live: Structure,
    /// The system prompt and tools included.
    pub raw: u32,
    pub bytes: usize,
    pub images: Images,
    /// For each fact that is not in the record, its id and the entry that its note stands before.
    pub placed: Vec<(u32, usize)>,
    pub mends: Vec<Mend>,
    pub shortened: Vec<usize>,
}

struct Builder<'s, 'a> {
    inputs: &'s Inputs<'a>,
    view: View<'s>,
    rules: Rules,
    pieces: Vec<Piece<'a>>,
    roles: Roles,
    /// The facts that the record states, if the history has notes of ours that may state them too.
    recorded: FxHashSet<String>,
    /// The next piece did not follow the last one in the history.
    at_seam: bool,
    mends: Vec<Mend>,
    shortened: Vec<usize>,
}

impl<'a> Layout<'a> {
    pub fn of(inputs: &Inputs<'a>, view: View) -> Layout<'a> {
        let (transcript, rules) = (inputs.transcript, inputs.settings.format.rules());
        let upto = view.checkpoint.map_or(0, |(checkpoint, _)| checkpoint.upto);
        let mut pieces = Vec::with_capacity(transcript.len() - upto + 8);
        pieces.extend(
            transcript.system.iter().map(|entry| Piece::of(inputs, entry, 0)).filter(|piece| !piece.is_empty()),
        );
        let body = pieces.len();
        let mut builder = Builder {
            inputs,
            view,
            rules,
            pieces,
            roles: Roles::new(view.checkpoint.is_some()),
            recorded: FxHashSet::default(),
            at_seam: true,
            mends: Vec::new(),
            shortened: Vec::new(),
        };
        if let Some((checkpoint, record)) = view.checkpoint {
            if !transcript.ours.is_empty() {
                let recorded = view.facts.iter().filter(|fact| fact.id < checkpoint.facts_below);
                builder.recorded = recorded.map(|fact| markup::fact_note(&fact.text)).collect();
            }
            for stretch in inputs.stretches(&checkpoint.kept, upto) {
                builder.add_stretch(&Structure::of(transcript, stretch, rules), Vec::new());
                builder.at_seam = true;
            }
            builder.push(Piece::written(record, 0, upto));
            builder.at_seam = true;
        }
        let live_start = builder.pieces.len();
        let live = Structure::of(transcript, upto..transcript.len(), rules);
        let facts = builder.unrecorded_facts(&live);
        let note = |&(fact, since): &(&Fact, usize)| {
            let before = live.next_insertion(since).unwrap_or(since);
            (since, Piece::said(inputs, Role::User, markup::fact_note(&fact.text), before))
        };
        let mut notes: Vec<_> = facts.iter().map(note).collect();
        if let Some((checkpoint, record)) = view.checkpoint {
            for (reminder, nth) in checkpoint.reminders.iter().zip(1..) {
                let before = live.next_insertion(reminder.before);
                notes.extend(before.map(|before| (reminder.before, Piece::written(record, nth, before))));
            }
        }
        builder.add_stretch(&live, notes);
        builder.finish();

        let Builder { pieces, mends, shortened, .. } = builder;
        Layout {
            raw: inputs.preamble.tokens() + total(pieces.iter().map(|piece| piece.tokens)),
            bytes: pieces.iter().map(|piece| piece.bytes).fold(0, usize::saturating_add),
            images: pieces.iter().fold(Images::default(), |all, piece| all + piece.images),
            placed: facts.iter().map(|(fact, before)| (fact.id, *before)).collect(),
            live_start: live_start.min(pieces.len()),
            pieces,
            body,
            live,
            mends,
            shortened,
        }
    }

    pub fn live_pieces(&self) -> &[Piece<'a>] {
        &self.pieces[self.live_start..]
    }
}

/// A new note goes after what was already sent but, if it can, ahead of a message that the user has just typed.
pub fn place_for_note(inputs: &Inputs, live: &Structure, sent_entries: usize) -> usize {
    let end = live.range.end;
    let earliest = sent_entries.max(inputs.opening.end).max(live.range.start);
    let before_user = end
        .checked_sub(1)
        .filter(|&last| last >= earliest && is_typed(inputs.transcript, last) && live.can_insert(last));
    before_user.or_else(|| (live.range.start..=end).rev().find(|&at| live.can_insert(at))).unwrap_or(live.range.start)
}

impl<'s, 'a> Builder<'s, 'a> {
    fn is_recorded(&self, fact: &Fact) -> bool {
        self.view.checkpoint.is_some_and(|(checkpoint, _)| fact.id < checkpoint.facts_below)
    }

    fn unrecorded_facts(&self, live: &Structure) -> Vec<(&'s Fact, usize)> {
        let transcript = self.inputs.transcript;
        let mut facts = self.view.facts.iter().filter(|fact| !self.is_recorded(fact)).peekable();
        if facts.peek().is_none() {
            return Vec::new();
        }
        let free = place_for_note(self.inputs, live, self.view.sent_entries);
        let ours = transcript.ours.iter().filter(|entry| live.range.contains(entry));
        let stated: FxHashSet<_> =
            ours.flat_map(|&entry| markup::fact_items(transcript.entries[entry].first_text())).collect();
        // The agent's own call says the same, and a note would break into its turn.
        let is_in_call = |fact: &&Fact| fact.is_agents && fact.before.is_none();
        let mut called = FxHashSet::default();
        if facts.clone().any(|fact| is_in_call(&fact)) {
            let calls = own_calls(transcript, live.range.clone(), self.inputs.settings).into_iter();
            called.extend(calls.filter(|call| live.range.contains(&call.entry)).filter_map(|call| call.fact));
        }
        facts
            .filter(|fact| !(is_in_call(fact) && called.contains(&*fact.text)))
            .filter(|fact| stated.is_empty() || !stated.contains(&*markup::fact_item(&fact.text)))
            .map(|fact| (fact, fact.before.filter(|&before| live.next_insertion(before).is_some()).unwrap_or(free)))
            .collect()
    }

    /// Each note comes with the place where it was first sent, which keeps their order if they have to move together.
    fn add_stretch(&mut self, structure: &Structure, mut notes: Vec<(usize, Piece<'a>)>) {
        notes.splice(
            0..0,
            structure.strays.iter().filter_map(|&stray| Some((stray.entry + 1, self.stray_note(structure, stray)?))),
        );
        order::sort_by(&mut notes, |(since, note)| [note.at, *since]);
        let mut notes = notes.into_iter().map(|(_, note)| note).peekable();
        let mut answers: Vec<_> =
            structure.unanswered.iter().map(|unanswered| (self.answer_entry(unanswered), unanswered)).collect();
        order::sort_by(&mut answers, |(entry, _)| [*entry]);
        let (mut answers, mut strays) = (&answers[..], &structure.strays[..]);
        for index in structure.range.start..=structure.range.end {
            while let Some(note) = notes.next_if(|note| note.at <= index) {
                self.at_seam = true;
                self.push(note);
                self.at_seam = true;
            }
            if index < structure.range.end && answers.is_empty() && strays.is_empty() && self.is_sent_as_it_is(index) {
                self.push(Piece::of(self.inputs, &self.inputs.transcript.entries[index], index));
            } else if index < structure.range.end {
                let here =
                    answers.split_off(..answers.partition_point(|(entry, _)| *entry <= index)).unwrap_or_default();
                let astray =
                    strays.split_off(..strays.partition_point(|stray| stray.entry <= index)).unwrap_or_default();
                self.add_entry(index, here, astray);
            }
        }
    }

    /// Nearly every entry is, and needs none of the work of `add_entry`.
    fn is_sent_as_it_is(&self, index: usize) -> bool {
        let (entry, checkpoint) = (&self.inputs.transcript.entries[index], self.view.checkpoint);
        entry.flaw.is_none()
            && self.recorded.is_empty()
            && index >= self.view.bare_until
            && clip::in_force(checkpoint.map(|(checkpoint, _)| checkpoint), self.view.clips, index).is_empty()
    }

    /// The entry that the stand-in for a missing result joins, edits or follows.
    fn answer_entry(&self, unanswered: &Unanswered) -> usize {
        match self.answer(unanswered.call) {
            Some(Answer::Message(_)) => unanswered.due - 1,
            _ => unanswered.beside.unwrap_or(unanswered.call.entry),
        }
    }

    fn answer(&self, call: PartId) -> Option<Answer> {
        let part = self.inputs.transcript.part(call)?;
        self.inputs.settings.format.answer(part.call()?, part.place, NO_RESULT)
    }

    /// A result with no call cannot be sent as one, so its start is quoted.
    #[inline(never)]
    fn stray_note(&self, structure: &Structure, stray: PartId) -> Option<Piece<'a>> {
        let transcript = self.inputs.transcript;
        let result = transcript
            .part(stray)
            .filter(|part| part.result().is_some_and(|link| link.side != crate::history::Side::Approval))?;
        let before = structure.next_insertion(stray.entry + 1)?;
        let note =
            markup::stray_note(&self.inputs.reference(stray.entry).to_string(), text::head(&result.text, STRAY_BYTES));
        Some(Piece::said(self.inputs, Role::User, note, before))
    }

    #[inline(never)]
    fn add_entry(&mut self, index: usize, answers: &[(usize, &Unanswered)], strays: &[PartId]) {
        let (inputs, entry) = (self.inputs, &self.inputs.transcript.entries[index]);
        if !self.recorded.is_empty() && self.is_spent_note(index) {
            self.at_seam = true;
            return;
        }
        let mut piece = Piece::of(inputs, entry, index);
        self.mends.extend(entry.flaw.as_ref().map(|flaw| Mend {
            entry: index,
            what: flaw.what,
            lost_content: piece.is_empty(),
        }));
        if index < self.view.bare_until {
            piece.strip_claude_reasoning(inputs, entry);
        }
        for stray in strays {
            piece.edit().omitted.insert(entry.parts[stray.part].place);
            self.mends.push(Mend { entry: index, what: "a result or a call without its partner", lost_content: true });
        }
        let clips = clip::in_force(self.view.checkpoint.map(|(checkpoint, _)| checkpoint), self.view.clips, index);
        let shortened = clip::apply(inputs, clips, index, &mut piece);
        self.shortened.extend((!shortened.is_empty()).then_some(index));

        let (mut added, mut following, mut bundle) = (Vec::new(), Vec::new(), Vec::new());
        // The last call that was answered within this entry, and how many calls its own entry has before it.
        let (mut last, mut position) = (PartId::default(), 0);
        for (_, unanswered) in answers {
            let id = unanswered.call;
            let calls = &inputs.transcript.entries[id.entry].parts;
            let measure = (calls[id.part].fingerprint_as(NO_RESULT), ANSWER_TOKENS);
            let answer = self.answer(id);
            self.mends.push(Mend { entry: id.entry, what: "a call with no result", lost_content: answer.is_none() });
            match answer {
                None => _ = piece.edit().omitted.insert(calls[id.part].place),
                Some(Answer::Message(message)) => following.push((message, vec![measure])),
                Some(Answer::Part(part)) if unanswered.beside.is_none() => bundle.push((part, measure)),
                Some(Answer::Part(part)) => {
                    if last.entry != id.entry {
                        (last.part, position) = (0, 0);
                    }
                    position += calls[last.part..id.part].iter().filter(|call| call.call().is_some()).count();
                    last = id;
                    piece.edit().added.push((position, part));
                    added.push(measure);
                }
                Some(Answer::InPlace(ops)) => {
                    piece.edit().ops.extend(ops);
                    added.push(measure);
                }
            }
        }
        if !bundle.is_empty() {
            let (parts, measures): (Vec<_>, _) = bundle.into_iter().unzip();
            let (mut message, _) = inputs.settings.format.say(Role::User, "", "");
            message[inputs.settings.format.parts_key()] = Value::Array(parts);
            following.push((message, measures));
        }
        if !(strays.is_empty() && shortened.is_empty() && answers.is_empty()) {
            piece.remeasure(inputs, entry, &shortened, &added);
        }
        if piece.is_empty() {
            self.at_seam |= entry.role != Role::Tool;
        } else {
            self.push(piece);
        }
        for (message, measures) in following {
            let fingerprint =
                Role::Tool.fingerprint(measures.iter().map(|(fingerprint, _): &(Hash, u32)| *fingerprint));
            let tokens = MESSAGE_OVERHEAD + ANSWER_TOKENS * measures.len() as u32;
            self.at_seam = false;
            self.push(Piece::new(Origin::Answer(message), index, Role::Tool, tokens, fingerprint));
        }
    }

    /// Whether an entry is a note of ours that came back in the history and whose fact the record now states, or its bridge.
    fn is_spent_note(&self, index: usize) -> bool {
        let transcript = self.inputs.transcript;
        let is_note = |index: usize| {
            let entry = transcript.entries.get(index);
            entry.is_some_and(|entry| entry.ours && self.recorded.contains(entry.first_text()))
                && !self.inputs.is_pinned(index)
        };
        let is_bridge = transcript.entries[index].role == Role::Assistant && voice(transcript, index) == Voice::Ours;
        is_note(index) || is_bridge && (is_note(index + 1) || is_note(index.wrapping_sub(1)))
    }

    fn append(&mut self, piece: Piece<'a>) {
        self.roles.note(&piece);
        self.pieces.push(piece);
    }

    /// Adds a piece, after whatever it takes to make its role legal here.
    fn push(&mut self, piece: Piece<'a>) {
        if piece.role != Role::Assistant && self.rules.reasoning_needs_follower {
            self.drop_dangling_reasoning();
        }
        // A system message between two others may need one bridge to close the last turn and one to open its own.
        for _ in 0..2 * usize::from(self.at_seam) {
            if let Some(role) = self.roles.bridge_to(self.inputs, &piece) {
                self.append(roles::bridge(self.inputs, role, piece.at));
            }
        }
        // A store that drops messages makes seams too, and one after a system message may get the request refused.
        self.at_seam = piece.role == Role::System && (self.at_seam || roles::has_strict_system(self.inputs));
        self.append(piece);
    }

    fn drop_dangling_reasoning(&mut self) {
        let dangles = |piece: &mut Piece| {
            piece.entry().is_some_and(|entry| entry.parts.is_empty() && !entry.reasoning.is_empty())
        };
        while let Some(piece) = self.pieces.pop_if(|piece| self.rules.reasoning_needs_follower && dangles(piece)) {
            self.mends.push(Mend { entry: piece.at, what: "reasoning with nothing after it", lost_content: true });
        }
    }

    fn finish(&mut self) {
        self.drop_dangling_reasoning();
        // Leaving out the caller's last message must not turn the reply before it into a prefill.
        let entries = &self.inputs.transcript.entries;
        let last_sent = self
            .pieces
            .last()
            .and_then(Piece::entry)
            .filter(|entry| entry.role == Role::Assistant && !entry.has_results());
        if last_sent.is_some() && entries.last().is_some_and(|last| last.role != Role::Assistant) {
            self.append(roles::bridge(self.inputs, Role::User, entries.len()));
        }
        if self.inputs.settings.model.reasoning == Reasoning::CurrentTurn {
            let turn = self.pieces.iter().rposition(|piece| piece.role == Role::User).unwrap_or(0);
            self.pieces[..turn]
                .iter_mut()
                .for_each(|piece| piece.tokens -= std::mem::take(&mut piece.reasoning_tokens));
        }
    }
}
