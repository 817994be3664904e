//! What a call sets out to do, read from its arguments. Whether it did is the business of `outcome`.

use super::{patch, shell};
use crate::base::hash::Hash;
use crate::base::text;
use crate::history::{Field, Readable};

const LONGEST_PATH: usize = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tool {
    /// It takes a command line.
    Shell,
    /// It takes code, which may do anything.
    Program,
    /// It reads, writes or edits the files that it names.
    File,
    /// It looks for a pattern in files.
    Search,
    #[default]
    Other,
}

#[derive(Debug, Default)]
pub struct Intent<'t> {
    pub tool: Tool,
    /// The command line or the code.
    pub command: &'t str,
    /// The first program in a command line that prints something.
    pub program: &'t str,
    /// The arguments, less those in which the agent only explains itself or sets a time limit.
    pub arguments: Vec<Field<'t>>,
    pub directory: &'t str,
    pub touches: Vec<Touch<'t>>,
    /// What a shell command prints, in order.
    pub prints: Vec<Print<'t>>,
    /// It is known to change nothing.
    pub only_looks: bool,
    /// For a command line: it is known to leave the working files as they are, as a commit does.
    pub spares_files: bool,
    /// It is of a kind that rewrites files without naming them, as a checkout or a formatter does.
    pub sweeps: bool,
    /// It asks version control what has changed.
    pub lists_changes: bool,
    /// The words of a command line that name what it only looks at or runs, in order.
    pub spared: Vec<&'t str>,
    /// The same for two calls that ask the same.
    pub key: Hash,
}

#[derive(Debug)]
pub struct Touch<'t> {
    pub path: &'t str,
    pub effect: Effect<'t>,
}

#[derive(Debug)]
pub enum Effect<'t> {
    /// The output holds its text.
    Reads,
    /// The call names it, and does not show what for.
    Names,
    Edits(Vec<Hunk<'t>>),
    /// It replaces the file with these lines.
    Writes(Vec<&'t str>),
    /// It changes the file in a way that the call does not show.
    Changes,
    /// It deletes the file, moves it away or puts another in its place.
    Removes,
}

#[derive(Debug, Default)]
pub struct Hunk<'t> {
    pub old: Vec<&'t str>,
    pub new: Vec<&'t str>,
    /// A patch matches whole lines. A replacement may start and end within one.
    pub is_whole_lines: bool,
    pub is_everywhere: bool,
}

/// One stretch of a call's output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Print<'t> {
    /// A file from its line `first`, if that is known, and for `most` lines if it is that long.
    File {
        path: &'t str,
        first: Option<u32>,
        most: Option<u32>,
    },
    /// A line that the command spells out.
    Line(&'t str),
    Unknown,
}

impl Effect<'_> {
    pub fn is_change(&self) -> bool {
        !matches!(self, Effect::Reads | Effect::Names)
    }
}

/// What an argument is for, by its key.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Remark,
    /// On how long the harness waits, or how much it returns.
    Limit,
    Directory,
    Path,
    Command,
    Code,
    Pattern,
    Old,
    New,
    Content,
    Other,
}

#[inline(never)]
fn purpose(field: &Field) -> Purpose {
    let mut key = text::head(field.key, 40).to_ascii_lowercase();
    if key.as_bytes().contains(&b'_') {
        key.retain(|letter| letter != '_');
    }
    let is_path = !field.value.is_empty() && field.value.len() < LONGEST_PATH && !field.value.contains('\n');
    match key.as_str() {
        "description" | "justification" | "explanation" | "activeform" | "prefixrule" | "timeout" | "timeoutms" => {
            Purpose::Remark
        }
        "yieldtimems" | "maxoutputtokens" => Purpose::Limit,
        "workdir" | "cwd" | "workingdirectory" if is_path => Purpose::Directory,
        "paths" | "files" | "filename" if is_path => Purpose::Path,
        key if is_path && (key.ends_with("path") || key.ends_with("file")) => Purpose::Path,
        "command" | "commands" | "cmd" => Purpose::Command,
        "script" | "code" | "input" | ""
            if field.value.contains(['(', '\n']) && text::prose::prose_share(field.value) < 0.5 =>
        {
            Purpose::Code
        }
        "pattern" | "regex" | "glob" => Purpose::Pattern,
        "content" | "contents" | "filetext" => Purpose::Content,
        "replacement" | "inserttext" => Purpose::New,
        key if key.starts_with("old") && !key.ends_with("name") => Purpose::Old,
        key if key.starts_with("new") && !key.ends_with("name") => Purpose::New,
        _ => Purpose::Other,
    }
}

