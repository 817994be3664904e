//! What a format uses to describe a message.

use super::Format;
use super::media::{self, Media};
use crate::base::error;
use crate::base::error::Code;
use crate::base::hash::Hash;
use crate::base::json::Node;
use crate::base::models::Model;
use crate::base::order;
use crate::history::patch::Path;
use crate::history::{Entry, Flaw, Images, Kind, Link, Marker, Part, Place, Role};

/// What is wrong with a message, to follow its index.
pub type Problem = String;

pub struct Reader<'m> {
    pub model: &'m Model,
    finished: Vec<Entry>,
    pub entry: Entry,
    /// Where the next part is.
    pub place: Place,
    /// False once a sample was met where the provider reads text.
    pub whole: bool,
    /// Long runs of white space, which say nothing but take room if they are sent.
    pub(super) blanks: Vec<Part>,
}

/// The entries of the message at `index`. `None` if it holds a sample of something that must be read whole.
pub fn read_message(
    format: &dyn Format,
    model: &Model,
    index: usize,
    message: &Node,
) -> error::Result<Option<impl Iterator<Item = Entry> + use<>>> {
    let mut reader = Reader::new(model, index);
    let read = match message {
        Node::Map(_) => format.read(message, &mut reader),
        other => Err(format!("is {}, not a message", other.describe())),
    };
    let format = format.name();
    read.map_err(|problem| {
        Code::InvalidHistory.because(format!("history[{index}] {problem}. The `format` is \"{format}\"."))
    })?;
    Ok(reader.whole.then(|| reader.finish()))
}

impl<'m> Reader<'m> {
    pub fn new(model: &'m Model, source: usize) -> Self {
        let entry = Entry::blank(source, Role::User);
        Reader { model, finished: Vec::new(), entry, place: Place::Message, whole: true, blanks: Vec::new() }
    }

    pub fn role(&mut self, message: &Node, roles: &[(&str, Role)]) -> Result<Role, Problem> {
        let Some((_, role)) = roles.iter().find(|(name, _)| *name == message.str("role")) else {
            let names: Vec<_> = roles.iter().map(|(name, _)| *name).collect();
            return Err(format!(
                "has {} for its `role`, not one of {}",
                message.get("role").describe(),
                names.join(", ")
            ));
        };
        self.entry.role = *role;
        Ok(*role)
    }

    /// Starts another entry of the same message at `item`.
    pub fn split(&mut self, role: Role, item: usize) {
        self.close_entry();
        let next = Entry { items: item..self.entry.items.end, ..Entry::blank(self.entry.source, role) };
        let done = std::mem::replace(&mut self.entry, next);
        self.finished.push(Entry { items: done.items.start..item, ..done });
    }

    /// Reads content that is a string or a list of parts.
    pub fn content(
        &mut self,
        message: &Node,
        key: &str,
        mut read_part: impl FnMut(&mut Self, &Node) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        match message.get(key) {
            Node::Text(text) if key == "content" => {
                self.place = Place::Content;
                self.text(text);
            }
            Node::List(items) => {
                self.entry.items = 0..items.len();
                for (index, item) in items.iter().enumerate() {
                    self.place = Place::Item(index);
                    match item {
                        Node::Map(_) => read_part(self, item)?,
                        _ => return Err(format!("has {} at `{key}[{index}]`, not an object", item.describe())),
                    }
                }
            }
            other => return Err(format!("has {} for its `{key}`", other.describe())),
        }
        Ok(())
    }

    fn part(&self, kind: Kind, text: String) -> Part {
        Part::new(kind, self.place, text)
    }

    pub fn text(&mut self, text: &str) {
        if !text.trim_start().is_empty() {
            self.entry.parts.push(self.part(Kind::Text, text.into()));
        } else if text.len() > NEGLIGIBLE_BLANK {
            self.blanks.push(Part { content_v1: Hash(0), ..self.part(Kind::Text, text.into()) });
        }
    }

    /// A part whose `text` field must be a string.
    pub fn text_part(&mut self, part: &Node) -> Result<(), Problem> {
        let text = part.get("text");
        self.text(text.text().ok_or_else(|| format!("has {} for the `text` of a part", text.describe()))?);
        Ok(())
    }

    /// The same, where the provider rejects one that is blank.
    pub fn filled_text_part(&mut self, part: &Node) -> Result<(), Problem> {
        match part.get("text").text() {
            Some(text) if text.trim_start().is_empty() => self.omit("an empty text part"),
            _ => self.text_part(part)?,
        }
        Ok(())
    }

    /// `sealed` is the signature or ciphertext, which holds the reasoning that the model really reads.
    pub fn reasoning(&mut self, text: &str, sealed: &str, by_claude: bool) {
        let mut part = self.part(Kind::Reasoning { by_claude }, text.into());
        part.unseen_tokens =
            (sealed.len().saturating_sub(SEAL_OVERHEAD + text.len() * 4 / 3) / SEALED_BYTES_A_TOKEN) as u32;
        part.unseen_bytes = sealed.len();
        self.entry.reasoning.push(part);
    }

