//! What a command line does to files and what it prints. Only listed programs are known to leave files alone.

mod programs;
mod syntax;

use super::intent::{Effect, Intent, Print, Tool, Touch, lines_of};
use crate::base::hash::Hash;
use crate::base::text;
use programs::{BOOKKEEPING_GIT, FORMATTING, INTERPRETERS, LOOKING, LOOKING_GIT, SILENT, SWEEPING, WRAPPERS};
use syntax::{Command, MOST_COMMANDS};

pub fn read<'t>(line: &'t str, intent: &mut Intent<'t>) {
    (intent.tool, intent.command, intent.only_looks) = (Tool::Shell, line, true);
    (intent.spares_files, intent.key) = (true, Hash::passing(intent.directory));
    read_script(line, intent, true);
}

fn read_script<'t>(script: &'t str, intent: &mut Intent<'t>, may_nest: bool) {
    let mut commands = syntax::parse(script);
    if commands.len() >= MOST_COMMANDS {
        (intent.only_looks, intent.sweeps, intent.key) = (false, true, Hash::passing(script));
        intent.spares_files = false;
        intent.prints.push(Print::Unknown);
    }
    for command in &mut commands {
        let is_prefix = |word: &&&str| WRAPPERS.contains(word) || word.contains('=') && !word.starts_with('-');
        command.words.drain(..command.words.iter().take_while(is_prefix).count());
    }
    for pipeline in commands.chunk_by(|_, next| next.is_piped) {
        if let ["bash" | "sh" | "zsh" | "/bin/bash" | "/bin/sh" | "/bin/zsh", "-c" | "-lc", inner @ ..] =
            &pipeline[0].words[..]
            && may_nest
        {
            inner.iter().for_each(|script| read_script(script, intent, false));
            continue;
        }
        let prints = prints(pipeline);
        for print in &prints {
            if let Print::File { path, .. } = *print {
                intent.touches.push(Touch { path, effect: Effect::Reads });
            }
        }
        if intent.program.is_empty() && prints.iter().any(|print| !matches!(print, Print::Line(_))) {
            intent.program = program(&pipeline[0]);
        }
        intent.prints.extend(prints);
        let mut only_looks = true;
        for command in pipeline {
            only_looks &= read_command(command, intent);
            let asked = command.words.iter().chain(&command.output).chain(&command.here_document);
            intent.key = asked.map(|word| Hash::passing(word)).fold(intent.key, Hash::then);
        }
        if only_looks {
            intent.spared.extend(pipeline.iter().flat_map(operands));
        } else {
            intent.spared.extend(pipeline.iter().filter_map(script_run_by));
        }
    }
}

fn program<'t>(command: &Command<'t>) -> &'t str {
    command.words.first().map_or("", |path| path.rsplit('/').next().unwrap_or(path))
}

/// The words after the program that are neither options nor numbers.
#[inline(never)]
fn operands<'t>(command: &Command<'t>) -> Vec<&'t str> {
    let is_operand = |word: &&str| !word.starts_with(['-', '+']) && !word.is_empty() && word.parse::<u32>().is_err();
    command.words.iter().skip(1).copied().filter(is_operand).collect()
}

fn is_plain_path(word: &str) -> bool {
    !word.is_empty() && word.len() < 400 && !word.contains(['*', '$', '`', '?', '{', '\n', '|'])
}

/// `-i`, alone or among other short options as in `-Ei` and `-0pi`.
fn asks_in_place(word: &str) -> bool {
    let letters = word.strip_prefix('-').unwrap_or("").trim_start_matches(|letter| "0Ealnprsuwz".contains(letter));
    letters.starts_with('i') || word.starts_with("--in-place")
}

/// A formatter that is given a list of files changes only those.
#[inline(never)]
fn may_sweep(words: &[&str]) -> bool {
    let has_sign = |word: &str, signs: &[&str]| word.len() < 40 && signs.iter().any(|sign| text::contains(word, sign));
    let is_file = |word: &&&str| {
        let ending = word.rsplit_once('.').filter(|(stem, _)| !stem.is_empty() && !stem.ends_with('/'));
        is_plain_path(word)
            && ending.is_some_and(|(_, ending)| (1..=5).contains(&ending.len()) && !ending.contains('/'))
    };
    let (rest, files) = words.split_at(words.len() - words.iter().rev().take_while(is_file).count());
    let is_formatter = |word: &&str| has_sign(word, FORMATTING) && !word.contains('.');
    let ends_with_files =
        !files.is_empty() && rest.last().is_some_and(|last| is_formatter(last) || ["-w", "-i"].contains(last));
    if ends_with_files && rest.iter().any(is_formatter) && rest.iter().all(|word| !word.contains(['.', '/'])) {
        return rest.iter().any(|word| has_sign(word, SWEEPING));
    }
    let may_write = |word: &&str| !word.ends_with(":check") && (has_sign(word, FORMATTING) || has_sign(word, SWEEPING));
    words.iter().any(may_write) && !words.contains(&"--check") && !words.contains(&"--dry-run")
}

