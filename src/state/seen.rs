//! Enough about the last history to know it again after a store has dropped its older messages.

use super::Anchor;
use super::fed_back::FedBack;
use crate::history::{Entries, Entry, Gap, Part, Transcript, markup};
use crate::reading::is_typed;
use serde::{Deserialize, Serialize};
use std::ops::Range;

const TRAIL_ENTRIES: usize = 1024;
const MOST_STAYING: usize = 32;
const TASK_BYTES: usize = 1500;
const MOST_FORKS: usize = 8;
const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
/// Stands for the digits that version 1 did not store.
pub(super) const UNKNOWN_DIGIT: u8 = b'?';
/// Less shared text than this could be two conversations that both say "thanks".
const DISTINCTIVE_BYTES: usize = 200;
const DISTINCTIVE_ENTRIES: usize = 8;
/// A history that is this much shorter, just after the task, may have had one exchange deleted by its user.
const ONE_EXCHANGE: usize = 2;

/// Four digits of an entry's fingerprint.
type Mark = [u8; 4];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Seen {
    pub anchor: Anchor,
    /// The same, less a last entry that is still waiting for a result: some formats will write it in there.
    pub settled: Anchor,
    /// The same, up to the user's newest message, which may be stored differently from how it was sent.
    pub before_user: Anchor,
    pub gap: Gap,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fed_back: Option<FedBack>,
    /// The start of the task, for when the history loses it.
    pub task: String,
    /// The marks of the conversation's latest entries, those that the history has lost included.
    pub(super) trail: String,
    /// The marks of the history's first entries.
    pub(super) start: String,
    /// The entries that a store may keep while it drops those around them, and their marks: the opening and the pins.
    staying: Vec<(usize, String)>,
    /// Where the last few rewinds went back to, and the mark of the first entry that each took away.
    forks: Vec<(usize, String)>,
}

/// How a history lines up with the last one, once its store has dropped a stretch.
pub struct Trim {
    pub gap: Gap,
    old_gap: Gap,
    /// The places that the entries before the gap had.
    head: Vec<usize>,
    /// How many of its entries are the same as before.
    pub agreed: usize,
}

fn mark(entry: &Entry) -> Mark {
    [0, 6, 12, 18].map(|shift| DIGITS[(entry.fingerprint.0 >> shift) as usize % 64])
}

fn marks(transcript: &Transcript, range: Range<usize>) -> String {
    transcript.entries.range(range).flat_map(mark).map(char::from).collect()
}

fn is_marked(entry: &Entry, seen: &[u8]) -> bool {
    mark(entry).iter().zip(seen).all(|(own, seen)| own == seen || *seen == UNKNOWN_DIGIT)
}

impl Trim {
    /// The new place of an entry, if it is still there.
    pub fn moved(&self, entry: usize) -> Option<usize> {
        let in_tail = || self.old_gap.position(entry).checked_sub(self.gap.len).filter(|&moved| moved >= self.gap.at);
        self.head.iter().position(|&old| old == entry).or_else(in_tail)
    }

    /// How many entries now come before the place that had `before` entries ahead of it.
    pub fn boundary(&self, before: usize) -> usize {
        let Some(last) = before.checked_sub(1) else { return 0 };
        self.moved(last).map_or_else(|| self.head.partition_point(|&old| old < before), |moved| moved + 1)
    }
}

impl Seen {
    pub(super) fn is_plausible(&self) -> bool {
        let is_marks = |marks: &str| marks.is_ascii() && marks.len().is_multiple_of(4);
        is_marks(&self.trail)
            && is_marks(&self.start)
            && [self.anchor.len, self.gap.len, self.gap.at].iter().all(|&count| count < 1 << 28)
            && self.trail.len() / 4 <= self.anchor.len + self.gap.len
    }

    fn trail(&self) -> &[Mark] {
        self.trail.as_bytes().as_chunks().0
    }

    /// The position in the whole conversation at which the trail starts.
    fn trail_start(&self) -> usize {
        self.anchor.len + self.gap.len - self.trail().len()
    }

    /// The mark that the last history had at this place, if we have it.
    fn mark_at(&self, entry: usize) -> Option<&Mark> {
        let from_start = self.start.as_bytes().as_chunks().0.get(entry);
        from_start.or_else(|| self.trail().get(self.gap.position(entry).checked_sub(self.trail_start())?))
    }

