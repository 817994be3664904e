//! Takes from a pool whatever is worth more than its place, in few and long pieces.

use super::pool::{Kind, Pool, Source};
use super::signs::Reader;
use super::{USUAL_BAR, weights};
use crate::base::text;

/// Choosing needs only a rough size.
const BYTES_A_TOKEN: f32 = 3.6;
/// In tokens: a source's label, that of a result's outline, and the mark for a gap. A gap in a file counts for more
/// than it takes, since a file in one piece is easier to work from.
const LABEL: f32 = 32.0;
const OUTLINE_LABEL: f32 = 12.0;
const GAP: f32 = 5.0;
const GAP_IN_FILE: f32 = 150.0;
/// A name's chance counts this many times over. It was chosen on recorded runs, with weights that were held out.
const NAME_WORTH: f32 = 1.5;
/// Blind steps hardly register what a look-up found, so this is set by reading the records of support and research runs:
/// the start of an answer stays for about this many turns at the usual bar.
const ANSWER_TURNS: f32 = 60.0;
/// In usual bars: what text that the agent relies on is worth when new, and what a file is worth that it cannot read again.
const RELIED_ON: f32 = 6.0;
const ONLY_COPY: f32 = 20.0;

/// The chance that each chunk, and each name that the prompt lacks, is needed soon.
pub struct Worth {
    pub chunks: Vec<f32>,
    /// For each chunk, the names that it stands for, by their place, with their chance.
    pub names: Vec<Vec<(usize, f32)>>,
}

#[derive(Default)]
pub struct Choice {
    /// For each chunk, whether it is kept, and if it is not, the names that stand in for it.
    pub is_kept: Vec<bool>,
    pub outline: Vec<Vec<usize>>,
    pub tokens: f32,
    /// How many later steps it is expected to serve.
    pub served: f32,
}

impl Choice {
    /// Whether any of its text is kept.
    pub fn shows(&self, source: &Source) -> bool {
        self.is_kept[source.chunks.clone()].contains(&true)
    }
}

fn tokens(bytes: usize) -> f32 {
    bytes as f32 / BYTES_A_TOKEN
}

