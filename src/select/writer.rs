//! Builds the items of a passage, pointing into the history wherever the text is there.

use super::budget::Budget;
use crate::base::estimate::estimate;
use crate::base::text;
use crate::history::{PartId, Transcript, markup};
use crate::reading::Action;
use crate::state::{Item, Margin, Ranks, Segment, Span, Topic};

/// A shorter text takes fewer bytes than a pointer to it.
const SHORTEST_SPAN: usize = 14;

pub struct Writer<'t> {
    pub ranks: Ranks<'t>,
    item: Item,
}

impl<'t> Writer<'t> {
    pub fn new(transcript: &'t Transcript) -> Writer<'t> {
        Writer { ranks: Ranks::of(transcript), item: Item::new(Topic::Frame, 0) }
    }

    /// Gives the item that has been written, and starts another.
    pub fn finish(&mut self, topic: Topic, entry: usize) -> Item {
        Item { topic, entry, ..std::mem::replace(&mut self.item, Item::new(Topic::Frame, 0)) }
    }

    pub fn cost(&mut self, item: &Item) -> Budget {
        let tokens = if item.is_silent { 0 } else { estimate(&item.text(&mut self.ranks)) };
        Budget { tokens, bytes: item.stored_bytes() }
    }

    /// Text of our own, which is written as it stands.
    pub fn words(&mut self, words: &str) {
        match self.item.segments.last_mut() {
            Some(Segment::Words(last)) => last.push_str(words),
            _ => self.item.segments.push(Segment::Words(words.into())),
        }
    }

    /// A span for text that is a slice of this part.
    fn span(&mut self, id: PartId, slice: &str, margin: Margin) -> Option<Span> {
        let part = self.ranks.transcript.part(id)?;
        let in_raw = text::offset_in(&part.text, slice);
        let start = in_raw.or_else(|| text::offset_in(part.plain(), slice))?;
        Some(Span {
            entry: id.entry,
            rank: self.ranks.rank(id),
            is_unpacked: in_raw.is_none(),
            start,
            len: slice.len(),
            margin,
        })
    }

    pub fn quote(&mut self, id: PartId, quoted: &str) {
        self.quote_less(id, quoted, Margin::None);
    }

    /// A name, after a space. One that follows another in the same part takes only a few bytes.
    pub fn name(&mut self, id: PartId, name: &str) {
        self.words(" ");
        match self.span(id, name, Margin::None) {
            Some(span) => self.item.segments.push(Segment::Quote(span)),
            None => self.words(name),
        }
    }

    pub fn quote_less(&mut self, id: PartId, quoted: &str, margin: Margin) {
        let is_worth_a_span = quoted.len() >= SHORTEST_SPAN || margin != Margin::None;
        match is_worth_a_span.then(|| self.span(id, quoted, margin)).flatten() {
            Some(span) => self.item.segments.push(Segment::Quote(span)),
            None => self.words(&markup::quoted(quoted)),
        }
    }

    /// Text of our own that repeats stretches of these parts, which are stored as spans to keep the state small.
    pub fn echo(&mut self, mut words: &str, sources: &[(PartId, &str)]) {
        while !words.is_empty() {
            let probe = text::head(words, SHORTEST_SPAN + 4);
            let found = sources.iter().find_map(|&(id, source)| Some((id, &source[text::find(source, probe)?..])));
            let length = match found {
                Some((id, source)) if probe.len() >= SHORTEST_SPAN => {
                    let same =
                        text::head(source, words.bytes().zip(source.bytes()).take_while(|(a, b)| a == b).count());
                    let span = self.span(id, same, Margin::Ours).filter(|span| span.len > 0);
                    self.item.segments.extend(span.map(Segment::Quote));
                    span.map(|span| span.len)
                }
                _ => None,
            };
            let length = length.unwrap_or_else(|| {
                let word = words.find([' ', '\t', '"']).map_or(words.len(), |at| at + 1);
                self.words(&words[..word]);
                word
            });
            words = &words[length..];
        }
    }

    /// The same, for text about an action.
    pub fn echo_action(&mut self, words: &str, action: &Action) {
        const REACH: usize = 600;
        let call = self.ranks.transcript.part(action.call).map_or("", |part| text::head(part.plain(), REACH));
        let result = action.result.unwrap_or(action.call);
        self.echo(
            words,
            &[
                (action.call, call),
                (result, text::head(action.output, REACH)),
                (result, text::tail(action.output, REACH)),
            ],
        );
    }

    /// Whole lines, each with the part that it is from. Those that follow each other there share a span.
    pub fn lines(&mut self, mut lines: &[(PartId, &str)]) {
        while let Some(&(id, first)) = lines.first() {
            let part = self.ranks.transcript.part(id);
            let whole =
                part.map_or(
                    "",
                    |part| if text::offset_in(&part.text, first).is_some() { &part.text } else { part.plain() },
                );
            let margin_between = |pair: &[(PartId, &str)]| {
                if pair[1].0 == id { margin_between(whole, pair[0].1, pair[1].1) } else { None }
            };
            let margin = lines.get(..2).and_then(margin_between);
            let run =
                1 + lines.windows(2).take_while(|pair| margin.is_some() && margin_between(pair) == margin).count();
            match margin {
                Some(margin) => self.quote_less(id, text::spanning(whole, first, lines[run - 1].1), margin),
                None if text::offset_in(whole, first).is_some() => self.quote(id, first),
                // An edit changed part of the line.
                None => self.echo(&markup::quoted(first), &[(id, text::head(whole, 20_000))]),
            }
            self.words("\n");
            lines = &lines[run..];
        }
    }
}

/// What stands before `next` on its line, if that line is the one after `line` in `whole`.
fn margin_between(whole: &str, line: &str, next: &str) -> Option<Margin> {
    let (end, start) = (text::offset_in(whole, line)? + line.len(), text::offset_in(whole, next)?);
    let between = whole.get(end..start)?;
    let margin = between.strip_prefix('\r').unwrap_or(between).strip_prefix('\n')?;
    let with_margin = &whole[start - margin.len()..start + next.len()];
    let gives_next = |kind: &Margin| kind.strip(with_margin).len() == next.len();
    if margin.contains('\n') {
        None
    } else {
        [Margin::None, Margin::Sign, Margin::LineNumber].into_iter().find(gives_next)
    }
}

/// Puts items in a block, unless there are none to show.
pub fn block(name: &str, note: &str, mut items: Vec<Item>) -> Vec<Item> {
    if items.iter().any(|item| !item.is_silent) {
        items.insert(0, Item::of_words(Topic::Frame, 0, markup::open(name, note)));
        items.push(Item::of_words(Topic::Frame, 0, markup::close(name)));
    }
    items
}

/// What the delimiters of a block take.
pub fn block_cost(name: &str, note: &str) -> Budget {
    let frame = markup::open(name, note) + &markup::close(name);
    Budget { tokens: estimate(&frame), bytes: frame.len() + 30 }
}