/// Whether any word of a tool's name is one of these.
pub fn is_named(tool: &str, words: &[&str]) -> bool {
    let name = text::head(tool, 100).to_ascii_lowercase();
    words.iter().any(|word| text::contains(&name, word))
}

pub fn lines_of(text: &str) -> Vec<&str> {
    const USUAL_LINE: usize = 32;
    let mut lines = Vec::with_capacity(text.len() / USUAL_LINE + 1);
    lines.extend(text::line_ranges(text).map(|line| text[line].trim_end_matches('\r')));
    lines
}

impl<'t> Intent<'t> {
    pub fn of_call(name: &str, arguments: &'t Readable) -> Intent<'t> {
        let fields: Vec<_> = arguments.fields().map(|field| (purpose(&field), field)).collect();
        let of = |wanted: Purpose| {
            fields.iter().filter(move |(purpose, _)| *purpose == wanted).map(|(_, field)| field.value)
        };
        let mut intent = Intent { directory: of(Purpose::Directory).next().unwrap_or(""), ..Intent::default() };
        let path = of(Purpose::Path).next();
        let words = of(Purpose::Command).next().zip(of(Purpose::Command).next_back());
        let command = words.map_or("", |(first, last)| text::spanning(&arguments.text, first, last));
        // Beside a path, a command of one word only picks the tool's mode.
        let is_shell = !command.is_empty() && (path.is_none() || command.contains(' '));
        let patch = fields.iter().find(|(purpose, field)| {
            !matches!(purpose, Purpose::New | Purpose::Old | Purpose::Content) && patch::is_patch(field.value)
        });
        let has_text =
            [Purpose::Old, Purpose::New, Purpose::Content].into_iter().any(|purpose| of(purpose).next().is_some());
        if let Some((_, patch)) = patch {
            (intent.tool, intent.touches) = (Tool::File, patch::read(patch.value, path));
        } else if let (Some(path), true) = (path, has_text) {
            intent.tool = Tool::File;
            intent.touches.push(Touch { path, effect: change(name, command, &fields) });
        } else if is_shell {
            shell::read(command, &mut intent);
        } else if let Some(code) = of(Purpose::Code).next() {
            (intent.tool, intent.command) = (Tool::Program, code);
        } else if of(Purpose::Pattern).next().is_some() && is_named(name, &["grep", "glob", "search", "find", "list"]) {
            (intent.tool, intent.only_looks) = (Tool::Search, true);
        } else {
            intent.read_paths(name, command, &fields);
        }
        // For other tools a description may be the very thing that is sent.
        let is_remark =
            |purpose: Purpose| purpose == Purpose::Limit || purpose == Purpose::Remark && intent.tool != Tool::Other;
        intent.arguments = fields.iter().filter(|(purpose, _)| !is_remark(*purpose)).map(|(_, field)| *field).collect();
        if intent.tool != Tool::Shell {
            let hashes = intent.arguments.iter().map(|field| Hash::passing(field.key).then(Hash::passing(field.value)));
            intent.key = hashes.fold(Hash::passing(name), Hash::then);
        }
        intent
    }

    /// For an agent without tool calls: the last fenced block of its reply, or else its last line.
    pub fn of_reply(reply: &'t str) -> Intent<'t> {
        let reply = reply.trim_end();
        let fenced = reply.strip_suffix("```").and_then(|open| Some(open[open.rfind("```")?..].split_once('\n')?.1));
        let mut intent = Intent::default();
        match fenced {
            Some(command) => shell::read(command.trim_end(), &mut intent),
            None => {
                intent.command = reply.rsplit("\n\n").next().unwrap_or(reply);
                (intent.tool, intent.key) = (Tool::Program, Hash::passing(intent.command));
            }
        }
        intent
    }

    /// A path with no text to write. Only a tool that says that it reads is taken to print the file.
    #[inline(never)]
    fn read_paths(&mut self, name: &str, mode: &str, fields: &[(Purpose, Field<'t>)]) {
        let paths: Vec<_> =
            fields.iter().filter(|(purpose, _)| *purpose == Purpose::Path).map(|(_, field)| field.value).collect();
        let says = |words: &[&str]| is_named(name, words) || is_named(mode, words);
        let reads = paths.len() == 1
            && says(&["read", "view", "cat", "open", "get_file"])
            && !says(&["dir", "review", "creat", "thread", "locat", "cate"]);
        for &path in &paths {
            let effect = if reads {
                Effect::Reads
            } else if says(&["delete", "remove", "move", "rename", "undo"]) {
                Effect::Removes
            } else {
                Effect::Names
            };
            self.touches.push(Touch { path, effect });
        }
        if reads {
            let is_partial = fields.iter().any(|(_, field)| field.value.parse::<i64>().is_ok());
            self.prints.push(Print::File {
                path: paths[0],
                first: (!is_partial).then_some(1),
                most: is_partial.then_some(u32::MAX),
            });
            (self.tool, self.only_looks) = (Tool::File, true);
        }
    }

    /// The command, less going to the project's folder first. That says nothing, and is often longer than the rest.
    pub fn own_command(&self) -> &'t str {
        let after_cd = self.command.strip_prefix("cd ").and_then(|rest| rest.strip_prefix(self.directory));
        let is_full_path = self.directory.starts_with('/') && self.directory.len() > 24;
        let rest = after_cd.filter(|_| is_full_path).map(|rest| rest.trim_start_matches([' ', '&', ';']));
        rest.filter(|rest| !rest.is_empty()).unwrap_or(self.command)
    }

    /// The command, less the words that cannot lead to a file's being changed.
    pub fn exposed(&self) -> String {
        // A variable or a substitution can carry any word to any program.
        let spared = if self.command.contains(['$', '`']) { &[] } else { &self.spared[..] };
        let (mut exposed, mut copied) = (String::new(), 0);
        for word in spared.iter().filter_map(|word| self.command.substr_range(word)) {
            exposed += self.command.get(copied..word.start).unwrap_or("");
            copied = word.end.max(copied);
        }
        exposed + &self.command[copied..]
    }

    /// The call on one line of about `bytes`. Short arguments come first, since they tend to name the target.
    pub fn brief(&self, bytes: usize) -> String {
        const LONG_ARGUMENT: usize = 80;
        match self.tool {
            Tool::Shell | Tool::Program => text::one_line(self.own_command(), bytes),
            Tool::File => {
                let paths: Vec<_> = self.touches.iter().take(bytes).map(|touch| touch.path).collect();
                text::one_line(&paths.join(", "), bytes)
            }
            Tool::Search | Tool::Other => {
                let mut line = String::new();
                let (short, long): (Vec<&Field>, Vec<&Field>) =
                    self.arguments.iter().take(bytes).partition(|field| field.value.len() <= LONG_ARGUMENT);
                let has_target = !short.is_empty();
                for field in short.into_iter().chain(long) {
                    let separator = if line.is_empty() { "" } else { ", " };
                    let room = if has_target && field.value.len() > LONG_ARGUMENT { LONG_ARGUMENT / 2 } else { bytes };
                    line.extend([separator, text::head(field.key, 40), ": ", &text::one_line(field.value, room)]);
                }
                text::one_line(&line, bytes)
            }
        }
    }
}

/// What a call with a path and some text does to that file.
#[inline(never)]
fn change<'t>(name: &str, mode: &str, fields: &[(Purpose, Field<'t>)]) -> Effect<'t> {
    let of = |wanted: Purpose| -> Vec<_> {
        fields.iter().filter(|(purpose, _)| *purpose == wanted).map(|(_, field)| field.value).collect()
    };
    let (old, new, content) = (of(Purpose::Old), of(Purpose::New), of(Purpose::Content));
    let is_set = |field: &Field| !matches!(field.value, "false" | "null" | "0" | "1" | "");
    if !old.is_empty() && old.len() == new.len() && old.iter().all(|old| !old.is_empty()) {
        let is_everywhere = fields.iter().any(|(_, field)| is_named(field.key, &["all", "expected"]) && is_set(field));
        let hunk = |(old, new): (&&'t str, &&'t str)| Hunk {
            old: lines_of(old),
            new: lines_of(new),
            is_whole_lines: false,
            is_everywhere,
        };
        return Effect::Edits(old.iter().zip(&new).map(hunk).collect());
    }
    let partial = ["append", "insert", "line", "offset", "start"];
    let is_partial = is_named(name, &partial)
        || is_named(mode, &partial)
        || fields.iter().any(|(purpose, field)| {
            *purpose == Purpose::Other
                && (is_named(field.key, &partial) && field.value != "false" || field.value == "append")
        });
    match content[..] {
        [whole] if !is_partial && old.is_empty() => Effect::Writes(lines_of(whole.strip_suffix('\n').unwrap_or(whole))),
        _ => Effect::Changes,
    }
}