/// A figure with its unit, a date, a diff's range or a word run into a line number or a colour code means nothing away from its line.
fn is_idle(name: &str) -> bool {
    let rest = name.trim_start_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    let is_unit =
        rest.len() <= 2 && !rest.is_empty() && (name.len() < 7 || !name.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let is_coloured = name.len() - rest.len() <= 2 && rest.starts_with('m');
    let is_range = text::contains(name, "..");
    let is_dashed = rest.starts_with('-') && name.len() - rest.len() <= 4;
    rest.len() < name.len() && (is_unit || is_coloured || is_dashed) || is_range
}

impl Worth {
    #[inline(never)]
    pub fn of(pool: &Pool, reader: &Reader) -> Worth {
        let mut chances = Vec::with_capacity(pool.chunks.len());
        for source in &pool.sources {
            match source.file {
                Some(file) => {
                    chances.extend(reader.of_file(source, file).iter().map(|signs| signs.chance(&weights::FILE)))
                }
                None => chances.extend(
                    pool.chunks[source.chunks.clone()]
                        .iter()
                        .map(|chunk| reader.of_text(source, chunk).chance(&weights::TEXT)),
                ),
            }
        }
        let mut names = vec![Vec::new(); pool.chunks.len()];
        for (place, name) in pool.usage.names.iter().enumerate().filter(|(_, name)| !name.is_in_prompt) {
            if let Some(home) = name.home.map(|home| home.chunk).filter(|_| !is_idle(name.text)) {
                names[home].push((place, NAME_WORTH * reader.of_name(name, &pool.chunks[home]).chance(&weights::NAME)));
            }
        }
        Worth { chunks: chances, names }
    }

    /// What keeping each chunk is worth: its chance, for the share of it that the prompt lacks.
    fn of_keeping(&self, pool: &Pool, source: &Source) -> impl Iterator<Item = f32> {
        let fading = 1.0 + (RELIED_ON - 1.0) * source.turns as f32 / ANSWER_TURNS;
        let least = USUAL_BAR * if source.is_only_copy { ONLY_COPY } else { RELIED_ON / fading };
        let mut bytes = 0;
        source.chunks.clone().map(move |index| {
            let chunk = &pool.chunks[index];
            bytes += chunk.bytes;
            let floor = if bytes <= source.relied_on { least * (tokens(chunk.bytes) + LABEL) } else { 0.0 };
            // Closing brackets and blank lines are of no use by themselves.
            if chunk.distinct == 0 && source.kind == Kind::File {
                return floor;
            } else if pool.rows[chunk.rows.clone()].iter().all(|row| row.text.trim_ascii().is_empty()) {
                return 0.0;
            }
            let new = if chunk.distinct == 0 { 1.0 } else { chunk.new as f32 / chunk.distinct as f32 };
            self.chunks[index].max(floor) * new
        })
    }
}

/// The best choice when a token costs `bar`.
#[inline(never)]
pub fn choose(pool: &Pool, worth: &Worth, bar: f32) -> Choice {
    let mut choice = Choice {
        is_kept: vec![false; pool.chunks.len()],
        outline: vec![Vec::new(); pool.chunks.len()],
        ..Choice::default()
    };
    let name_cost = |place: usize| bar * (tokens(pool.usage.names[place].text.len()) + 1.0);
    let mut is_shown = vec![false; pool.usage.names.len()];
    let mut labelled = Vec::new();
    for source in &pool.sources {
        if source.is_only_names {
            labelled.push(source);
            continue;
        }
        let gap = bar * if source.kind == Kind::File { GAP_IN_FILE } else { GAP };
        // For each chunk, the best gain so far if it is left out and if it is kept, and whether the one before is then kept.
        let (mut out, mut kept, mut came_from) = (0.0, f32::NEG_INFINITY, Vec::with_capacity(source.chunks.len()));
        for (index, keeping) in source.chunks.clone().zip(worth.of_keeping(pool, source)) {
            let (chunk, names) = (&pool.chunks[index], worth.names[index].iter());
            let outlined: f32 = names.clone().map(|&(place, chance)| (chance - name_cost(place)).max(0.0)).sum();
            let whole = keeping + names.map(|(_, chance)| chance).sum::<f32>() - bar * tokens(chunk.bytes);
            let joined = kept - if chunk.follows_on { 0.0 } else { gap };
            let opened = out - if index == source.chunks.start { gap / 2.0 } else { gap };
            came_from.push([kept > out, joined > opened]);
            (out, kept) = (out.max(kept) + outlined, joined.max(opened) + whole);
        }
        kept += gap / 2.0;
        // The first piece needs no gap of its own.
        if out.max(kept) <= bar * LABEL - gap / 2.0 || out.max(kept) <= 0.0 {
            labelled.extend(source.kind.is_agents().then_some(source));
            continue;
        }
        let mut is_kept = kept > out;
        for (index, came_from) in source.chunks.clone().zip(came_from).rev() {
            choice.is_kept[index] = is_kept;
            if is_kept {
                let chunk = &pool.chunks[index];
                choice.tokens += tokens(chunk.bytes) + if came_from[1] { 0.0 } else { 2.0 * GAP };
                choice.served += worth.chunks[index] * chunk.new as f32 / chunk.distinct.max(1) as f32;
                pool.mentions[chunk.mentions.clone()].iter().for_each(|&place| is_shown[place] = true);
            }
            is_kept = came_from[usize::from(is_kept)];
        }
        labelled.push(source);
    }
    for source in labelled {
        let is_wanted = |&&(place, chance): &&(usize, f32)| !is_shown[place] && chance > name_cost(place);
        let gain: f32 = worth.names[source.chunks.clone()]
            .iter()
            .flatten()
            .filter(is_wanted)
            .map(|&(place, chance)| chance - name_cost(place))
            .sum();
        let label = match source.kind {
            _ if choice.shows(source) => LABEL,
            Kind::File => LABEL,
            kind if kind.is_agents() => 0.0,
            _ => OUTLINE_LABEL,
        };
        if gain > bar * label || choice.shows(source) {
            choice.tokens += label;
            for index in source.chunks.clone() {
                choice.outline[index] = worth.names[index].iter().filter(is_wanted).map(|(place, _)| *place).collect();
                choice.tokens += choice.outline[index]
                    .iter()
                    .map(|&place| tokens(pool.usage.names[place].text.len()) + 1.0)
                    .sum::<f32>();
            }
        }
    }
    choice
}
