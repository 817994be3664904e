//! Which messages to ask a store for, and how many of them to hold.

use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::base::order;
use crate::engine::Engine;
use crate::history::{Entry, Transcript, total};
use crate::reading::own_calls::has_own_call;
use crate::select::recall::Recall;
use crate::settings::Settings;
use std::ops::Range;

/// One call of `slice` is meant to give about this much, going by the messages before.
const SLICE_BYTES: usize = 1 << 20;
const FIRST_SLICE: usize = 32;
const LONGEST_SLICE: usize = 256;
/// What is loaded before a discarded step runs again: a little more than a compaction looks back.
const SLICES_FOR_MISSES: usize = 4;
/// An entry's neighbours tell who spoke, and where its step ends.
const NEIGHBOURS: usize = 8;
/// The newest messages are held up to this size, or as much as a request may take.
const WINDOW_BYTES: usize = 8 << 20;
const BYTES_A_TOKEN: usize = 8;
/// No step may hold more than this many windows.
const MOST_WINDOWS: usize = 10;

/// The progress of one call.
#[derive(Default)]
pub struct Loading {
    length: usize,
    /// Stretches of messages that have yet to be asked for.
    due: Vec<(usize, usize)>,
    /// Whether what was loaded has been compared with the ledger.
    is_checked: bool,
    /// The size of the messages that were last loaded, on average. Zero until there were any.
    message_bytes: usize,
    window_bytes: usize,
    /// How much more than the window may be live before it is condensed in stages, and the size of a stage.
    pub(super) backlog_bytes: usize,
    pub(super) stage_bytes: usize,
    /// The raw tokens of the entries before the transcript's tail.
    pub passed_raw: u32,
    /// A search that is under way, and the first entry that it has yet to see.
    pub(super) search: Option<(Recall, usize)>,
}

impl Loading {
    pub(super) fn new(length: usize, settings: &Settings) -> Loading {
        let window_bytes = WINDOW_BYTES.max((settings.ceiling as usize).min(1 << 22) * BYTES_A_TOKEN);
        Loading {
            length,
            window_bytes,
            backlog_bytes: window_bytes * 3 / 2,
            stage_bytes: window_bytes / 2,
            ..Loading::default()
        }
    }

    fn slice_len(&self) -> usize {
        SLICE_BYTES.checked_div(self.message_bytes).unwrap_or(FIRST_SLICE).clamp(1, LONGEST_SLICE)
    }
}

/// Adds a stretch to others that are in order, as part of the last if they touch and come to `longest` at most.
pub(super) fn join(stretches: &mut Vec<(usize, usize)>, stretch: Range<usize>, longest: usize) {
    match stretches.last_mut() {
        Some(last) if stretch.end <= last.1 => {}
        Some(last) if stretch.start <= last.1 && stretch.end - last.0 <= longest => last.1 = stretch.end,
        Some(&mut (_, end)) => stretches.push((stretch.start.max(end), stretch.end)),
        None => stretches.extend((!stretch.is_empty()).then_some((stretch.start, stretch.end))),
    }
}

/// What a message takes in the caller's memory, where its media is.
fn weight(entry: &Entry) -> usize {
    entry.parts.iter().map(|part| part.unseen_bytes).fold(entry.footprint(), usize::saturating_add)
}

impl Engine {
    /// Goes on from the ledger if there is one and the store is long enough, and otherwise from the first message.
    pub(super) fn start_reading(&mut self, rereads: bool) {
        let Some(loading) = &mut self.loading else { return };
        loading.search = None;
        let resumed = self
            .state
            .ledger
            .as_ref()
            .filter(|_| !rereads)
            .and_then(|ledger| Some((ledger, ledger.transcript(self.state.decisions.checkpoint())?)));
        match resumed {
            Some((ledger, transcript)) if transcript.messages() < loading.length => {
                let live =
                    transcript.messages()..loading.length.min(ledger.messages.max(transcript.messages()) + FIRST_SLICE);
                loading.due = ledger.standing.iter().copied().filter(|&(_, to)| to <= live.start).collect();
                join(&mut loading.due, live, usize::MAX);
                (self.transcript, self.pinned) = (transcript, ledger.pinned.clone());
                (loading.passed_raw, loading.is_checked) = (ledger.passed_raw, false);
            }
            _ => {
                (self.transcript, self.pinned) = (Transcript::default(), Vec::new());
                (loading.passed_raw, loading.is_checked, loading.due) = (0, true, Vec::new());
            }
        }
    }

