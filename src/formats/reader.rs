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
use crate::history::{Entry, Flaw, Kind, Link, Marker, Part, Place, Role};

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

fn blank(source: usize, role: Role) -> Entry {
    Entry {
        source,
        items: 0..0,
        message_items: 0,
        role,
        parts: Vec::with_capacity(2),
        reasoning: Vec::new(),
        markers: Vec::new(),
        flaw: None,
        ends_request: false,
        observation: false,
        ours: false,
        speaker: String::new(),
        loads_tools: false,
        fingerprint: Hash(0),
    }
}

impl<'m> Reader<'m> {
    pub fn new(model: &'m Model, source: usize) -> Self {
        Reader { model, finished: Vec::new(), entry: blank(source, Role::User), place: Place::Message, whole: true }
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
        let next = Entry { items: item..self.entry.items.end, ..blank(self.entry.source, role) };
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
        self.text_part(part)?;
        if part.str("text").trim_start().is_empty() {
            self.omit("an empty text part");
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

    fn value(&mut self, kind: Kind, value: &Node) -> Part {
        if let Some(text) = value.text() {
            return self.part(kind, text.into());
        }
        let mut json = String::new();
        if !value.is_null() {
            self.whole &= value.write_json(&mut json);
        }
        self.part(kind, json)
    }

    pub fn call(&mut self, link: Link, arguments: &Node) {
        let name = Hash::of(&link.name);
        let part = self.value(Kind::Call(link), arguments);
        let part_content = part.content;
        self.entry.parts.push(part.identified_by(part_content.then(name)));
    }

    /// A result that is a string or any JSON value.
    pub fn result(&mut self, link: Link, output: &Node) {
        let part = self.value(Kind::Result(link), output);
        self.entry.parts.push(part);
    }

    /// A result that may also be a list of parts.
    pub fn result_of_parts(&mut self, link: Link, output: &Node, mut read_part: impl FnMut(&mut Self, &Node)) {
        let Node::List(items) = output else { return self.result(link, output) };
        let first = self.entry.parts.len();
        items.iter().for_each(|item| read_part(self, item));
        let mut inner = self.entry.parts.split_off(first);
        let texts = inner.iter_mut().map(|part| std::mem::take(&mut part.text)).filter(|text| !text.is_empty());
        let text = texts.reduce(|joined, text| joined + "\n" + &text).unwrap_or_default();
        self.entry.parts.push(self.part(Kind::Result(link), text));
        self.entry.parts.append(&mut inner);
        self.fold_into(first);
    }

    /// Makes the parts after `result` its attachments.
    pub fn fold_into(&mut self, result: usize) {
        let attached = self.entry.parts.split_off(result + 1);
        let result = &mut self.entry.parts[result];
        for part in attached.iter().filter(|part| !part.is_text()) {
            result.unseen_tokens = result.unseen_tokens.saturating_add(part.unseen_tokens);
            result.unseen_bytes = result.unseen_bytes.saturating_add(part.unseen_bytes);
            result.content = result.content.then(part.content);
            result.content_v1 = result.content_v1.then(part.content_v1);
            result.images = result.images + part.images;
        }
    }

    pub fn media(&mut self, media: Media) {
        let (unseen_tokens, unseen_bytes) = media::measure(&media, self.model);
        let part = self.part(Kind::Media, String::new());
        self.entry.parts.push(Part { unseen_tokens, unseen_bytes, ..part.identified_by(media.data.hash()) });
    }

    pub fn opaque(&mut self, node: &Node) {
        self.opaque_as(Kind::Opaque, node);
    }

    /// Readable fields become the part's text. Sealed ones are only measured.
    pub fn opaque_as(&mut self, kind: Kind, node: &Node) {
        let (mut texts, mut sealed, mut media_tokens, mut bytes) = (Vec::new(), 0, 0u32, 0usize);
        node.walk("", &mut |key, value| match value {
            Node::Text(text) if key.starts_with("encrypted") || key.ends_with("ignature") => sealed += text.len(),
            Node::Text(text) if text.len() <= media::SAMPLED_ABOVE || !media::is_encoded(text) => texts.push(*text),
            Node::Text(_) | Node::Sample(_) => {
                let (tokens, size) = media::measure(&Media::new("", value), self.model);
                (media_tokens, bytes) = (media_tokens.saturating_add(tokens), bytes.saturating_add(size));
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

    pub fn finish(self) -> impl Iterator<Item = Entry> + use<> {
        let message_items = self.entry.items.end;
        self.finished.into_iter().chain([self.entry]).map(move |mut entry| {
            entry.message_items = message_items;
            let only_results = !entry.parts.is_empty() && entry.parts.iter().all(|part| part.result().is_some());
            if entry.role == Role::User && only_results {
                entry.role = Role::Tool;
            }
            entry.fingerprint = entry.role.fingerprint(entry.parts.iter().map(Part::fingerprint));
            entry
        })
    }
}

/// Sealed content is base64 of encrypted text, in an envelope of about this size.
const SEAL_OVERHEAD: usize = 400;
const SEALED_BYTES_A_TOKEN: usize = 6;
