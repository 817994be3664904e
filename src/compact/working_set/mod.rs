//! The working set: the earlier text most likely to be needed again, for as long as that pays for its place.

mod chunking;
pub mod gather;
pub mod pool;
mod staleness;
pub mod worth;

use crate::count::estimate::estimate;
use crate::decide::cost::CostModel;
use crate::emit::{Layout, place_for_note};
use crate::options::Method;
use crate::record::Record;
use crate::scene::Scene;
use crate::state::{Anchor, Checkpoint, Excerpts, Reminder, Span};
use pool::{Chunk, Pool};
use std::collections::BinaryHeap;
use std::ops::Range;

/// How much of the agent's own prose the record quotes while no summary covers it.
pub const NOTES_TOKENS: u32 = 1200;
/// These keep the state small.
const MOST_EXCERPTS: usize = 1000;
const MOST_NAMES: usize = 2000;
const LABEL_TOKENS: u32 = 14;
const FILE_TOKENS: u32 = 30;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Chunk(usize),
    Name(usize),
}

/// Orders as the positive number does.
fn rank(worth_per_token: f32) -> u32 {
    worth_per_token.max(0.0).to_bits()
}

/// The least chance of reuse for each token that earns a place. Dearer storage raises the bar.
pub fn bar(scene: &Scene) -> f32 {
    let carrying = (CostModel::of(scene).carrying_share()
        + f64::from(crate::tune(13)) * f64::from(scene.state.expired_permille) / 1000.0)
        / 0.08;
    (f64::from(crate::tune(0))
        * carrying.clamp(0.25, 4.0).powf(crate::tune(1).into())
        * 16f64.powf(1.0 - 2.0 * scene.settings.retention)) as f32
}

struct Selection<'p, 't> {
    pool: &'p mut Pool<'t>,
    left: u32,
    labelled: Vec<bool>,
    headed: Vec<bool>,
    spans: Vec<Span>,
    names: Vec<usize>,
}

impl Selection<'_, '_> {
    fn overhead(&self, chunk: &Chunk) -> u32 {
        let heading = self.pool.sources[chunk.source].file.is_some_and(|file| !self.headed[file]);
        3 + LABEL_TOKENS * !self.labelled[chunk.source] as u32 + FILE_TOKENS * heading as u32
    }

    /// Chunks are worth less once others have brought their lines in.
    fn chunk_rate(&self, chunk: &Chunk, chance: f32) -> f32 {
        let (bytes, novelty) = self.pool.novelty(chunk);
        chance * novelty / (bytes as f32 / 3.6 + self.overhead(chunk) as f32 * 0.7)
    }

    fn take_chunk(&mut self, index: usize) {
        let chunk = self.pool.chunks[index].clone();
        let (span, text) = self.pool.excerpt(index);
        let Some(left) = self.left.checked_sub(estimate(text) + self.overhead(&chunk)) else { return };
        self.left = left;
        self.labelled[chunk.source] = true;
        self.pool.sources[chunk.source].file.inspect(|&file| self.headed[file] = true);
        self.pool.cover_chunk(&chunk, span);
        self.spans.push(span);
    }

    fn take_name(&mut self, index: usize) {
        let name = &self.pool.names.list[index];
        let fits = !name.covered && self.names.len() < MOST_NAMES;
        if let Some(left) = self.left.checked_sub(estimate(name.text) + 1).filter(|_| fits) {
            self.left = left;
            self.names.push(index);
        }
    }
}

/// The excerpts and names for a checkpoint whose record is `so_far`.
pub fn choose(scene: &Scene, cut: usize, kept: &[Range<usize>], so_far: &str, budget: u32) -> Excerpts {
    let earlier = scene.state.checkpoint().map_or(&[][..], |last| &last.working_set.spans);
    let mut pool = gather::gather(scene.transcript, cut, scene.transcript.len(), kept, earlier);
    pool.cover(so_far);
    select(scene, pool, budget, bar(scene)).0
}

