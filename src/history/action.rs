//! What a call does, read from the shape of its arguments and never from the tool's name.

use crate::base::text;
use serde_json::Value;
use std::ops::Range;

#[derive(Debug, Default)]
pub struct Action {
    /// The arguments as one would read them. A patch stands here as the text before it and the text after.
    pub text: String,
    pub sections: Vec<Section>,
    pub files: Vec<Touch>,
    pub directory: Option<String>,
    /// Whether the command says all there is to say, without the tool's name.
    pub is_shell: bool,
}

#[derive(Debug)]
pub struct Section {
    pub range: Range<usize>,
    pub role: Use,
    /// An index into `files`.
    pub file: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    /// A command line, or the arguments of any other tool.
    Command,
    Written,
    Replaced,
    /// Any other argument of a command or an edit, or the header of a patch.
    Argument,
}

#[derive(Debug)]
pub struct Touch {
    pub path: String,
    pub how: How,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum How {
    Named,
    /// The output is the file's text.
    Read,
    Edited,
    /// Nothing of what the file held before is left.
    Overwritten,
    /// Earlier changes to it were undone.
    Restored,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Path,
    Directory,
    Command,
    Query,
    Old,
    New,
    Other,
}

fn field_of(key: &str, value: &str) -> Field {
    let mut key = key.to_ascii_lowercase();
    key.retain(|letter| letter != '_');
    let is = |names: &[&str]| names.contains(&key.as_str());
    let is_path = || value.len() < 400 && !value.contains('\n') && !value.is_empty();
    match () {
        _ if is(&["workdir", "cwd", "workingdirectory"]) && is_path() => Field::Directory,
        _ if (key.ends_with("path") || key.ends_with("file") || is(&["paths", "files", "filename"])) && is_path() => {
            Field::Path
        }
        _ if key.starts_with("old") => Field::Old,
        _ if key.starts_with("new") || is(&["content", "contents", "filetext", "inserttext", "replacement"]) => {
            Field::New
        }
        _ if is(&["command", "commands", "cmd", "script", "code", "input", ""]) => Field::Command,
        _ if is(&["pattern", "query", "regex", "glob"]) => Field::Query,
        _ => Field::Other,
    }
}

fn leaves<'v>(key: &'v str, value: &'v Value, found: &mut Vec<(&'v str, &'v Value)>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| leaves(key, item, found)),
        Value::Object(fields) => fields.iter().for_each(|(key, value)| leaves(key, value, found)),
        Value::Null => {}
        _ => found.push((key, value)),
    }
}

fn write_fields(fields: &[(&str, &Value)], out: &mut String) {
    for (key, value) in fields {
        let is_block = value.as_str().is_some_and(|text| text.len() >= 24 || text.contains('\n'));
        out.extend([*key, if is_block { ":\n" } else { ": " }]);
        match value {
            Value::String(text) => out.push_str(text),
            other => out.push_str(&other.to_string()),
        }
        out.push('\n');
    }
}

/// A JSON result as lines, if it wraps text whose line breaks are escaped in it.
pub fn unpack(json: &str) -> Option<String> {
    text::find(json, "\\n")?;
    let value: Value = serde_json::from_str(json).ok()?;
    let (mut fields, mut lines) = (Vec::new(), String::new());
    leaves("", &value, &mut fields);
    write_fields(&fields, &mut lines);
    Some(lines)
}

fn is_patch(text: &str) -> bool {
    text::contains(text::head(text, 200), "*** Begin Patch")
        || text::starts_with_any(text, &["diff --git ", "--- "]) && text::contains(text, "\n@@")
}

