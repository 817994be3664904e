//! Takes chunks and names from a pool, the most likely to be needed for each token first.

use super::pool::{Chunk, Kind, Pool};
use super::worth;
use crate::base::estimate::estimate;
use crate::base::order;
use crate::history::Transcript;
use crate::state::{Excerpts, Span, stored_bytes};
use std::collections::BinaryHeap;

const FRAME_TOKENS: u32 = 60;
const LABEL_TOKENS: u32 = 10;
/// The label of an output names its command.
const OUTPUT_LABEL_TOKENS: u32 = 32;
const FILE_TOKENS: u32 = 30;
const SMALL_RECORD: u32 = 8000;
/// Ranking needs only a rough size.
const BYTES_A_TOKEN: f32 = 3.6;

pub struct Budget {
    pub tokens: u32,
    /// In stored state.
    pub bytes: usize,
    /// The least chance of reuse for each token.
    pub bar: f32,
}

struct Selection<'t> {
    pool: Pool<'t>,
    left: u32,
    name_bytes_left: usize,
    /// Texts charged a token for each byte. Counting them is put off, since most selections end at the bar.
    uncounted: Vec<&'t str>,
    labelled: Vec<bool>,
    headed: Vec<bool>,
    /// Both in the order taken. A span comes with whether its file has changed since.
    spans: Vec<(Span, bool)>,
    names: Vec<usize>,
}

impl<'t> Selection<'t> {
    fn pay(&mut self, text: &'t str, overhead: u32) -> Option<()> {
        let most = text.len() as u32 + overhead;
        while self.left < most
            && let Some(counted) = self.uncounted.pop()
        {
            self.left += (counted.len() as u32).saturating_sub(estimate(counted));
        }
        if self.left < most {
            self.left = self.left.checked_sub(estimate(text) + overhead)?;
        } else {
            self.left -= most;
            self.uncounted.push(text);
        }
        Some(())
    }

    fn overhead(&self, chunk: &Chunk) -> u32 {
        let source = &self.pool.sources[chunk.source];
        let label = if matches!(source.kind, Kind::Output | Kind::Answer) { OUTPUT_LABEL_TOKENS } else { LABEL_TOKENS };
        let heading = source.file.is_some_and(|file| !self.headed[file]);
        3 + label * !self.labelled[chunk.source] as u32 + FILE_TOKENS * heading as u32
    }

    /// A chunk's worth and its size. It is worth less once others have brought its lines in.
    fn weigh(&self, index: usize, chance: f32) -> (f32, f32) {
        let chunk = &self.pool.chunks[index];
        let (bytes, novelty) = self.pool.novelty(chunk);
        (chance * novelty, bytes as f32 / BYTES_A_TOKEN + self.overhead(chunk) as f32)
    }

    fn take_chunk(&mut self, index: usize) -> Option<()> {
        let chunk = self.pool.chunks[index].clone();
        let (span, text) = self.pool.excerpt(index);
        self.pay(text, self.overhead(&chunk))?;
        let source = self.pool.sources[chunk.source];
        self.labelled[chunk.source] = true;
        source.file.inspect(|&file| self.headed[file] = true);
        self.pool.cover_chunk(&chunk, span);
        self.spans.push((span, source.outdated));
        Some(())
    }

    fn take_name(&mut self, index: usize) -> Option<()> {
        let name = Some(&self.pool.names.list[index]).filter(|name| !name.covered)?;
        self.name_bytes_left = self.name_bytes_left.checked_sub(name.text.len() + 1)?;
        self.pay(name.text, 1)?;
        self.names.push(index);
        Some(())
    }

    /// In the order of the history, with neighbours made one.
    fn excerpts(&self, transcript: &Transcript) -> Excerpts {
        let names = self.names.iter().map(|&index| &self.pool.names.list[index]).filter(|name| !name.covered);
        let mut names: Vec<_> = names.map(|name| self.pool.span_of(name)).collect();
        let mut spans: Vec<_> = self.spans.iter().map(|(span, _)| *span).collect();
        let mut outdated: Vec<_> = self.spans.iter().filter(|(_, is)| *is).map(|(span, _)| span.id.entry).collect();
        Span::sort(&mut names);
        Span::sort(&mut spans);
        spans.dedup_by(|next, last| {
            let joins = next.id == last.id && next.start <= last.end + 1 && !transcript.entries[next.id.entry].ours;
            last.end = if joins { next.end.max(last.end) } else { last.end };
            joins
        });
        order::sort_numbers(&mut outdated);
        outdated.dedup();
        Excerpts { spans, outdated, names }
    }
}

/// Also gives how many later steps the excerpts are expected to serve.
pub fn select(transcript: &Transcript, pool: Pool, budget: Budget) -> (Excerpts, f32) {
    let chances: Vec<_> = pool.chunks.iter().map(|chunk| worth::of(worth::chunk_signs(&pool, chunk))).collect();
    let (labelled, headed) = (vec![false; pool.sources.len()], vec![false; pool.files.len()]);
    let left = budget.tokens.saturating_sub(FRAME_TOKENS);
    // A name says little by itself, so names may not crowd out the text around them.
    let name_bytes_left = ((left / if left < SMALL_RECORD { 10 } else { 4 }) as f32 * BYTES_A_TOKEN) as usize;
    let mut selection = Selection {
        pool,
        left,
        name_bytes_left,
        uncounted: Vec::new(),
        labelled,
        headed,
        spans: Vec::new(),
        names: Vec::new(),
    };

    // Items are the chunks and then the names. A positive float orders as its bits do.
    let mut queue = BinaryHeap::new();
    let mut offer = |item: usize, (worth, size): (f32, f32)| {
        if worth / size >= budget.bar {
            queue.push(((worth / size).to_bits(), item));
        }
    };
    chances.iter().enumerate().for_each(|(index, &chance)| offer(index, selection.weigh(index, chance)));
    for (index, name) in selection.pool.names.list.iter().enumerate().filter(|(_, name)| !name.covered) {
        let chance = worth::of(worth::name_signs(&selection.pool, name));
        offer(chances.len() + index, (chance, name.text.len() as f32 / BYTES_A_TOKEN + 1.0));
    }
    let mut served = 0.0;
    while let Some((queued, item)) = queue.pop().filter(|_| selection.left > 8 || !selection.uncounted.is_empty()) {
        let Some(&chance) = chances.get(item) else {
            selection.take_name(item - chances.len());
            continue;
        };
        let (worth, size) = selection.weigh(item, chance);
        match worth / size {
            rate if rate * 1.05 >= f32::from_bits(queued) => {
                served += selection.take_chunk(item).map_or(0.0, |()| worth)
            }
            rate if rate >= budget.bar => queue.push((rate.to_bits(), item)),
            _ => {}
        }
    }
    loop {
        let excerpts = selection.excerpts(transcript);
        if stored_bytes(&excerpts) <= budget.bytes || selection.spans.len() + selection.names.len() == 0 {
            return (excerpts, served);
        }
        selection.names.truncate(selection.names.len() * 4 / 5);
        selection.spans.truncate(selection.spans.len() * 9 / 10);
    }
}