    pub(super) fn value(&mut self, kind: Kind, value: &Node) -> Part {
        if let Some(text) = value.text() {
            return self.part(kind, text.into());
        }
        let mut json = String::new();
        if !value.is_null() {
            self.whole &= value.write_json(&mut json);
        }
        json.shrink_to_fit();
        self.part(kind, json)
    }

    pub fn call(&mut self, link: Link, arguments: &Node) {
        let name = Hash::of(&link.name);
        let part = self.value(Kind::Call(link), arguments);
        let part_content = part.content;
        self.entry.parts.push(part.identified_by(part_content.then(name)));
    }

    pub fn media(&mut self, media: Media) {
        let measure = media::measure(&media, self.model);
        self.whole &= !measure.wants_whole;
        self.entry.parts.push(Part {
            unseen_tokens: measure.tokens,
            unseen_bytes: measure.bytes,
            content: media.identity(),
            content_v1: media.data.hash(),
            label: media.label(measure.kind),
            images: measure.images,
            ..self.part(Kind::Media, String::new())
        });
    }

    /// A document that is attached as its text.
    pub fn document(&mut self, text: &str, name: &str) {
        let at = self.entry.parts.len();
        self.text(text);
        if let Some(part) = self.entry.parts.get_mut(at) {
            part.label = media::label("document", name);
        }
    }

    /// Settings or tools that a system message changes for every later turn.
    pub fn settings(&mut self, settings: &Node) {
        self.opaque_as(Kind::Lasting, settings);
        if let Some(part) = self.entry.parts.last_mut() {
            part.content_v1 = Hash(0);
        }
    }

    pub fn opaque(&mut self, node: &Node) {
        self.opaque_as(Kind::Opaque, node);
    }

    /// Readable fields become the part's text. Sealed ones are only measured.
    pub fn opaque_as(&mut self, kind: Kind, node: &Node) {
        let (mut texts, mut sealed, mut media_tokens, mut bytes) = (Vec::new(), 0, 0u32, 0usize);
        let mut images = Images::default();
        node.walk("", &mut |key, value| match value {
            Node::Text(text) if key.starts_with("encrypted") || key.ends_with("ignature") => sealed += text.len(),
            Node::Text(text) if text.len() <= media::SAMPLED_ABOVE || !media::is_encoded(text) => texts.push(*text),
            Node::Text(_) | Node::Sample(_) => {
                let measure = media::measure(&Media::new("", value), self.model);
                media_tokens = media_tokens.saturating_add(measure.tokens);
                bytes = bytes.saturating_add(measure.bytes);
                images = images + measure.images;
            }
            _ => {}
        });
        // Sorted, so that the order of keys changes nothing.
        order::sort_by(&mut texts, |text| order::text_key(text));
        texts.retain(|text| !["ephemeral", "explicit", "5m", "1h", "30m", "12h"].contains(text));
        let part = self.part(kind, texts.join("\n"));
        let unseen_tokens = media_tokens.saturating_add((sealed / SEALED_BYTES_A_TOKEN) as u32);
        self.entry.parts.push(Part {
            unseen_tokens,
            unseen_bytes: bytes.saturating_add(sealed),
            images,
            label: if images.count > 0 { "image".into() } else { String::new() },
            ..part.identified_by(node.hash())
        });
    }

    /// Notes a cache marker, if `node` is one.
    pub fn marker(&mut self, node: &Node, weight: usize, path: impl FnOnce(Place) -> Path) {
        if !node.is_null() {
            let extended = matches!(node.str("ttl"), "1h" | "12h");
            self.entry.markers.push(Marker { path: path(self.place), extended, weight });
        }
    }

    pub fn flaw(&mut self, what: &'static str) -> &mut Flaw {
        let flaw = self.entry.flaw.get_or_insert_default();
        flaw.what = what;
        flaw
    }

    /// Leaves out what is at the current place.
    pub fn omit(&mut self, what: &'static str) {
        let place = self.place;
        self.flaw(what).omitted.push(place);
    }

    pub fn omit_if_empty(&mut self) {
        if self.entry.parts.is_empty() && self.entry.reasoning.is_empty() {
            self.place = Place::Message;
            self.omit("no content");
        }
    }

    fn close_entry(&mut self) {
        let entry = &mut self.entry;
        let only_results = !entry.parts.is_empty() && entry.parts.iter().all(|part| part.result().is_some());
        if entry.role == Role::User && only_results {
            entry.role = Role::Tool;
        }
        let omitted = entry.flaw.as_ref().map_or(&[][..], |flaw| &flaw.omitted);
        if !omitted.contains(&Place::Message) {
            entry.parts.append(&mut self.blanks);
        }
    }

    pub fn finish(mut self) -> impl Iterator<Item = Entry> + use<> {
        self.close_entry();
        let message_items = self.entry.items.end;
        self.finished.into_iter().chain([self.entry]).map(move |mut entry| {
            entry.message_items = message_items;
            entry.fingerprint = entry.role.fingerprint(entry.parts.iter().map(Part::fingerprint));
            entry
        })
    }
}

/// Shorter white space fits in what is allowed for a message's framing.
const NEGLIGIBLE_BLANK: usize = 16;
/// Sealed content is base64 of encrypted text, in an envelope of about this size.
const SEAL_OVERHEAD: usize = 400;
const SEALED_BYTES_A_TOKEN: usize = 6;
