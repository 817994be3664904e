//! Replays reads, writes, edits and patches into one text for each file.

mod doubts;
mod paths;
mod printed;
mod text;
mod unproven;

pub use doubts::Doubt;
pub use paths::file_name;
pub use text::{FileText, Line, Stretch};

use super::intent::Print;
use super::outcome::raises_doubt;
use super::{Action, Effect, Outcome, Reading, Tool, Touch, Yield, is_typed};
use crate::base::text::{self as plain};
use crate::history::{PartId, markup};
use crate::settings::ToolRule;
use paths::Paths;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use unproven::UsualResults;

/// A command is checked against the text of this many files at most, the latest used, so that time stays linear.
const MOST_TEXTS: usize = 400;

pub struct File<'t> {
    /// As a call last spelt it, and after any directory that the call went into.
    pub path: &'t str,
    pub shown_path: Cow<'t, str>,
    pub named_in: PartId,
    resolved: String,
    /// What a command or a brief that is about it must hold.
    mention: String,
    pub text: FileText<'t>,
    pub doubts: Vec<Doubt>,
    /// The entries of the calls that read it and that changed it, in order.
    pub looks: Vec<usize>,
    pub changes: Vec<usize>,
    /// The entry of the last call that set out to change it, however that ended.
    pub last_attempt: Option<usize>,
    /// The entry of the last command that named it and did more than look, or zero.
    pub last_named: usize,
    /// One of those changes rests on more than a result that the tool often gives, which may be its usual refusal.
    pub is_changed: bool,
    /// Its last read gave a few words in place of its text, which leaves the agent to rely on an earlier one.
    pub was_pointed_to: bool,
}

impl File<'_> {
    /// The entry of the last call that read it or changed it.
    pub fn last_used(&self) -> usize {
        self.looks.last().max(self.changes.last()).copied().unwrap_or(0)
    }
}

pub struct Files<'t> {
    pub list: Vec<File<'t>>,
    paths: Paths,
    by_path: FxHashMap<String, usize>,
    /// The files that have text, the latest used last.
    with_text: Vec<usize>,
    /// For each action, the lines of its output that are not known to be a file's. Absent if none of it is a file's.
    pub leftovers: FxHashMap<usize, Vec<&'t str>>,
    /// The changes that are not applied, since they failed or may have.
    pub attempts: Vec<usize>,
    /// The lines that edits removed.
    pub gone: Vec<Cow<'t, str>>,
}