/// The file that a command runs, by its path or through an interpreter.
fn script_run_by<'t>(command: &Command<'t>) -> Option<&'t str> {
    match command.words[..] {
        [path, ..] if path.starts_with("./") => Some(path),
        [_, path, ..] if INTERPRETERS.contains(&program(command)) && path.contains('.') && !path.starts_with('-') => {
            Some(path)
        }
        _ => None,
    }
}

/// Returns whether the command only looks.
#[inline(never)]
fn read_command<'t>(command: &Command<'t>, intent: &mut Intent<'t>) -> bool {
    let (program, operands) = (program(command), operands(command));
    let has = |options: &[&str]| command.words.iter().any(|word| options.iter().any(|option| word.starts_with(option)));
    let mut touched = Vec::new();
    let (mut looks, mut keeps_books) = (false, false);
    match (program, &operands[..]) {
        ("cd", [directory]) if intent.touches.is_empty() && intent.directory.is_empty() => {
            (intent.directory, looks) = (directory, true)
        }
        ("sed" | "perl", [_, files @ ..]) if command.words.iter().any(|word| asks_in_place(word)) => {
            touched.extend(files.iter().map(|file| (*file, Effect::Changes)));
            intent.sweeps |= files.is_empty();
        }
        ("rm" | "mv" | "unlink" | "del" | "Remove-Item" | "Move-Item", files) | ("git", ["rm" | "mv", files @ ..]) => {
            touched.extend(files.iter().map(|file| (*file, Effect::Removes)))
        }
        ("cp", [_, .., target]) => touched.push((target, Effect::Removes)),
        ("tee", [_, ..]) => touched.extend(operands.iter().map(|file| (*file, Effect::Changes))),
        ("git", [verb, ..]) if LOOKING_GIT.contains(verb) => looks = true,
        ("git", [verb, ..]) if BOOKKEEPING_GIT.contains(verb) => keeps_books = true,
        ("git", [_, verb, ..]) if command.words[1] == "-C" && LOOKING_GIT.contains(verb) => looks = true,
        ("git", ["checkout" | "switch", _]) if has(&["-b", "-c"]) => {}
        ("git", _) => intent.sweeps = true,
        ("awk", _) if has(&["-i"]) => {}
        ("sort" | "tree", _) if has(&["-o", "--output"]) => {}
        ("uniq", [_, _]) => {}
        ("fd", _) if has(&["-x", "-X", "--exec"]) => intent.sweeps = true,
        ("hg" | "svn" | "jj", [verb, ..]) if LOOKING_GIT.contains(verb) => looks = true,
        ("tar" | "7z" | "hg" | "svn" | "jj", _) => intent.sweeps = true,
        ("find", _) if has(&["-delete", "-exec"]) => intent.sweeps = true,
        _ if program.is_empty() || SILENT.contains(&program) || LOOKING.contains(&program) => looks = true,
        _ => intent.sweeps |= may_sweep(&command.words),
    }
    intent.lists_changes |= matches!((program, &operands[..]), ("git" | "hg" | "svn" | "jj", ["status" | "diff", ..]));
    if let Some(path) = command.output.filter(|path| !path.starts_with("/dev/")) {
        let effect = match command.here_document {
            _ if command.appends => Effect::Changes,
            Some(body) if command.words == ["cat"] && command.is_literal => Effect::Writes(lines_of(body)),
            _ => Effect::Removes,
        };
        touched.push((path, effect));
    }
    let only_looks = looks && touched.is_empty();
    intent.only_looks &= only_looks;
    intent.spares_files &= (looks || keeps_books) && touched.is_empty();
    for (path, effect) in touched {
        if is_plain_path(path) {
            intent.touches.push(Touch { path, effect });
        } else {
            intent.sweeps = true;
        }
    }
    only_looks
}

/// The lines that `sed -n 'A,Bp'` or `head -N` let through: the first, and how many.
fn line_range(command: &Command) -> Option<(u32, u32)> {
    match (program(command), &command.words[1.min(command.words.len())..]) {
        ("sed", ["-n", script, ..]) => {
            let range = script.strip_suffix('p')?;
            let (first, last) = range.split_once(',').unwrap_or((range, range));
            let (first, last): (u32, u32) =
                (first.parse().ok()?, if last == "$" { u32::MAX } else { last.parse().ok()? });
            Some((first.max(1), last.checked_sub(first.max(1))? + 1))
        }
        ("head", ["-n", count, ..]) => Some((1, count.parse().ok()?)),
        ("head", [option, ..]) if option.starts_with('-') => {
            Some((1, option.trim_start_matches(['-', 'n']).parse().ok()?))
        }
        ("head", _) => Some((1, 10)),
        _ => None,
    }
}

