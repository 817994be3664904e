//! Reads a unified diff, or a patch in the `*** Begin Patch` form, into what it does to each file.

use super::intent::{Effect, Hunk, Touch, lines_of};
use crate::base::text;

pub fn is_patch(text: &str) -> bool {
    let start = text::head(text, 200);
    start.starts_with("*** Begin Patch")
        || text::contains(start, "\n*** Begin Patch\n")
        || text::starts_with_any(start, &["diff --git ", "--- ", "@@"])
            && text::contains(text, "@@")
            && text.contains('\n')
}

/// `path` is the file of a patch that names none itself.
#[inline(never)]
pub fn read<'t>(patch: &'t str, path: Option<&'t str>) -> Vec<Touch<'t>> {
    let mut touches: Vec<_> = path.into_iter().map(|path| Touch { path, effect: Effect::Edits(Vec::new()) }).collect();
    let (mut hunk, mut source) = (Hunk::default(), "");
    let lines = lines_of(patch.trim_end());
    for (index, &line) in lines.iter().enumerate() {
        let is_source = line.starts_with("--- ") && lines.get(index + 1).is_some_and(|next| next.starts_with("+++ "));
        let is_target = index > 0 && line.starts_with("+++ ") && lines[index - 1].starts_with("--- ");
        if is_source || is_target || text::starts_with_any(line, &["@@", "*** ", "diff "]) {
            finish(std::mem::take(&mut hunk), &mut touches);
            if is_source {
                source = diff_path(line);
            } else if is_target {
                touches.push(match diff_path(line) {
                    "/dev/null" => Touch { path: source, effect: Effect::Removes },
                    path if source == "/dev/null" => Touch { path, effect: Effect::Writes(Vec::new()) },
                    path => Touch { path, effect: Effect::Edits(Vec::new()) },
                });
            } else {
                read_header(line, &mut touches);
            }
            continue;
        }
        match line.split_at_checked(1).unwrap_or((" ", line)) {
            ("-", text) => hunk.old.push(text),
            ("+", text) => hunk.new.push(text),
            (" ", text) => {
                hunk.old.push(text);
                hunk.new.push(text);
            }
            _ => {}
        }
    }
    finish(hunk, &mut touches);
    touches.retain(|touch| !matches!(&touch.effect, Effect::Edits(hunks) if hunks.is_empty()));
    touches
}

fn diff_path(header: &str) -> &str {
    let path = header["--- ".len()..].split('\t').next().unwrap_or("").trim();
    path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(path)
}

fn read_header<'t>(line: &'t str, touches: &mut Vec<Touch<'t>>) {
    let Some((verb, path)) = line.split_once(": ") else { return };
    let effect = match verb {
        "*** Update File" => Effect::Edits(Vec::new()),
        "*** Add File" => Effect::Writes(Vec::new()),
        "*** Delete File" => Effect::Removes,
        "*** Move to" => {
            touches.last_mut().into_iter().for_each(|moved| moved.effect = Effect::Removes);
            Effect::Changes
        }
        _ => return,
    };
    touches.push(Touch { path: path.trim(), effect });
}

fn finish<'t>(hunk: Hunk<'t>, touches: &mut [Touch<'t>]) {
    match touches.last_mut().map(|touch| &mut touch.effect) {
        Some(Effect::Edits(hunks)) if hunk.old != hunk.new => hunks.push(Hunk { is_whole_lines: true, ..hunk }),
        Some(Effect::Writes(lines)) => lines.extend(hunk.new),
        _ => {}
    }
}
