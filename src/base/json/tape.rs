//! Reads the values that `pkg/src/tape.ts` writes. One buffer crosses the boundary, where reading
//! JavaScript objects from Rust would cross it for every field, and JSON would escape every string.

use super::list::List;
use super::{Node, Sample};

/// The writer refuses deeper values; this only keeps a damaged tape from overflowing the stack.
const MAX_DEPTH: usize = 256;

const LONG: u8 = u8::MAX;

/// The values on a tape, in order. A damaged one reads as null and ends the tape.
pub struct Tape<'a>(pub &'a [u8]);

impl<'a> Tape<'a> {
    pub fn first(bytes: &'a [u8]) -> Node<'a> {
        Tape(bytes).next().unwrap_or(Node::Null)
    }

    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    /// One byte if it is small, or else `LONG` and four more.
    fn length(&mut self) -> Option<usize> {
        match self.take()? {
            [LONG] => self.take().map(|bytes| u32::from_le_bytes(bytes) as usize),
            [short] => Some(short.into()),
        }
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.length()?;
        self.0.split_off(..length)
    }

    fn text(&mut self) -> Option<&'a str> {
        simdutf8::basic::from_utf8(self.bytes()?).ok()
    }

    fn fields(&mut self, depth: usize) -> Option<Vec<(&'a str, Node<'a>)>> {
        let count = self.length()?;
        let mut fields = Vec::with_capacity(count.min(self.0.len()));
        for _ in 0..count {
            fields.push((self.text()?, self.node(depth)?));
        }
        Some(fields)
    }

    fn node(&mut self, depth: usize) -> Option<Node<'a>> {
        let [tag] = self.take().filter(|_| depth < MAX_DEPTH)?;
        Some(match tag {
            0 => Node::Null,
            1 | 2 => Node::Bool(tag == 2),
            3 => Node::Number(f64::from_le_bytes(self.take()?)),
            4 => Node::Text(self.text()?),
            5 => Node::List(List::encoded(self.length()?, self.bytes()?, take_item)),
            6 => Node::Map(self.fields(depth + 1)?),
            7 | 8 => {
                let (len, head, tail) = (self.length()?, self.bytes()?, self.bytes()?);
                Node::Sample(Box::new(Sample { binary: tag == 8, len, head, tail }))
            }
            9 => Node::Function,
            10 => Node::Number(self.length()? as f64),
            _ => return None,
        })
    }
}

fn take_item<'a>(bytes: &mut &'a [u8]) -> Option<Node<'a>> {
    let mut tape = Tape(bytes);
    let item = tape.node(0);
    *bytes = tape.0;
    item
}

impl<'a> Iterator for Tape<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        (!self.0.is_empty()).then(|| {
            self.node(0).unwrap_or_else(|| {
                self.0 = &[];
                Node::Null
            })
        })
    }
}