pub fn reminder(scene: &Scene, layout: &Layout, checkpoint: &Checkpoint, budget: u32) -> Option<Reminder> {
    let transcript = scene.transcript;
    let new = scene.state.seen.anchor.0..transcript.len();
    let edits = transcript
        .parts(new.clone())
        .any(|(id, part)| transcript.is_action(id) && part.action().changes().next().is_some());
    let touches =
        transcript.parts(new.clone()).any(|(id, part)| transcript.is_action(id) && !part.action().files.is_empty());
    let typed = transcript.entries[new.clone()].iter().any(|e| e.is_typed());
    let mode = crate::tune(10) as u32;
    if scene.settings.method != Method::WorkingSet
        || new.is_empty()
        || !(mode & 1 > 0 && edits || mode & 2 > 0 && typed || mode & 4 > 0 && touches || mode & 8 > 0)
    {
        return None;
    }
    let kept = scene.stretches(&checkpoint.kept, checkpoint.upto);
    let mut pool = gather::gather(transcript, checkpoint.upto, transcript.len(), &kept, &checkpoint.working_set.spans);
    for excerpts in checkpoint.all_excerpts() {
        pool.cover_spans(&excerpts.spans);
        excerpts.names.iter().for_each(|name| pool.cover(name.text(transcript)));
    }
    pool.cover(&Record::text(scene, &Checkpoint { working_set: Excerpts::default(), ..checkpoint.clone() }));
    let (excerpts, chance) = select(scene, pool, budget, bar(scene) * crate::tune(11));
    let before = place_for_note(scene, &layout.live);
    (chance >= crate::tune(12)).then(|| Reminder { anchor: Anchor::at(transcript, transcript.len()), before, excerpts })
}

/// Takes the best of the pool down to `bar`. Also gives how many later steps that is expected to serve.
fn select(scene: &Scene, mut pool: Pool, budget: u32, bar: f32) -> (Excerpts, f32) {
    let mut served = 0.0;
    let chances: Vec<_> = pool.chunks.iter().map(|chunk| worth::of(worth::chunk_signs(&pool, chunk))).collect();
    let (labelled, headed) = (vec![false; pool.sources.len()], vec![false; pool.files.len()]);
    let left = budget.saturating_sub(60);
    let mut selection = Selection { pool: &mut pool, left, labelled, headed, spans: Vec::new(), names: Vec::new() };

    let pool = &*selection.pool;
    let chunks = pool
        .chunks
        .iter()
        .enumerate()
        .map(|(index, chunk)| (selection.chunk_rate(chunk, chances[index]), Item::Chunk(index)));
    let names = pool.names.list.iter().enumerate().filter(|(_, name)| !name.covered);
    let names = names.map(|(index, name)| {
        (
            crate::tune(2) * worth::of(worth::name_signs(pool, name)) / (name.text.len() as f32 / 3.6 + 1.0),
            Item::Name(index),
        )
    });
    let mut queue: BinaryHeap<_> =
        chunks.chain(names).filter(|(rate, _)| *rate >= bar).map(|(rate, item)| (rank(rate), item)).collect();
    while let Some((queued, item)) = queue.pop().filter(|_| selection.left > 8) {
        match item {
            Item::Name(index) => selection.take_name(index),
            Item::Chunk(_) if selection.spans.len() >= MOST_EXCERPTS => {}
            Item::Chunk(index) => match selection.chunk_rate(&selection.pool.chunks[index], chances[index]) {
                rate if rank(rate * 1.05) >= queued => {
                    served += chances[index] * selection.pool.novelty(&selection.pool.chunks[index]).1;
                    selection.take_chunk(index)
                }
                rate if rate >= bar => queue.push((rank(rate), item)),
                _ => {}
            },
        }
    }

    let Selection { spans, names, labelled, pool, .. } = selection;
    let mut excerpts = Excerpts { spans: joined(scene, spans), ..Excerpts::default() };
    let outdated = pool.sources.iter().zip(labelled).filter(|(source, is_shown)| *is_shown && source.outdated);
    excerpts.outdated = outdated.map(|(source, _)| source.id.entry).collect();
    excerpts.outdated.dedup();
    let names = names.iter().map(|&index| &pool.names.list[index]).filter(|name| !name.covered);
    excerpts.names = names.map(|name| pool.span_of(name)).collect();
    excerpts.names.sort_unstable();
    (excerpts, served)
}

/// In order, with neighbours made one.
fn joined(scene: &Scene, mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_unstable();
    spans.dedup_by(|next, last| {
        let joins = next.id == last.id && next.start <= last.end + 1 && !scene.transcript.entries[next.id.entry].ours;
        last.end = if joins { next.end.max(last.end) } else { last.end };
        joins
    });
    spans
}
