//! The neutral view of a message.

use super::Readable;
use crate::base::hash::Hash;
use crate::history::patch::{Op, Path};
use std::cell::{Cell, OnceCell};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    System,
    User,
    Assistant,
    /// Holds results and nothing else, whatever the format calls it.
    Tool,
}

/// One message, or one step of a message that holds several.
#[derive(Debug)]
pub struct Entry {
    /// The message's index in the caller's history.
    pub source: usize,
    /// The items of the message's part list that belong to this entry.
    pub items: Range<usize>,
    /// How many items the whole message has.
    pub message_items: usize,
    pub role: Role,
    pub parts: Vec<Part>,
    /// Apart, and not fingerprinted, because it is stripped from some requests and by some stores.
    pub reasoning: Vec<Part>,
    pub markers: Vec<Marker>,
    pub flaw: Option<Box<Flaw>>,
    /// The provider acts on it only if nothing follows it.
    pub ends_request: bool,
    /// A record or a note of ours, in a result that was carried forward.
    pub ours: bool,
    /// Who wrote it, where the format names them. Otherwise empty.
    pub speaker: String,
    /// It defines tools that the request lists as deferred, so they are unknown to the model without it.
    pub loads_tools: bool,
    pub fingerprint: Hash,
    /// `Counter::size` fills it in.
    pub size: Cell<Option<Size>>,
}

/// What an entry takes in a request.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub tokens: u32,
    /// Of those, the reasoning.
    pub reasoning_tokens: u32,
    pub bytes: usize,
    pub images: Images,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PartId {
    pub entry: usize,
    pub part: usize,
}

#[derive(Debug)]
pub struct Part {
    pub kind: Kind,
    pub place: Place,
    /// Arguments, and results that are not text, stand here as JSON.
    pub text: String,
    /// Tokens and request bytes that `text` does not account for: media and sealed content.
    pub unseen_tokens: u32,
    pub unseen_bytes: usize,
    /// Of the content alone, without a call's id.
    pub content: Hash,
    /// The same as version 1 of the state knew it, with the signatures of URLs. Only the migration reads it.
    pub content_v1: Hash,
    /// For media: its kind, and its file name or address if it has one, as in `image` or `pdf "lease.pdf"`.
    pub label: String,
    pub images: Images,
    pub counted: Cell<Option<u32>>,
    pub memo: OnceCell<Box<Memo>>,
}

/// How many images there are, and how many of them are large enough to lower the provider's limit on that number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Images {
    pub count: u32,
    pub large: u32,
}

impl std::ops::Add for Images {
    type Output = Images;

    fn add(self, other: Images) -> Images {
        Images { count: self.count + other.count, large: self.large + other.large }
    }
}

/// What is worked out about a part only once it is about to leave the prompt.
#[derive(Debug, Default)]
pub struct Memo {
    readable: OnceCell<Option<Readable>>,
    /// The token cap that it was last shortened to, the bytes that were kept, and their tokens.
    pub shortened: Cell<Option<(u32, usize, u32)>>,
}

#[derive(Debug)]
pub enum Kind {
    Text,
    /// Claude's is signed, on some models together with everything before it.
    Reasoning {
        by_claude: bool,
    },
    Call(Link),
    Result(Link),
    Media,
    /// Passed through whole or dropped whole.
    Opaque,
    /// Opaque, and changes later turns, so it is never dropped.
    Lasting,
    /// The provider's own summary of everything before it.
    ServerSummary,
}

/// Where a part is in its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// The content, which is a string.
    Content,
    Item(usize),
    Field(&'static str),
    Message,
}

#[derive(Clone, Debug, Default)]
pub struct Link {
    pub id: String,
    pub name: String,
    pub side: Side,
    /// The format's own type for it, where there are several.
    pub variant: &'static str,
    pub failed: bool,
    /// A result that leaves its call open for more.
    pub running: bool,
}

/// Who answers a call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Side {
    #[default]
    Client,
    Server,
    Approval,
}

#[derive(Clone, Debug)]
pub struct Marker {
    pub path: Path,
    pub extended: bool,
    /// How many of the provider's markers it turns into.
    pub weight: usize,
}

/// What the provider would reject in one message, and how to mend it.
#[derive(Debug, Default)]
pub struct Flaw {
    pub what: &'static str,
    pub omitted: Vec<Place>,
    pub ops: Vec<Op>,
    pub results_first: bool,
}

impl Link {
    /// The variant of an approval whose `name` is the id of the call that it is for.
    pub const NAMES_A_CALL: &str = "approval";
    /// The variant of a call that is held on the server, and that any result may answer.
    pub const UNKNOWN_ID: &str = "reference";

    pub fn answers(&self, call: &Link) -> bool {
        let by_name = self.id.is_empty() || call.id.is_empty();
        (self.side == Side::Approval) == (call.side == Side::Approval)
            && if by_name { self.name == call.name || call.variant == Link::UNKNOWN_ID } else { self.id == call.id }
    }