    /// How many entries are as they were, as far as the marks show. Beyond their reach only an anchor can tell.
    pub fn agreed(&self, transcript: &Transcript) -> usize {
        let shared = transcript.len().min(self.anchor.len);
        let differs =
            |&index: &usize| self.mark_at(index).is_some_and(|seen| !is_marked(&transcript.entries[index], seen));
        (transcript.assumed()..shared).find(differs).unwrap_or(shared)
    }

    /// Whether the last history's entries from this one on are all still in their places.
    pub fn agrees_from(&self, transcript: &Transcript, first: usize) -> bool {
        let is_same = |index| {
            transcript
                .entries
                .get(index)
                .is_some_and(|entry| self.mark_at(index).is_none_or(|seen| is_marked(entry, seen)))
        };
        (first..self.anchor.len).all(is_same)
    }

    /// Whether the history is the last one, or that and turns that are new.
    pub fn continues_in(&self, transcript: &Transcript) -> bool {
        self.anchor.holds(transcript) && !self.forks.iter().any(|fork| self.is_undone(fork, transcript))
    }

    /// Whether the history has grown back into what a rewind took away.
    fn is_undone(&self, (at, mark): &(usize, String), transcript: &Transcript) -> bool {
        *at >= self.anchor.len && transcript.entries.get(*at).is_some_and(|entry| is_marked(entry, mark.as_bytes()))
    }

    pub fn forget_undone_forks(&mut self, transcript: &Transcript) {
        self.forks = self.forks.iter().filter(|fork| !self.is_undone(fork, transcript)).cloned().collect();
    }

    /// Notes where a history of `len` entries leaves the last one, if it is shorter.
    pub fn note_fork(&mut self, len: usize) {
        if let (true, Some(mark)) = (len < self.anchor.len, self.mark_at(len)) {
            let fork = (len, mark.iter().copied().map(char::from).collect());
            self.forks.drain(..self.forks.len().saturating_sub(MOST_FORKS - 1));
            self.forks.push(fork);
        }
    }

    /// Keeps of the trail what comes before `agreed`, in a history that now has this gap.
    pub fn cut_back(&mut self, transcript: &Transcript, agreed: usize, gap: Gap) {
        let kept = (agreed + gap.len).saturating_sub(self.trail_start());
        if kept > self.trail().len() {
            self.trail.clear();
        }
        self.trail.truncate(4 * kept);
        if !gap.took_opening {
            self.task.clear();
        }
        (self.gap, self.anchor) = (gap, Anchor::at(transcript, agreed));
        self.staying.retain(|(entry, _)| *entry < agreed);
        self.advance(transcript, agreed);
    }

    /// Takes in the entries up to `len`, which extend those already seen.
    pub fn advance(&mut self, transcript: &Transcript, len: usize) {
        let mut new = self.anchor.len.min(len)..len;
        if new.len() >= TRAIL_ENTRIES || self.trail.is_empty() {
            self.trail.clear();
            new.start = len.saturating_sub(TRAIL_ENTRIES).max(self.gap.at.min(len));
        }
        self.trail += &marks(transcript, new);
        self.trail.drain(..self.trail.len().saturating_sub(4 * TRAIL_ENTRIES));
        self.start.truncate(4 * transcript.assumed().min(len));
        self.start += &marks(transcript, self.start.len() / 4..len.min(MOST_STAYING + 1));
        let waits = |entry: &Entry| {
            entry.parts.iter().filter_map(Part::call).count() > entry.parts.iter().filter_map(Part::result).count()
        };
        let is_known = self.before_user.holds(transcript) && self.before_user.len < len;
        let unsearched = if is_known { self.anchor.len.min(len) } else { 0 };
        let newest_user = (unsearched.max(transcript.entries.tail_start().min(self.anchor.len))..len)
            .rfind(|&entry| is_typed(transcript, entry));
        self.before_user =
            Anchor::at(transcript, newest_user.unwrap_or(if is_known { self.before_user.len } else { 0 }));
        let fed_back = self.fed_back.filter(|fed_back| fed_back.result.holds(transcript));
        self.fed_back =
            fed_back.map(|fed_back| FedBack { originals: fed_back.originals_of(transcript, len), ..fed_back });
        self.anchor = Anchor::at(transcript, len);
        self.settled =
            Anchor::at(transcript, len - usize::from(transcript.entries.get(len.wrapping_sub(1)).is_some_and(waits)));
    }

