//! Which paths name one file. Two spellings are joined only where the history shows the directory that joins them.

use crate::base::hash::Hash;
use crate::base::text;
use crate::reading::{Action, Effect};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\', '~']) || path.as_bytes().get(1) == Some(&b':')
}

pub fn file_name(path: &str) -> &str {
    &path[path.bytes().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(0, |slash| slash + 1)..]
}

/// What shows that a text may be about the file. A name such as `go` or `core` is also a word, so deep in a folder it
/// counts only after a slash.
pub fn mention(path: &str) -> &str {
    let name = file_name(path);
    let is_word = name.bytes().all(|byte| byte.is_ascii_lowercase()) && name.len() < path.len() && !is_absolute(path);
    if is_word { &path[path.len() - name.len() - 1..] } else { name }
}

/// Whether a list of paths has the file's. Such a list may start from another directory, or shorten its paths.
pub fn is_listed_in(list: &str, path: &str) -> bool {
    let name = file_name(path);
    let is_its = |word: &str| {
        let listed = word.strip_prefix(".../").or(word.strip_prefix("b/")).unwrap_or(word);
        file_name(listed) == name && (path.ends_with(listed) || listed.ends_with(path))
    };
    text::contains(list, name) && list.split_ascii_whitespace().any(is_its)
}

/// With forward slashes, and without `.` and `..`.
fn joined(directory: &str, path: &str) -> String {
    let directory = if is_absolute(path) { "" } else { directory };
    let is_plain = |step: &[u8]| !matches!(step, b"" | b"." | b"..") && !step.contains(&b'\\');
    if directory.is_empty()
        && path.strip_prefix('/').unwrap_or(path).as_bytes().split(|&byte| byte == b'/').all(is_plain)
    {
        return path.into();
    }
    let mut steps: Vec<&str> = Vec::new();
    for step in directory.split(['/', '\\']).chain(path.split(['/', '\\'])) {
        match step {
            "" | "." => {}
            ".." if steps.last().is_some_and(|last| *last != "..") => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    let start = if directory.is_empty() { path } else { directory };
    if start.starts_with(['/', '\\']) { "/" } else { "" }.to_owned() + &steps.join("/")
}

/// A path as the record gives it. After `cd lib`, a bare `a.py` would pass for another file.
pub fn spelt<'t>(directory: &str, path: &'t str) -> Cow<'t, str> {
    if directory.is_empty() || is_absolute(directory) { path.into() } else { joined(directory, path).into() }
}

pub struct Paths {
    /// The directory that relative paths start from, or empty if the history does not show it.
    root: String,
}

/// One path may end with another by chance. Then no edit or read under the one has a line that the other has.
#[inline(never)]
fn spellings_share_text(actions: &[Action], root: &str) -> bool {
    /// Two different files may well share a shorter line.
    const IDENTIFYING_LINE: usize = 20;
    let mut first_spelling: FxHashMap<Hash, bool> = FxHashMap::default();
    actions.iter().any(|action| {
        let [touch] = &action.intent.touches[..] else { return false };
        let path = joined(action.intent.directory, touch.path);
        let (file, is_full) = (Hash::passing(&joined(root, &path)), is_absolute(&path));
        let unnumbered = |line| text::split_line_number(line).map_or(line, |(_, rest)| rest);
        let lines: Vec<&str> = match &touch.effect {
            Effect::Reads => action.output.lines().map(unnumbered).collect(),
            Effect::Edits(hunks) => hunks.iter().flat_map(|hunk| hunk.old.iter().chain(&hunk.new)).copied().collect(),
            Effect::Writes(lines) => lines.clone(),
            _ => Vec::new(),
        };
        (lines.iter().map(|line| line.trim()).filter(|line| line.len() >= IDENTIFYING_LINE))
            .any(|line| *first_spelling.entry(file.then(Hash::passing(line))).or_insert(is_full) != is_full)
    })
}

impl Paths {
    /// A directory is the root if the same files were named both from it and in full.
    #[inline(never)]
    pub fn of(actions: &[Action]) -> Paths {
        let spelt = actions
            .iter()
            .flat_map(|action| action.intent.touches.iter().map(|touch| joined(action.intent.directory, touch.path)));
        let (absolute, relative): (FxHashSet<_>, FxHashSet<_>) = spelt.partition(|path| is_absolute(path));
        let mut votes: FxHashMap<&str, usize> = FxHashMap::default();
        for path in &absolute {
            for (at, _) in path.match_indices('/').filter(|(at, _)| relative.contains(&path[at + 1..])) {
                // A bare name could be in any directory, so it takes two of those.
                *votes.entry(&path[..at]).or_default() += if path[at + 1..].contains('/') { 2 } else { 1 };
            }
        }
        let holds_most =
            |root: &str| absolute.iter().filter(|path| path.starts_with(root)).count() * 2 > absolute.len();
        let best = votes.into_iter().max_by_key(|&(root, votes)| (votes, std::cmp::Reverse(root)));
        let is_shown = |&(root, votes): &(&str, usize)| {
            holds_most(root) && (votes > 2 || votes == 2 && spellings_share_text(actions, root))
        };
        Paths { root: best.filter(is_shown).map_or("", |(root, _)| root).into() }
    }

    pub fn resolve(&self, directory: &str, path: &str) -> String {
        let path = joined(directory, path);
        if self.root.is_empty() || is_absolute(&path) { path } else { joined(&self.root, &path) }
    }
}

/// Whether `path` may be `target` or lie within it, given that one of them may be relative to a directory that we do not know.
pub fn may_be_within(path: &str, target: &str) -> bool {
    let ends_with = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
    match (is_absolute(path), is_absolute(target)) {
        (true, false) => target.is_empty() || path.match_indices('/').any(|(at, _)| is_within(&path[at + 1..], target)),
        (false, true) => {
            ends_with(target, path) || path.match_indices('/').any(|(at, _)| ends_with(target, &path[..at]))
        }
        _ => target.is_empty() || is_within(path, target),
    }
}

pub fn is_within(path: &str, target: &str) -> bool {
    path.strip_prefix(target).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