impl Action {
    pub fn of(arguments: &str) -> Action {
        let parsed = serde_json::from_str(arguments).unwrap_or_else(|_| Value::from(arguments));
        let mut all = Vec::new();
        leaves("", &parsed, &mut all);
        let texts = all.iter().filter_map(|(key, value)| value.as_str().map(|text| (field_of(key, text), text)));
        let texts: Vec<_> = texts.collect();
        let of = |wanted: Field| texts.iter().filter(move |(field, _)| *field == wanted).map(|(_, text)| *text);
        let mut action = Action { directory: of(Field::Directory).next().map(String::from), ..Action::default() };
        // Beside a path, a one-word command only picks the tool's mode.
        let has_path = of(Field::Path).next().is_some();
        let command: Vec<_> = of(Field::Command).filter(|command| !has_path || command.contains(' ')).collect();
        if let Some((_, patch)) = texts.iter().find(|(field, text)| *field != Field::New && is_patch(text)) {
            action.read_patch(patch);
        } else if let (Some(path), true) =
            (of(Field::Path).next(), of(Field::New).chain(of(Field::Old)).next().is_some())
        {
            let in_part =
                all.iter().any(|(key, _)| text::starts_with_any(key, &["old", "new", "insert", "append", "start"]));
            let file = action.touch(path, if in_part { How::Edited } else { How::Overwritten });
            of(Field::Old).for_each(|old| action.add(Use::Replaced, file, old));
            of(Field::New).for_each(|new| action.add(Use::Written, file, new));
            of(Field::Command).for_each(|mode| action.add(Use::Argument, None, mode));
        } else if !command.is_empty() {
            action.add(Use::Command, None, &command.join(" "));
            action.read_command();
        } else {
            let how = if of(Field::Query).next().is_some() { How::Named } else { How::Read };
            of(Field::Path).for_each(|path| _ = action.touch(path, how));
            let mut lines = String::new();
            write_fields(&all, &mut lines);
            action.add(Use::Command, None, lines.trim_end());
            return action;
        }
        let others = texts
            .iter()
            .filter(|(field, text)| ![Field::Command, Field::Old, Field::New].contains(field) && !is_patch(text));
        others.for_each(|(_, text)| action.add(Use::Argument, None, text));
        action
    }

    /// The last fenced block of a reply or, without one, all of it.
    pub fn in_text(reply: &str) -> Action {
        let fenced = reply.rfind("\n```").and_then(|end| {
            let open = reply[..end].rfind("```")?;
            Some((open + reply[open..].find('\n')? + 1).min(end)..end)
        });
        let section = Section { range: fenced.unwrap_or(0..reply.len()), role: Use::Command, file: None };
        let mut action = Action { text: reply.into(), sections: vec![section], ..Action::default() };
        action.read_command();
        action
    }

    pub fn command(&self) -> Option<&str> {
        let section = self.sections.iter().find(|section| section.role == Use::Command)?;
        Some(&self.text[section.range.clone()])
    }

    /// The file whose text the output is, if there is exactly one.
    pub fn file_read(&self) -> Option<&str> {
        let mut read = self.files.iter().filter(|touch| touch.how == How::Read);
        read.next().filter(|_| read.next().is_none()).map(|touch| touch.path.as_str())
    }

    pub fn reads_files(&self) -> bool {
        self.files.iter().any(|touch| touch.how == How::Read)
    }

    pub fn changes(&self) -> impl Iterator<Item = &Touch> {
        self.files.iter().filter(|touch| touch.how >= How::Edited)
    }

    pub fn brief(&self, bytes: usize) -> String {
        let paths = || self.files.iter().map(|touch| touch.path.as_str()).collect::<Vec<_>>().join(", ");
        text::one_line(&self.command().map_or_else(paths, String::from), bytes)
    }

    fn add(&mut self, role: Use, file: Option<usize>, text: &str) {
        if !text.is_empty() {
            self.sections.push(Section { range: self.text.len()..self.text.len() + text.len(), role, file });
            // The blank line keeps excerpts of two sections from being joined.
            self.text.extend([text, "\n\n"]);
        }
    }

    fn touch(&mut self, path: &str, how: How) -> Option<usize> {
        self.files.push(Touch { path: path.into(), how });
        Some(self.files.len() - 1)
    }

    fn read_patch(&mut self, patch: &str) {
        let (mut file, mut old, mut new) = (None, String::new(), String::new());
        for line in patch.lines().chain(["@@"]) {
            let header = [
                ("*** Update File: ", How::Edited),
                ("+++ b/", How::Edited),
                ("*** Add File: ", How::Overwritten),
                ("*** Delete File: ", How::Overwritten),
            ]
            .into_iter()
            .find_map(|(prefix, how)| Some((line.strip_prefix(prefix)?, how)));
            match line.split_at_checked(1).unwrap_or((" ", line)) {
                _ if header.is_some() || text::starts_with_any(line, &["@@", "*** ", "--- a/", "--- /", "diff "]) => {
                    self.add(Use::Replaced, file, std::mem::take(&mut old).trim_end());
                    self.add(Use::Written, file, std::mem::take(&mut new).trim_end());
                    header.inspect(|_| self.add(Use::Argument, None, line));
                    file = header.map_or(file, |(path, how)| self.touch(path.trim(), how));
                }
                ("-", text) => old.extend([text, "\n"]),
                ("+", text) => new.extend([text, "\n"]),
                (" ", text) => [&mut old, &mut new].into_iter().for_each(|side| side.extend([text, "\n"])),
                _ => {}
            }
        }
    }

