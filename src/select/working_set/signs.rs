//! The signs that a chunk or a name will be needed again. `weights.rs` says what each is worth.

use super::pool::{Chunk, Kind, Pool, Source};
use super::usage::{NEVER, Name, Uses, freshness};
use crate::reading::files::{File, Files, file_name};
use crate::reading::{Outcome, Reading, Tool, is_typed};

/// Declares the inputs of one logistic model. Its weights are a value of the same type.
macro_rules! signs {
    ($(#[$about:meta])* $model:ident { $($(#[$doc:meta])* $sign:ident,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug)]
        pub struct $model { $($(#[$doc])* pub $sign: f32,)* }

        impl $model {
            pub fn chance(&self, weights: &$model) -> f32 {
                1.0 / (1.0 + (0.0 $(- self.$sign * weights.$sign)*).exp())
            }

            pub fn named(&self) -> Vec<(&'static str, f32)> {
                vec![$((stringify!($sign), self.$sign)),*]
            }
        }
    };
}

signs! {
    /// Of a chunk of a file. Counts and ages are logarithms.
    FileSigns {
        bias,
        distinct_lines,
        file_size,
        is_prose_file,
        is_file_start,
        turns_since_shown,
        turns_since_used,
        requests_since_used,
        /// How many other files have been used since.
        files_since_used,
        /// Reads and changes of the file, the recent ones counting for more.
        looks,
        changes,
        was_ever_changed,
        turns_since_changed,
        /// How many reads have shown these lines, and how large the last of them was.
        reads,
        read_size,
        was_written,
        turns_since_written,
        /// In chunks, to the nearest lines that an edit touched.
        distance_to_edit,
        /// Uses of the file's name.
        in_talk,
        in_outputs,
        /// Its rare names that the latest calls, talk and outputs have used.
        names_in_calls,
        names_in_talk,
        names_in_outputs,
        /// How many files the run has lately read, and changed.
        run_looks,
        run_changes,
        is_in_doubt,
        /// How long the run is, how many times in all the file was changed, and in how many of the run's requests it was used.
        run_turns,
        all_changes,
        requests_used_in,
        /// How many of its changes came long after it was last read, so that the agent worked from memory. Then the same for the run.
        from_memory,
        run_from_memory,
        was_written_whole,
        is_file_end,
    }
}

signs! {
    /// Of a chunk of anything else.
    TextSigns {
        bias,
        distinct_lines,
        size,
        turns,
        requests,
        is_call,
        is_script,
        is_attempt,
        is_talk,
        is_report,
        is_data,
        /// The call only looks, or prints files.
        looks,
        prints_files,
        failed,
        /// How much calls other than its own have quoted its lines.
        quoted,
        names_in_calls,
        names_in_talk,
        has_no_names,
        run_turns,
        run_from_memory,
        run_changes,
    }
}

signs! {
    NameSigns {
        bias,
        in_calls,
        calls,
        was_in_call,
        turns_since_call,
        in_talk,
        talk,
        in_outputs,
        outputs,
        turns_since_use,
        is_in_file,
        is_in_call,
        is_in_data,
        is_in_listing,
        /// The size and the age of the text that has it, and the use of its file.
        home_size,
        home_turns,
        home_requests,
        home_changes,
        home_looks,
        run_changes,
        run_turns,
        digit_share,
        has_dot,
        is_upper_case,
        length,
    }
}

/// A fast `ln(1 + x)`, the same on every host.
fn log(x: f32) -> f32 {
    let bits = (1.0 + x.max(0.0)).to_bits();
    let fraction = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000) - 1.0;
    ((bits >> 23) as f32 - 127.0 + fraction + 0.346 * fraction * (1.0 - fraction)) * std::f32::consts::LN_2
}

fn log_of(count: impl TryInto<u32>) -> f32 {
    log(count.try_into().unwrap_or(u32::MAX) as f32)
}

fn flag(is_set: bool) -> f32 {
    f32::from(u8::from(is_set))
}

/// How a run has come back to one file.
#[derive(Clone, Copy, Default)]
struct Habits {
    requests: u32,
    last_request: Option<usize>,
    /// How many turns ago it was last used, as of the action being counted.
    last_used: Option<u32>,
    from_memory: f32,
}

/// A file that is changed this many turns after its last use is changed from memory.
const MEMORY_TURNS: u32 = 4;

/// Works the signs out for one pool.
pub struct Reader<'p, 't> {
    pool: &'p Pool<'t>,
    reading: &'p Reading<'t>,
    files: &'p Files<'t>,
    /// For each file, the entries that read it and that changed it, the live ones included.
    uses: Vec<[Uses; 2]>,
    run: [f32; 2],
    habits: Vec<Habits>,
    run_from_memory: f32,
    /// The user's messages, in order.
    requests: Vec<usize>,
}

impl<'p, 't> Reader<'p, 't> {
    pub fn new(pool: &'p Pool<'t>, reading: &'p Reading<'t>, files: &'p Files<'t>) -> Self {
        let (mut uses, mut run) = (vec![[Uses::default(); 2]; files.list.len()], [0.0; 2]);
        let requests: Vec<_> = reading.range.clone().filter(|&entry| is_typed(reading.transcript, entry)).collect();
        let (mut habits, mut run_from_memory) = (vec![Habits::default(); files.list.len()], 0.0);
        for action in &reading.actions {
            let turns = reading.turns_since(action.call.entry) as u32;
            let request = Some(requests.partition_point(|&request| request < action.call.entry));
            for touch in &action.intent.touches {
                let kind = usize::from(touch.effect.is_change());
                run[kind] += freshness(turns) * freshness(turns);
                let Some(file) = files.find(action, touch) else { continue };
                uses[file][kind].add(turns);
                let habits = &mut habits[file];
                habits.requests += u32::from(std::mem::replace(&mut habits.last_request, request) != request);
                if habits.last_used.replace(turns).is_some_and(|last| last >= turns + MEMORY_TURNS)
                    && touch.effect.is_change()
                {
                    habits.from_memory += freshness(turns / 4);
                    run_from_memory += freshness(turns / 4);
                }
            }
        }
        Reader { pool, reading, files, uses, run, habits, run_from_memory, requests }
    }

    fn requests_since(&self, turns: u32) -> f32 {
        let entry = self.reading.turns.len().checked_sub(turns as usize + 1).map_or(0, |turn| self.reading.turns[turn]);
        log_of(self.requests.len() - self.requests.partition_point(|&request| request <= entry))
    }

    /// How much of a chunk's names the latest calls, talk and outputs have. A name that is everywhere says little.
    fn names_in_use(&self, chunk: &Chunk) -> [f32; 3] {
        let mut sums = [0.0; 3];
        for name in self.pool.mentions[chunk.mentions.clone()].iter().map(|&place| &self.pool.usage.names[place]) {
            let rarity = 1.0 / (name.in_calls.count + name.in_outputs.count) as f32;
            let in_later_output =
                if name.is_in_prompt && name.in_outputs.count > 1 { name.in_outputs.turns_since } else { NEVER };
            for (sum, turns) in
                sums.iter_mut().zip([name.in_calls.turns_since, name.in_talk.turns_since, in_later_output])
            {
                *sum += rarity * freshness(turns) * freshness(turns);
            }
        }
        sums.map(|sum| log(4.0 * sum))
    }

    /// The signs for each chunk of a file.
    #[inline(never)]
    pub fn of_file(&self, source: &Source, place: usize) -> Vec<FileSigns> {
        let (file, [looks, changes]): (&File, _) = (&self.files.list[place], self.uses[place]);
        let chunks = &self.pool.chunks[source.chunks.clone()];
        let lines = |chunk: &Chunk| self.pool.rows[chunk.rows.clone()].iter().filter_map(|row| row.line);
        let turns_since = |entry: Option<usize>| entry.map_or(NEVER, |entry| self.reading.turns_since(entry) as u32);
        let written: Vec<_> = chunks.iter().map(|chunk| lines(chunk).filter_map(|line| line.edited_at).max()).collect();
        let edited: Vec<_> = (0..chunks.len()).filter(|&nth| written[nth].is_some()).collect();
        let used = looks.turns_since.min(changes.turns_since);
        let files_since =
            self.uses.iter().filter(|[looks, changes]| looks.turns_since.min(changes.turns_since) < used).count();
        let name = self.pool.usage.name(file_name(file.path)).cloned().unwrap_or_default();
        let is_prose_file = flag([".md", ".txt", ".rst", ".mdx"].iter().any(|end| file.path.ends_with(end)));
        let requests_since_used = self.requests_since(used);
        let of_chunk = |(nth, chunk): (usize, &Chunk)| {
            let [names_in_calls, names_in_talk, names_in_outputs] = self.names_in_use(chunk);
            let after = edited.partition_point(|&other| other < nth);
            let nearest = edited[after.saturating_sub(1)..].iter().take(2).map(|other| other.abs_diff(nth)).min();
            FileSigns {
                bias: 1.0,
                distinct_lines: log_of(chunk.distinct),
                file_size: log(source.bytes as f32 / 500.0),
                is_prose_file,
                is_file_start: flag(self.pool.rows[chunk.rows.start].number.is_some_and(|number| number <= 20)),
                turns_since_shown: log_of(turns_since(lines(chunk).map(|line| line.source.entry).max())),
                turns_since_used: log_of(used),
                requests_since_used,
                files_since_used: log_of(files_since),
                looks: log(2.0 * looks.weighted),
                changes: log(2.0 * changes.weighted),
                was_ever_changed: flag(changes.count > 0),
                turns_since_changed: if changes.count > 0 { log_of(changes.turns_since) } else { 0.0 },
                reads: log_of(lines(chunk).map(|line| line.reads).max().unwrap_or(0)),
                read_size: log_of(lines(chunk).map(|line| line.read_among).min().unwrap_or(0) / 10),
                was_written: flag(written[nth].is_some()),
                turns_since_written: written[nth].map_or(0.0, |entry| log_of(turns_since(Some(entry)))),
                distance_to_edit: nearest.map_or(0.0, log_of),
                in_talk: log(4.0 * name.in_talk.weighted),
                in_outputs: log(4.0 * name.in_outputs.weighted),
                names_in_calls,
                names_in_talk,
                names_in_outputs,
                run_looks: log(self.run[0]),
                run_changes: log(self.run[1]),
                is_in_doubt: flag(!file.doubts.is_empty()),
                run_turns: log_of(self.reading.turns.len()),
                all_changes: log_of(changes.count),
                requests_used_in: log_of(self.habits[place].requests),
                from_memory: log(2.0 * self.habits[place].from_memory),
                run_from_memory: log(self.run_from_memory),
                was_written_whole: flag(looks.count == 0),
                is_file_end: flag(nth + 1 == chunks.len()),
            }
        };
        chunks.iter().enumerate().map(of_chunk).collect()
    }

    pub fn of_text(&self, source: &Source, chunk: &Chunk) -> TextSigns {
        let action = source.action.map(|place| &self.reading.actions[place]);
        let is_own = matches!(source.kind, Kind::Call | Kind::Attempt);
        let [names_in_calls, names_in_talk, _] = self.names_in_use(chunk);
        TextSigns {
            bias: 1.0,
            distinct_lines: log_of(chunk.distinct),
            size: log(source.bytes as f32 / 500.0),
            turns: log_of(source.turns),
            requests: self.requests_since(source.turns),
            is_call: flag(source.kind == Kind::Call),
            is_script: flag(
                source.kind == Kind::Call && action.is_some_and(|action| action.intent.command.contains('\n')),
            ),
            is_attempt: flag(source.kind == Kind::Attempt),
            is_talk: flag(matches!(source.kind, Kind::AgentWords | Kind::UserWords)),
            is_report: flag(source.kind == Kind::Report),
            is_data: flag(source.kind == Kind::Data),
            looks: flag(action.is_some_and(|action| action.intent.only_looks)),
            prints_files: flag(
                !is_own
                    && action.is_some_and(|action| {
                        action.yields == crate::reading::Yield::FileText || action.intent.tool == Tool::Program
                    }),
            ),
            failed: flag(action.is_some_and(|action| action.outcome == Outcome::Failed)),
            quoted: log(8.0 * (chunk.quoted - flag(is_own) * freshness(source.turns))),
            names_in_calls,
            names_in_talk,
            run_turns: log_of(self.reading.turns.len()),
            run_from_memory: log(self.run_from_memory),
            has_no_names: flag(chunk.mentions.is_empty()),
            run_changes: log(self.run[1]),
        }
    }

    pub fn of_name(&self, name: &Name, home: &Chunk) -> NameSigns {
        let (source, bytes) = (&self.pool.sources[home.source], name.text.as_bytes());
        NameSigns {
            bias: 1.0,
            in_calls: log(4.0 * name.in_calls.weighted),
            calls: log_of(name.in_calls.count),
            was_in_call: flag(name.in_calls.count > 0),
            turns_since_call: if name.in_calls.count > 0 { log_of(name.in_calls.turns_since) } else { 0.0 },
            in_talk: log(4.0 * name.in_talk.weighted),
            talk: log_of(name.in_talk.count),
            in_outputs: log(4.0 * name.in_outputs.weighted),
            outputs: log_of(name.in_outputs.count),
            turns_since_use: log_of(
                name.in_calls.turns_since.min(name.in_talk.turns_since).min(name.in_outputs.turns_since),
            ),
            is_in_file: flag(source.kind == Kind::File),
            is_in_call: flag(source.kind == Kind::Call),
            is_in_data: flag(source.kind == Kind::Data),
            is_in_listing: flag(source.kind == Kind::Bulk && home.rows.len() == 1),
            home_size: log(source.bytes as f32 / 500.0),
            home_turns: log_of(source.turns),
            home_requests: self.requests_since(source.turns),
            home_changes: source.file.map_or(0.0, |file| log(2.0 * self.uses[file][1].weighted)),
            home_looks: source.file.map_or(0.0, |file| log(2.0 * self.uses[file][0].weighted)),
            run_changes: log(self.run[1]),
            run_turns: log_of(self.reading.turns.len()),
            digit_share: bytes.iter().filter(|byte| byte.is_ascii_digit()).count() as f32 / bytes.len() as f32,
            has_dot: flag(bytes.contains(&b'.')),
            is_upper_case: flag(!bytes.iter().any(u8::is_ascii_lowercase)),
            length: log_of(bytes.len()),
        }
    }
}
