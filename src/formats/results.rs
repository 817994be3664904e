//! Reads a tool's result, with the media in it.

use super::media::{self, Media};
use super::{Reader, outcome};
use crate::base::hash::Hash;
use crate::base::json::Node;
use crate::history::{Kind, Link, Part};

/// A result's label names no more of its attachments than this.
const MOST_LABELS: usize = 4;
/// Stands in a result's JSON for media that is counted apart.
pub const MEDIA_STAND_IN: &str = "[media]";

fn has_files(value: &Node) -> bool {
    let mut found = false;
    value.walk("", &mut |_, node| found |= media::is_file(node));
    found
}

/// The same value with its encoded media taken out, and that media.
fn without_media<'n, 'a>(node: &'n Node<'a>, found: &mut Vec<&'n Node<'a>>) -> Node<'a> {
    match node {
        Node::List(items) if has_files(node) => {
            Node::List(items.iter().map(|item| without_media(item, found)).collect())
        }
        Node::Map(fields) => Node::Map(fields.iter().map(|(key, value)| (*key, without_media(value, found))).collect()),
        _ if media::is_file(node) => {
            found.push(node);
            Node::Text(MEDIA_STAND_IN)
        }
        other => other.clone(),
    }
}

fn joined<'t>(texts: impl Iterator<Item = &'t str>) -> String {
    texts.collect::<Vec<_>>().join("\n")
}

impl Reader<'_> {
    /// Notes what the structure of an output says of its call.
    pub(super) fn judge(&mut self, link: Link, output: &Node) -> Kind {
        self.entry.loads_tools |= outcome::loads_tools(output);
        Kind::Result(Link { failed: link.failed || outcome::has_failed(output), ..link })
    }

    /// A result that is a string or any JSON value.
    pub fn result(&mut self, link: Link, output: &Node) {
        let kind = self.judge(link, output);
        let part = self.value(kind, output);
        self.entry.parts.push(part);
    }

    /// The result of a tool that the provider ran.
    pub fn server_result(&mut self, link: Link, output: &Node) {
        let kind = self.judge(link, output);
        self.opaque_as(kind, output);
    }

    /// A value that the tool itself turns into what the model sees. A file in it is taken to go as that file.
    pub fn result_with_files(&mut self, link: Link, output: &Node) {
        self.result(link, output);
        if !has_files(output) {
            return;
        }
        let (at, mut files) = (self.entry.parts.len() - 1, Vec::new());
        let rest = self.value(Kind::Opaque, &without_media(output, &mut files));
        let result = &mut self.entry.parts[at];
        let (content, content_v1) = (result.content, result.content_v1);
        result.text = rest.text;
        files.into_iter().for_each(|file| self.media(Media::new("", file)));
        self.fold_into(at);
        let result = &mut self.entry.parts[at];
        (result.content, result.content_v1) = (content, content_v1);
    }

    /// A result that may also be a list of parts.
    pub fn result_of_parts(&mut self, link: Link, output: &Node, mut read_part: impl FnMut(&mut Self, &Node)) {
        let Node::List(items) = output else { return self.result(link, output) };
        let (first, first_blank) = (self.entry.parts.len(), self.blanks.len());
        items.iter().for_each(|item| read_part(self, item));
        let (mut inner, blanks) = (self.entry.parts.split_off(first), self.blanks.split_off(first_blank));
        let mut text = joined(inner.iter().map(|part| part.text.as_str()).filter(|text| !text.is_empty()));
        let content_v1 = Hash::of(&text);
        // White space takes room too.
        blanks.iter().for_each(|blank| text.push_str(&blank.text));
        let kind = self.judge(link, output);
        let result = Part::new(kind, self.place, text);
        self.entry.parts.push(Part { content_v1, ..result });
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
        let mut labels = Vec::new();
        for label in attached.iter().map(|part| part.label.as_str()).filter(|label| !label.is_empty()) {
            if labels.len() < MOST_LABELS && !labels.contains(&label) {
                labels.push(label);
            }
        }
        result.label = labels.join(", ");
    }
}