impl<'t> Files<'t> {
    /// The files as the actions before entry `upto` left them. `carried` is a record that came back in the history.
    pub fn replay(reading: &Reading<'t>, upto: usize, carried: Option<(PartId, &'t str)>) -> Files<'t> {
        Files::replay_some(reading, upto, carried, &|_| true)
    }

    /// The same, but only the files whose name is wanted get their text, which is most of the work.
    pub fn replay_some(
        reading: &Reading<'t>,
        upto: usize,
        carried: Option<(PartId, &'t str)>,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Files<'t> {
        let actions = &reading.actions;
        let mut files = Files {
            list: Vec::new(),
            paths: Paths::of(actions),
            by_path: FxHashMap::default(),
            with_text: Vec::new(),
            leftovers: FxHashMap::default(),
            attempts: Vec::new(),
            gone: Vec::new(),
        };
        if let Some((id, record)) = carried {
            files.take_carried(id, record);
        }
        let usual = UsualResults::of(actions);
        let (mut user_spoke, mut searched) = (0, reading.range.start);
        for (index, action) in actions[..reading.actions_before(upto)].iter().enumerate() {
            let needs_text = action.intent.touches.iter().any(|touch| is_wanted(file_name(touch.path)));
            files.apply(index, action, usual.is_likely_made(action), needs_text);
            if action.intent.lists_changes {
                let since = std::mem::replace(&mut searched, action.call.entry)..action.call.entry;
                user_spoke = since.rev().find(|&entry| is_typed(reading.transcript, entry)).unwrap_or(user_spoke);
                files.doubt_listed(action, user_spoke);
            }
        }
        files
    }

    /// The file that a touch names, if it has been met.
    pub fn find(&self, action: &Action, touch: &Touch) -> Option<usize> {
        self.by_path.get(&self.paths.resolve(action.intent.directory, touch.path)).copied()
    }

    fn file(&mut self, directory: &str, path: &'t str, named_in: PartId) -> usize {
        let resolved = self.paths.resolve(directory, path);
        let shown_path = paths::spelt(directory, path);
        let index = self.by_path.get(&resolved).copied().unwrap_or(self.list.len());
        if index == self.list.len() {
            self.by_path.insert(resolved.clone(), index);
            self.list.push(File {
                path,
                shown_path,
                named_in,
                mention: paths::mention(&resolved).into(),
                resolved,
                text: FileText::default(),
                doubts: Vec::new(),
                looks: Vec::new(),
                changes: Vec::new(),
                last_attempt: None,
                last_named: 0,
                is_changed: false,
                was_pointed_to: false,
            });
        } else if shown_path.len() >= self.list[index].shown_path.len() {
            let file = &mut self.list[index];
            (file.path, file.shown_path, file.named_in) = (path, shown_path, named_in);
        }
        index
    }

    fn note_text(&mut self, file: usize) {
        self.with_text.retain(|&other| other != file);
        self.with_text.push(file);
        if self.with_text.len() > MOST_TEXTS {
            self.list[self.with_text.remove(0)].text = FileText::default();
        }
    }

    /// A file that the record showed with a caution is left out, since the caution's cause is no longer at hand.
    #[inline(never)]
    fn take_carried(&mut self, id: PartId, record: &'t str) {
        let is_sure = |block: &markup::Block| {
            !block.attributes.ends_with(markup::UNSURE) && !block.body.contains(markup::CAUTION)
        };
        for block in markup::blocks(record).filter(|block| block.name == markup::FILE && is_sure(block)) {
            let Some(path) = block.attributes.split('"').nth(1) else { continue };
            let file = self.file("", path, id);
            let lines = super::intent::lines_of(block.body.trim_end_matches('\n'));
            let stretches = lines
                .split(|line| line.starts_with("<ctx:") || line.starts_with("[m"))
                .filter(|lines| !lines.is_empty());
            self.list[file].text.stretches = stretches.map(|lines| Stretch::new(lines, None, id, true)).collect();
            self.list[file].looks.push(id.entry);
            self.note_text(file);
        }
    }

    #[inline(never)]
    fn apply(&mut self, index: usize, action: &Action<'t>, is_likely: bool, needs_text: bool) {
        let intent = &action.intent;
        if matches!(intent.tool, Tool::Shell | Tool::Program) && !intent.spares_files {
            self.note_command(index, action);
        }
        if action.yields == Yield::Report && action.may_be_delegation() {
            self.note_delegation(index, action);
        }
        for touch in &intent.touches {
            let file = self.file(intent.directory, touch.path, action.call);
            match &touch.effect {
                Effect::Reads if action.outcome != Outcome::Failed || action.yields == Yield::FileText => {
                    self.list[file].looks.push(action.call.entry);
                    self.list[file].was_pointed_to = intent.tool == Tool::File && action.yields == Yield::Brief;
                }
                Effect::Reads => self.list[file].doubts.push(Doubt::MayHaveChanged(index)),
                Effect::Names if action.yields == Yield::FileText => self.list[file].looks.push(action.call.entry),
                Effect::Names => {
                    let target = self.list[file].resolved.clone();
                    self.doubt(index, |file| {
                        file.resolved == target
                            || action.yields == Yield::Brief && paths::may_be_within(&file.resolved, &target)
                    });
                }
                Effect::Edits(_) | Effect::Writes(_) if !needs_text => {}
                _ => self.change(file, index, action, &touch.effect, is_likely),
            }
        }
        // What a command prints before it changes the same file is already out of date.
        let is_mixed = intent.sweeps || intent.touches.iter().any(|touch| touch.effect.is_change());
        if needs_text && action.yields == Yield::FileText && action.rule != Some(ToolRule::Drop) && !is_mixed {
            self.read(index, action);
        }
    }

    #[inline(never)]
    fn read(&mut self, index: usize, action: &Action<'t>) {
        let Some(result) = action.result else { return };
        let numbered = [Print::File { path: action.intent.touches[0].path, first: None, most: Some(u32::MAX) }];
        let prints = if action.intent.prints.is_empty() { &numbered[..] } else { &action.intent.prints };
        // What a command printed before it failed ends in its complaint.
        if action.outcome == Outcome::Failed
            || action.intent.tool == Tool::Shell && plain::contains(plain::tail(action.output, 400), "No such file")
        {
            return;
        }
        let known_line = |path: &str, number: u32| {
            let file = &self.list[*self.by_path.get(&self.paths.resolve(action.intent.directory, path))?];
            let line = file
                .text
                .stretches
                .iter()
                .find_map(|stretch| stretch.lines.get(number.checked_sub(stretch.first?)? as usize))?;
            Some(line.text.to_string())
        };
        let split = printed::split(action.output, prints, known_line);
        for printed in split.files {
            let place = self.file(action.intent.directory, printed.path, action.call);
            let file = &mut self.list[place];
            let is_in_doubt = file.doubts.iter().any(|doubt| !matches!(doubt, Doubt::Assumed(_)));
            let agreed = file.text.learn(Stretch {
                is_last: printed.is_last,
                ..Stretch::new(&printed.lines, printed.first, result, true)
            });
            if file.text.stretches.iter().flat_map(|stretch| &stretch.lines).all(|line| line.source == result) {
                // The lines are fresh, but a place that was taken from the text in doubt is not.
                if is_in_doubt && let [only] = &mut file.text.stretches[..] {
                    only.first = printed.first.and(only.first);
                    only.is_last = printed.is_last;
                }
                file.doubts.clear();
            } else if !agreed && !is_in_doubt {
                file.doubts.push(Doubt::Differed);
            }
            self.note_text(place);
        }
        self.leftovers.insert(index, split.rest);
    }

    #[inline(never)]
    fn change(&mut self, place: usize, index: usize, action: &Action<'t>, effect: &Effect<'t>, is_likely: bool) {
        let is_shell = action.intent.tool == Tool::Shell;
        self.list[place].last_attempt = Some(action.call.entry);
        // A command may fail after one of its parts has done its work.
        if action.outcome == Outcome::Failed && !(is_shell && action.exit_code.is_some()) {
            return self.note_attempt(index);
        }
        let target = self.list[place].resolved.clone();
        let is_believed = action.outcome == Outcome::Worked || is_likely;
        self.doubt(index, |file| file.resolved != target && paths::may_be_within(&file.resolved, &target));
        if !is_believed {
            self.list[place].doubts.push(Doubt::MayHaveChanged(index));
            // That it is gone cannot be stated, but it is too likely for the text to be worth showing.
            if matches!(effect, Effect::Removes) && is_shell && action.result.is_some() && !raises_doubt(action.output)
            {
                self.list[place].text = FileText::default();
            }
            return self.note_attempt(index);
        }
        let file = &mut self.list[place];
        file.changes.push(action.call.entry);
        file.is_changed |= action.outcome == Outcome::Worked || is_shell || action.output.trim().is_empty();
        match effect {
            Effect::Edits(hunks) => hunks.iter().for_each(|hunk| file.text.edit(hunk, action.call, &mut self.gone)),
            Effect::Writes(lines) => {
                let old =
                    std::mem::replace(&mut file.text, FileText::whole(Stretch::new(lines, None, action.call, false)));
                self.gone.extend(old.stretches.into_iter().flat_map(|stretch| stretch.lines).map(|line| line.text));
                file.doubts.clear();
            }
            Effect::Removes => {
                for file in self
                    .with_text
                    .iter()
                    .copied()
                    .filter(|&file| paths::is_within(&self.list[file].resolved, &target))
                    .collect::<Vec<_>>()
                {
                    let old = std::mem::take(&mut self.list[file].text);
                    self.gone.extend(old.stretches.into_iter().flat_map(|stretch| stretch.lines).map(|line| line.text));
                }
                return self.list[place].doubts.clear();
            }
            _ => return file.doubts.push(Doubt::MayHaveChanged(index)),
        }
        if action.outcome != Outcome::Worked {
            self.list[place].doubts.push(Doubt::Assumed(index));
        }
        self.note_text(place);
    }

    fn note_attempt(&mut self, index: usize) {
        if self.attempts.last() != Some(&index) {
            self.attempts.push(index);
        }
    }
}
