//! Splits a command line into its simple commands. It knows quotes, redirections and here-documents, and expands nothing.

/// The rest of a longer script is not read, and counts as doing anything.
pub const MOST_COMMANDS: usize = 64;

#[derive(Debug, Default)]
pub struct Command<'t> {
    /// Without their outer quotes.
    pub words: Vec<&'t str>,
    /// It reads the output of the command before.
    pub is_piped: bool,
    /// The file that its output replaces, or is added to.
    pub output: Option<&'t str>,
    pub appends: bool,
    pub here_document: Option<&'t str>,
    /// The shell passes the here-document on as it stands.
    pub is_literal: bool,
}

/// The word at the start of `text`, quotes included.
fn word(text: &str) -> &str {
    let (mut quote, mut is_escaped) = (None, false);
    for (at, byte) in text.bytes().enumerate() {
        match (quote, byte) {
            _ if is_escaped => is_escaped = false,
            (None | Some(b'"'), b'\\') => is_escaped = true,
            (Some(open), _) if byte == open => quote = None,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'|' | b'&' | b'<' | b'>' | b'(' | b')') => {
                return &text[..at];
            }
            _ => {}
        }
    }
    text
}

fn unquoted(word: &str) -> &str {
    ['\'', '"'].into_iter().find_map(|quote| word.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(word)
}

struct Parser<'t> {
    rest: &'t str,
    commands: Vec<Command<'t>>,
    current: Command<'t>,
    /// The command whose here-document starts on the next line, and the word that ends it.
    awaited: Option<(usize, &'t str)>,
}

#[inline(never)]
pub fn parse(line: &str) -> Vec<Command<'_>> {
    let mut parser = Parser { rest: line, commands: Vec::new(), current: Command::default(), awaited: None };
    while !parser.rest.is_empty() && parser.commands.len() < MOST_COMMANDS {
        parser.advance();
    }
    parser.end_command(false);
    parser.commands
}

impl<'t> Parser<'t> {
    fn take(&mut self, symbol: &str) -> bool {
        self.rest.strip_prefix(symbol).inspect(|rest| self.rest = rest).is_some()
    }

    fn take_word(&mut self) -> &'t str {
        self.rest = self.rest.trim_start_matches([' ', '\t']);
        let word = word(self.rest);
        self.rest = &self.rest[word.len()..];
        word
    }

    fn end_command(&mut self, pipes: bool) {
        if !self.current.words.is_empty() || self.current.output.is_some() {
            self.commands.push(std::mem::replace(&mut self.current, Command { is_piped: pipes, ..Command::default() }));
        }
    }

    fn advance(&mut self) {
        if [" ", "\t", "\r", "\\\n"].into_iter().any(|space| self.take(space)) {
        } else if self.take("\n") {
            self.end_command(false);
            self.read_here_document();
        } else if self.take("#") {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        } else if self.take("<<<") {
            self.take_word();
        } else if self.take("<<-") || self.take("<<") {
            let end = self.take_word();
            self.current.is_literal = end != unquoted(end);
            self.awaited = Some((self.commands.len(), unquoted(end)));
        } else if ["2>&", ">&", "2>>", "2>"].into_iter().any(|symbol| self.take(symbol)) {
            self.take_word();
        } else if self.take(">") || self.take("&>") {
            self.current.appends = self.take(">");
            self.current.output = Some(unquoted(self.take_word()));
        } else if ["||", "&", ";", "(", ")"].into_iter().any(|symbol| self.take(symbol)) {
            self.end_command(false);
        } else if self.take("|") {
            self.end_command(true);
        } else if !self.take("<") {
            let word = self.take_word();
            self.current.words.push(unquoted(word));
        }
    }

    fn read_here_document(&mut self) {
        let Some((index, end)) = self.awaited.take() else { return };
        let length: usize = self.rest.split_inclusive('\n').take_while(|line| line.trim() != end).map(str::len).sum();
        let (body, rest) = self.rest.split_at(length);
        self.rest = rest.split_once('\n').map_or("", |(_, rest)| rest);
        if let Some(command) = self.commands.get_mut(index) {
            command.here_document = Some(body.strip_suffix('\n').unwrap_or(body));
            command.is_literal |= !body.contains(['$', '`', '\\']);
        }
    }
}