    pub fn client(id: &str, name: &str) -> Link {
        Link { id: id.into(), name: name.into(), ..Link::default() }
    }

    pub fn on(side: Side, id: &str, name: &str) -> Link {
        Link { side, ..Link::client(id, name) }
    }
}

impl Part {
    pub fn new(kind: Kind, place: Place, text: String) -> Part {
        let content = Hash::of(&text);
        Part {
            kind,
            place,
            text,
            unseen_tokens: 0,
            unseen_bytes: 0,
            content,
            content_v1: content,
            label: String::new(),
            images: Images::default(),
            counted: Cell::default(),
            memo: OnceCell::default(),
        }
    }

    /// For a part that its text alone does not tell from others.
    pub fn identified_by(self, content: Hash) -> Part {
        Part { content, content_v1: content, ..self }
    }

    pub fn call(&self) -> Option<&Link> {
        if let Kind::Call(link) = &self.kind { Some(link) } else { None }
    }

    pub fn result(&self) -> Option<&Link> {
        if let Kind::Result(link) = &self.kind { Some(link) } else { None }
    }

    pub fn link(&self) -> Option<&Link> {
        self.call().or(self.result())
    }

    /// In a request.
    pub fn bytes(&self) -> usize {
        self.text.len().saturating_add(self.unseen_bytes)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Text)
    }

    pub fn memo(&self) -> &Memo {
        self.memo.get_or_init(Box::default)
    }

    /// A call's arguments.
    pub fn arguments(&self) -> &Readable {
        static NONE: std::sync::LazyLock<Readable> = std::sync::LazyLock::new(Readable::default);
        let read = || Some(Readable::parse(&self.text).unwrap_or_else(|| Readable::of_text(&self.text)));
        self.memo().readable.get_or_init(read).as_ref().unwrap_or(&NONE)
    }

    /// A JSON result, if it wraps text whose line breaks are escaped in it.
    pub fn unpacked(&self) -> Option<&Readable> {
        if self.result().is_none() || !self.text.starts_with(['{', '[', '"']) {
            return None;
        }
        let read = || crate::base::text::find(&self.text, "\\n").and_then(|_| Readable::parse(&self.text));
        self.memo().readable.get_or_init(read).as_ref()
    }

    /// The text as one would read it, with no JSON escapes.
    pub fn plain(&self) -> &str {
        match self.kind {
            Kind::Call(_) => &self.arguments().text,
            _ => self.unpacked().map_or(&self.text, |unpacked| &unpacked.text),
        }
    }

    pub fn fingerprint(&self) -> Hash {
        fingerprint_of(self.link(), self.call().is_some(), self.content)
    }

    /// The fingerprint of this part with other content or, for a call, of a result with that content.
    pub fn fingerprint_as(&self, text: &str) -> Hash {
        fingerprint_of(self.link(), false, Hash::of(text))
    }
}

fn fingerprint_of(link: Option<&Link>, is_call: bool, content: Hash) -> Hash {
    content.then(link.map_or(Hash(0), |link| Hash::of(&link.id).and(is_call as usize)))
}

impl Role {
    /// The fingerprint of a message with this role and these parts.
    pub fn fingerprint(self, parts: impl IntoIterator<Item = Hash>) -> Hash {
        // Results that leave or join a message can change it between user and tool.
        let role = if self == Role::Tool { Role::User } else { self };
        Hash::sum(parts).and(role as usize)
    }

    pub fn fingerprint_of_text(self, text: &str) -> Hash {
        self.fingerprint([fingerprint_of(None, false, Hash::of(text))])
    }
}

impl Entry {
    pub fn blank(source: usize, role: Role) -> Entry {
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
            ours: false,
            speaker: String::new(),
            loads_tools: false,
            fingerprint: Hash(0),
            size: Cell::default(),
        }
    }

    /// Roughly the memory that it takes.
    pub fn footprint(&self) -> usize {
        let parts = self.parts.iter().chain(&self.reasoning);
        size_of::<Entry>() + parts.map(|part| size_of::<Part>() + part.text.len()).sum::<usize>()
    }

    pub fn has(&self, test: impl Fn(&Part) -> bool) -> bool {
        self.parts.iter().any(test)
    }

    pub fn has_text(&self) -> bool {
        self.has(Part::is_text)
    }

    pub fn has_calls(&self) -> bool {
        self.has(|part| part.call().is_some())
    }

    pub fn has_results(&self) -> bool {
        self.has(|part| part.result().is_some_and(|link| link.side == Side::Client))
    }

    /// The fingerprint that version 1 of the state knew it by.
    pub fn fingerprint_v1(&self) -> Hash {
        let known = self
            .parts
            .iter()
            .filter(|part| part.content_v1 != Hash(0) || !part.is_text() && !matches!(part.kind, Kind::Lasting));
        self.role.fingerprint(known.map(|part| fingerprint_of(part.link(), part.call().is_some(), part.content_v1)))
    }

    pub fn first_text(&self) -> &str {
        self.parts.iter().find(|part| part.is_text()).map_or("", |part| &part.text)
    }
}
