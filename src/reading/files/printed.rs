//! Splits an output into the files that it prints. What cannot be told for sure to be a file's stays plain output.

use super::file_name;
use crate::base::text;
use crate::reading::intent::{Print, lines_of};

/// A harness may trim this many blank lines off a range, which then only seems to reach the end of its file.
const TRIMMED_BLANKS: usize = 2;

/// Lines of a file, as one read showed them.
pub struct Printed<'t> {
    pub path: &'t str,
    pub first: Option<u32>,
    pub lines: Vec<&'t str>,
    pub is_last: bool,
}

#[derive(Default)]
pub struct Split<'t> {
    pub files: Vec<Printed<'t>>,
    /// The lines that belong to no file for sure.
    pub rest: Vec<&'t str>,
}

/// Whether a line is a harness's word that it left something out.
fn is_cut_notice(line: &str) -> bool {
    const SIGNS: [&str; 6] = ["truncated", "omitted", "elided", "more lines", "Showing lines", "clipped"];
    // This runs on every line of every file, so the rare marks are looked for first.
    let is_set_off = match line.as_bytes().first() {
        Some(b'[' | b'<' | b'(' | b'.' | b'-') => true,
        Some(b'T') if line.starts_with("Total output lines") => return true,
        Some(b'W' | b'I') if text::starts_with_any(line, &["warning", "important"]) => true,
        _ => !line.is_ascii() && line.contains('…'),
    };
    is_set_off && SIGNS.iter().any(|sign| text::contains(line, sign))
}

/// `first_line_of` gives a file's line by number, where it is known from before.
pub fn split<'t>(output: &'t str, prints: &[Print<'t>], known_line: impl Fn(&str, u32) -> Option<String>) -> Split<'t> {
    let all = lines_of(output.strip_suffix('\n').unwrap_or(output));
    let (mut lines, mut split) = (&all[..], Split::default());
    let expected = |print: &Print| match *print {
        Print::File { most: Some(most), .. } => Some(most as usize),
        Print::Line(_) => Some(1),
        _ => None,
    };
    for (nth, print) in prints.iter().enumerate() {
        let later = &prints[nth + 1..];
        let find_next = || match *later.first()? {
            Print::Line(spelt) if !spelt.is_empty() => lines.iter().position(|line| *line == spelt),
            Print::File { path, first: Some(first), .. } if !print_includes(print, path, first) => {
                let start = known_line(path, first).filter(|line| line.trim().len() > 1)?;
                let is_start = |line: &str| line == start || text::split_line_number(line) == Some((first, &start));
                let mut places = lines.iter().enumerate().skip(1).filter(|(_, line)| is_start(line));
                let (place, _) = places.next()?;
                places.next().is_none().then_some(place)
            }
            _ => None,
        };
        // Only if every range came out in full do the counts show where each ends.
        let is_in_full = || {
            prints[nth..].iter().try_fold(0usize, |sum, print| sum.checked_add(expected(print)?)) == Some(lines.len())
        };
        let length = match *print {
            Print::Line(spelt) => lines.iter().take(3).position(|line| *line == spelt).map(|at| at + 1),
            _ if later.is_empty() => Some(lines.len()),
            Print::File { first, .. } if numbered_run(lines, first) > 1 && !runs_on(lines, first, later) => {
                Some(numbered_run(lines, first))
            }
            Print::File { .. } if is_in_full() => expected(print),
            _ => find_next(),
        };
        let Some((own, after)) = length.and_then(|length| lines.split_at_checked(length)) else { break };
        match *print {
            Print::File { path, first, most }
                if most.is_none_or(|most| own.len() <= (most as usize).saturating_add(8)) =>
            {
                read_file(Printed { path, first, lines: Vec::new(), is_last: false }, most, own, &mut split.files);
            }
            Print::Line(_) => {}
            _ => split.rest.extend(own),
        }
        lines = after;
    }
    split.rest.extend(lines);
    split
}

/// Whether a print may itself hold that line of that file, so that finding the line does not show where the print ends.
fn print_includes(print: &Print, file: &str, line: u32) -> bool {
    let Print::File { path, first, most } = *print else { return false };
    file_name(path) == file_name(file)
        && first.is_none_or(|first| line >= first && line - first < most.unwrap_or(u32::MAX))
}

/// How many lines at the start are numbered one after the other, from `first`.
fn numbered_run(lines: &[&str], first: Option<u32>) -> usize {
    let numbers = lines.iter().map(|line| text::split_line_number(line).map(|(number, _)| number));
    numbers.zip(first.unwrap_or(1)..u32::MAX).take_while(|(number, expected)| *number == Some(*expected)).count()
}

/// Whether the numbers of the next file may carry on from those of this one, so that they do not show where it ends.
fn runs_on(lines: &[&str], first: Option<u32>, later: &[Print]) -> bool {
    let (start, run) = (first.unwrap_or(1) as usize, numbered_run(lines, first));
    let Some(&Print::File { first: Some(next), most, .. }) = later.first() else { return false };
    let swallowed = (start + run).saturating_sub(next as usize);
    (1..run).contains(&swallowed)
        && most.is_none_or(|most| swallowed <= most as usize)
        && numbered_run(&lines[run..], Some(next)) == 0
}

#[inline(never)]
fn read_file<'t>(mut open: Printed<'t>, most: Option<u32>, lines: &[&'t str], files: &mut Vec<Printed<'t>>) {
    let path = open.path;
    let empty = |first| Printed { path, first, lines: Vec::new(), is_last: false };
    let mut add = |printed: Printed<'t>| files.extend((!printed.lines.is_empty()).then_some(printed));
    let sample = lines
        .iter()
        .take(16)
        .filter_map(|line| text::split_line_number(line))
        .map(|(number, _)| number)
        .collect::<Vec<_>>();
    // A file's own line may start with a number.
    let is_frame = |line: &str| line.is_empty() || line.ends_with([':', '>']) || is_cut_notice(line);
    let has_plain_line = || lines.iter().any(|line| text::split_line_number(line).is_none() && !is_frame(line));
    let is_by_chance =
        matches!(sample[..], [only] if open.first.is_some_and(|first| first != only) || has_plain_line());
    let is_numbered = !is_by_chance
        && sample.len() * 2 >= lines.len().min(16)
        && sample.array_windows().all(|[one, next]| one < next);
    let mut was_cut = false;
    open.lines.reserve(lines.len());
    for line in lines {
        match text::split_line_number(line) {
            Some((number, rest)) if is_numbered && !(rest.contains('…') && is_cut_notice(rest)) => {
                if open.first.map(|first| first as usize + open.lines.len()) != Some(number as usize) {
                    add(std::mem::replace(&mut open, empty(Some(number))));
                }
                open.lines.push(rest);
            }
            _ if is_cut_notice(line) => {
                was_cut = true;
                if open.lines.last() == Some(&"") {
                    open.lines.pop();
                }
                // A notice ahead of the text does not move its start.
                if !open.lines.is_empty() {
                    add(std::mem::replace(&mut open, empty(None)));
                }
            }
            _ if is_numbered || was_cut && line.is_empty() && open.lines.is_empty() => {}
            _ => open.lines.push(line),
        }
    }
    // Viewers stop at a round number of lines without saying so.
    let may_be_capped = open.lines.len().is_multiple_of(500);
    let fell_short = |most: u32| most != u32::MAX && open.lines.len() + TRIMMED_BLANKS < most as usize;
    open.is_last = !was_cut && !may_be_capped && most.is_none_or(fell_short);
    add(open);
}