    /// What to load before anything else can be done.
    pub(super) fn unread(&mut self) -> Option<Vec<(usize, usize)>> {
        let (loading, read) = (self.loading.as_mut()?, self.transcript.messages());
        if !loading.due.is_empty() {
            return Some(std::mem::take(&mut loading.due));
        }
        if read < loading.length {
            return Some(vec![(read, loading.length.min(read + loading.slice_len()))]);
        }
        let condensed = self.state.ledger.as_ref().map_or("", |ledger| ledger.outline());
        if !std::mem::replace(&mut loading.is_checked, true)
            && self.transcript.outline.letters(0..condensed.len() / 2) != condensed
        {
            self.start_reading(true);
            return self.unread();
        }
        None
    }

    /// Takes messages that were asked for, with the indexes of those among them that the caller pins.
    /// False if they must be sent again without samples.
    pub fn load<'a>(
        &mut self,
        from: usize,
        messages: impl Iterator<Item = Node<'a>>,
        pinned: &[usize],
    ) -> Result<bool> {
        let mut read = Vec::new();
        for (index, message) in (from..).zip(messages) {
            match crate::formats::read_message(self.settings.format, &self.settings.model, index, &message)? {
                Some(entries) => read.push(entries.collect::<Vec<_>>()),
                None => return Ok(false),
            }
        }
        let Some(loading) = &mut self.loading else { return Ok(true) };
        let stretch = from..from + read.len();
        let average = read.iter().flatten().map(weight).fold(0, usize::saturating_add) / read.len().max(1);
        // A few small messages say little about the next.
        loading.message_bytes = average.max(loading.message_bytes / 2);
        self.pinned.retain(|message| !stretch.contains(message));
        self.pinned.extend(pinned);
        for (index, entries) in stretch.zip(read) {
            if index == self.transcript.messages() {
                self.transcript.push(entries)?;
            } else if index < self.transcript.messages() && !self.transcript.hold(index, entries) {
                self.found_change(index)?;
                break;
            }
        }
        self.release_beyond_window();
        Ok(true)
    }

    /// An old message is not what it was, so the store is read from its start.
    fn found_change(&mut self, message: usize) -> Result<()> {
        if self.transcript.assumed() == 0 {
            let problem =
                format!("`history.slice` gave two different messages for history[{message}] within one call.");
            return Err(Code::InvalidHistory.because(problem));
        }
        self.start_reading(true);
        Ok(())
    }

    fn release_beyond_window(&mut self) {
        let Some(window) = self.loading.as_ref().map(|loading| loading.window_bytes) else { return };
        let (entries, mut bytes) = (&self.transcript.entries, 0);
        if self.transcript.bytes <= window {
            return;
        }
        let beyond = (entries.tail_start()..entries.len()).rfind(|&entry| {
            bytes += entries[entry].footprint();
            bytes > window
        });
        let Some(beyond) = beyond else { return };
        let start = self.transcript.entries_before(self.transcript.source(beyond));
        let raw = self.raw_of(entries.tail_start()..start);
        self.loading.iter_mut().for_each(|loading| loading.passed_raw = total([loading.passed_raw, raw]));
        self.transcript.release_before(start, has_own_call);
    }

    /// The messages to load for a step that missed these entries. Later misses may only have followed from the first.
    pub(super) fn messages_for(&self, mut missed: Vec<usize>) -> Result<Vec<(usize, usize)>> {
        let (transcript, mut stretches) = (&self.transcript, Vec::new());
        let Some(loading) = &self.loading else { return Ok(stretches) };
        if transcript.bytes > MOST_WINDOWS * loading.window_bytes {
            let megabytes = transcript.bytes >> 20;
            return Err(
                Code::TooLarge.because(format!("This call needs over {megabytes} MB of the stored history at once."))
            );
        }
        missed.truncate((SLICES_FOR_MISSES * SLICE_BYTES / loading.message_bytes.max(1)).max(NEIGHBOURS));
        order::sort_numbers(&mut missed);
        let mut next = 0;
        for entry in missed {
            let around =
                next.max(entry.saturating_sub(NEIGHBOURS))..transcript.entries.tail_start().min(entry + NEIGHBOURS);
            next = around.end;
            for message in
                around.filter(|&entry| transcript.entries.held(entry).is_none()).map(|entry| transcript.source(entry))
            {
                join(&mut stretches, message..message + 1, loading.slice_len());
            }
        }
        Ok(stretches)
    }
}