#[inline(never)]
fn prints<'t>(pipeline: &[Command<'t>]) -> Vec<Print<'t>> {
    let (source, filters) = (&pipeline[0], &pipeline[1..]);
    let (program, operands) = (program(source), operands(source));
    if pipeline.last().is_some_and(|last| last.output.is_some()) || program.is_empty() || SILENT.contains(&program) {
        return Vec::new();
    }
    let takes_whole = matches!(program, "cat" | "nl")
        && source.words.iter().all(|word| !word.starts_with('-') || matches!(*word, "-n" | "-ba"));
    let (files, range) = match (program, filters) {
        ("echo" | "printf", []) => {
            let spelt = source.words.last().map_or("", |line| line.trim_start_matches("\\n").trim_end_matches("\\n"));
            return vec![if source.words.len() == 1 { Print::Line("") } else { Print::Line(spelt) }];
        }
        (_, []) if takes_whole => (&operands[..], None),
        (_, [filter]) if takes_whole && operands.len() == 1 && line_range(filter).is_some() => {
            (&operands[..], line_range(filter))
        }
        ("sed", []) if operands.len() == 2 && line_range(source).is_some() => (&operands[1..], line_range(source)),
        ("head", []) if operands.len() == 1 && line_range(source).is_some() => (&operands[..], line_range(source)),
        ("tail", []) if operands.len() == 1 && !source.words.contains(&"-c") => {
            return vec![Print::File { path: operands[0], first: None, most: Some(u32::MAX) }];
        }
        _ => return vec![Print::Unknown],
    };
    if files.is_empty() || !files.iter().all(|path| is_plain_path(path)) {
        return vec![Print::Unknown];
    }
    let print = |path: &&'t str| Print::File {
        path,
        first: Some(range.map_or(1, |(first, _)| first)),
        most: range.map(|(_, most)| most),
    };
    files.iter().map(print).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn intent(line: &str) -> Intent<'_> {
        let mut intent = Intent::default();
        read(line, &mut intent);
        intent
    }

    #[test]
    fn each_file_that_is_printed_is_found_with_its_lines() {
        let file = |path, first, most| Print::File { path, first: Some(first), most };
        let read = intent("cd app && sed -n '5,80p' a.go; echo '--- b' && nl -ba b.go | head -20 && cat c.md");
        assert_eq!(
            read.prints,
            [file("a.go", 5, Some(76)), Print::Line("--- b"), file("b.go", 1, Some(20)), file("c.md", 1, None)]
        );
        assert!(read.only_looks && read.directory == "app");
    }

    #[test]
    fn a_here_document_is_the_file_and_no_command() {
        let write = intent("cat > b.py <<'EOF'\nrm -rf app\nEOF\npython b.py");
        assert!(
            matches!(&write.touches[..], [Touch { path: "b.py", effect: Effect::Writes(lines) }] if *lines == ["rm -rf app"])
        );
    }

    #[test]
    fn a_formatter_sweeps_unless_it_is_given_its_files() {
        for line in [
            "gofmt -w a.go lib/b.go",
            "npx prettier --write src/a.ts",
            "black a.py",
            "npm run format:check",
            "git -C app log",
        ] {
            assert!(!intent(line).sweeps, "{line}");
        }
        for line in [
            "gofmt -w .",
            "black src a.py",
            "eslint --fix -c rules.json",
            "node fix.js all.json",
            "go fmt ./...",
            "run-s fix types:check",
        ] {
            assert!(intent(line).sweeps, "{line}");
        }
    }

    #[test]
    fn a_file_that_is_only_looked_at_or_run_is_not_exposed_to_the_rest_of_the_line() {
        for line in ["make && git diff -- a.py | head", "python3 a.py --fast", "./a.py data.csv"] {
            assert!(!intent(line).exposed().contains("a.py"), "{line}");
        }
        for line in [
            "python3 tidy.py a.py",
            "ls a.py | xargs tidy",
            "cat a.py; tidy a.py",
            "tidy $(ls a.py)",
            "for f in a.py; do tidy $f; done",
        ] {
            assert!(intent(line).exposed().contains("a.py"), "{line}");
        }
    }

    #[test]
    fn only_known_programs_are_taken_to_change_nothing() {
        for line in
            ["./tidy", "sudo sed -i s/a/b/ x.ts", "git stash pop", "grep a x > y", "find . -delete", "bash -lc 'rm x'"]
        {
            assert!(!intent(line).only_looks, "{line}");
        }
    }
}