    /// Finds the files in a shell command, up to the body of a here-document.
    fn read_command(&mut self) {
        const MOST_FILES: usize = 12;
        let command = text::head(self.command().unwrap_or(""), 2000);
        let before_body = command.find("<<").and_then(|at| Some(at + command[at..].find('\n')?));
        let mut touches = Vec::new();
        for stage in command[..before_body.unwrap_or(command.len())].split(['\n', ';', '|', '&']) {
            let program = stage.split_whitespace().next().unwrap_or("");
            let usual = match program {
                "sed" | "perl" if stage.contains(" -i") || stage.contains(" -pi") => How::Edited,
                "git" if text::starts_with_any(stage.trim_start(), &["git checkout ", "git restore "]) => How::Restored,
                "tee" | "mv" => How::Edited,
                "rm" => How::Overwritten,
                "cat" | "sed" | "nl" | "head" | "tail" | "bat" | "less" => How::Read,
                _ => How::Named,
            };
            let mut previous = "";
            for word in stage.split_whitespace() {
                let path = word.trim_matches(['"', '\'', '>', '(', ')']);
                let redirect =
                    if word.starts_with('>') { &word[..1 + word.starts_with(">>") as usize] } else { previous };
                let how = match redirect {
                    ">" => How::Overwritten,
                    ">>" => How::Edited,
                    _ => usual,
                };
                touches.extend(is_file_name(path).then(|| Touch { path: path.into(), how }));
                previous = word;
            }
        }
        touches.truncate(MOST_FILES);
        (self.files, self.is_shell) = (touches, true);
        if let (Some(_), Some(section)) = (before_body, self.sections.first_mut()) {
            section.file = self.files.iter().position(|touch| touch.how >= How::Edited);
        }
    }
}

fn is_file_name(word: &str) -> bool {
    let Some((stem, extension)) = word.rsplit_once('.') else { return false };
    (1..=5).contains(&extension.len())
        && extension.starts_with(|c: char| c.is_ascii_lowercase())
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && !stem.is_empty()
        && !word.starts_with('-')
        && word.len() < 400
        && word.chars().all(|c| c.is_alphanumeric() || "/._-~@+".contains(c))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Whether two paths, either of them relative, name one file.
pub fn same_file(a: &str, b: &str) -> bool {
    let (a, b) = (a.strip_prefix("./").unwrap_or(a), b.strip_prefix("./").unwrap_or(b));
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', '\\']))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sections(action: &Action) -> Vec<(Use, &str)> {
        let sections = action.sections.iter().filter(|section| section.role != Use::Argument);
        sections.map(|section| (section.role, &action.text[section.range.clone()])).collect()
    }

    #[test]
    fn an_edit_and_a_patch_read_alike() {
        let edit = Action::of(r#"{"path":"a.rs","edits":[{"oldText":"keep\nx = 1","newText":"keep\nx = 2"}]}"#);
        let patch = Action::of("*** Begin Patch\n*** Update File: a.rs\n@@\n keep\n-x = 1\n+x = 2\n*** End Patch");
        for action in [edit, patch] {
            assert_eq!(sections(&action), [(Use::Replaced, "keep\nx = 1"), (Use::Written, "keep\nx = 2")]);
            assert_eq!(action.changes().map(|touch| &*touch.path).collect::<Vec<_>>(), ["a.rs"]);
        }
    }

    #[test]
    fn shell_commands_name_their_files() {
        assert_eq!(Action::of(r#"{"cmd":"sed -n '1,80p' src/a.go"}"#).file_read(), Some("src/a.go"));
        let write = Action::in_text("I will write it.\n```bash\ncat > b.py <<EOF\nimport os.path\nEOF\n```");
        assert_eq!(
            write.files.iter().map(|touch| (&*touch.path, touch.how)).collect::<Vec<_>>(),
            [("b.py", How::Overwritten)]
        );
    }
}