    pub fn note_task(&mut self, task: Option<&str>) {
        if let Some(start) =
            task.map(|task| crate::base::text::head(task, TASK_BYTES)).filter(|start| *start != self.task)
        {
            self.task = start.into();
        }
    }

    pub fn note_staying(&mut self, transcript: &Transcript, entries: impl Iterator<Item = usize>) {
        self.staying = entries.take(MOST_STAYING).map(|entry| (entry, marks(transcript, entry..entry + 1))).collect();
    }

    /// The history as one that has lost a stretch at its start, or after its opening, and may have been rewound as well.
    /// One that could also be a plain rewind is taken for that, so only entries that occur once count as evidence.
    pub fn trim(&self, transcript: &Transcript) -> Option<Trim> {
        let entries = &transcript.entries;
        // A store that is too large to hold has to be append-only.
        if entries.tail_start() > 0 {
            return None;
        }
        let mut staying = self.staying.iter();
        let mut find_staying =
            |entry: &Entry| staying.find(|(_, mark)| is_marked(entry, mark.as_bytes())).map(|(old, _)| *old);
        let mut head: Vec<_> = entries.iter().map_while(&mut find_staying).collect();
        // All reasoning has one fingerprint, so it is known only by what follows it.
        head.truncate((0..head.len()).rfind(|&entry| !entries[entry].parts.is_empty()).map_or(0, |last| last + 1));
        let (gap_len, matched) = self.line_up(entries, head.len())?;
        let unexplained = matched.start.max(self.agreed(transcript))..matched.end;
        let occurs_once =
            |entry: &&Entry| self.trail().iter().filter(|seen| is_marked(entry, *seen)).take(2).count() == 1;
        let moved_up = head.iter().enumerate().filter(|(new, old)| new != *old).map(|(new, _)| &entries[new]);
        let candidates = entries.as_slice().get(unexplained)?.iter().chain(moved_up);
        let evidence: Vec<_> = candidates.filter(occurs_once).take(DISTINCTIVE_ENTRIES).collect();
        let size = |part: &Part| part.text.len() + part.link().map_or(0, |link| 4 * link.id.len());
        let bytes: usize = evidence.iter().flat_map(|entry| &entry.parts).map(size).sum();
        let is_distinctive = evidence.len() == DISTINCTIVE_ENTRIES || evidence.len() >= 2 && bytes >= DISTINCTIVE_BYTES;
        let took_opening = if head.first() == Some(&0) { self.gap.took_opening } else { gap_len > 0 };
        let may_be_deletion =
            !took_opening && self.gap.len == 0 && gap_len <= ONE_EXCHANGE && entries.len() < self.anchor.len;
        let gap = if gap_len == 0 { Gap::default() } else { Gap { at: head.len(), len: gap_len, took_opening } };
        // What is missing before a record that we have not met is inside it, and may be from another branch.
        let has_other_record =
            transcript.ours.iter().any(|&entry| entry >= matched.end && markup::is_record(entries[entry].first_text()));
        let is_trim = is_distinctive && !may_be_deletion && !has_other_record && gap_len != self.gap.len;
        is_trim.then_some(Trim { gap, old_gap: self.gap, head, agreed: matched.end })
    }

    /// The size of the gap that makes the most entries after the head match the trail, and those entries.
    fn line_up(&self, entries: &Entries, head: usize) -> Option<(usize, Range<usize>)> {
        let (trail, trail_start) = (self.trail(), self.trail_start());
        let run = |entry: usize, seen: usize| {
            entries
                .range(entry..entries.len())
                .zip(&trail[seen..])
                .take_while(|(entry, seen)| is_marked(entry, *seen))
                .count()
        };
        let within_trail = (0..trail.len())
            .filter_map(|seen| Some(((trail_start + seen).checked_sub(head)?, head..head + run(head, seen))));
        // Before the trail, a message that was deleted from the middle would look the same, unless the start has changed.
        let start_changed =
            self.mark_at(head).zip(entries.get(head)).is_some_and(|(seen, entry)| !is_marked(entry, seen));
        let may_precede_trail = if start_changed { entries.len().min(trail_start) } else { 0 };
        let before_trail =
            (head + 1..may_precede_trail).map(|entry| (trail_start - entry, entry..entry + run(entry, 0)));
        within_trail.chain(before_trail).max_by_key(|(_, matched)| matched.len())
    }
}
