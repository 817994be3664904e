//! Takes a model's name apart. Every host spells it differently: `anthropic/claude-sonnet-4.6`,
//! `us.anthropic.claude-sonnet-4-6-v1:0`, `claude-sonnet-4-6@20260217` and `anthropic:claude-sonnet-4-6` are one model.

use super::list::{self, Row};
use crate::base::text::{self, starts_with_any};

/// No real name is longer, ARNs included.
const NAME_BYTES: usize = 256;
/// The words that a model's own name starts with, after whatever a deployment puts before it.
const FAMILIES: &[&str] = &[
    "claude",
    "gpt",
    "chatgpt",
    "codex",
    "gemini",
    "gemma",
    "grok",
    "deepseek",
    "kimi",
    "glm",
    "qwen",
    "qwq",
    "llama",
    "minimax",
    "mimo",
    "mistral",
    "ministral",
    "mixtral",
    "magistral",
    "devstral",
    "codestral",
    "pixtral",
    "nemotron",
];
const BEDROCK_MAKERS: &[&str] = &[
    "anthropic",
    "amazon",
    "openai",
    "meta",
    "mistral",
    "deepseek",
    "qwen",
    "google",
    "xai",
    "zai",
    "moonshot",
    "moonshotai",
    "minimax",
    "nvidia",
    "writer",
    "cohere",
];
const LOCAL_SIGNS: &[&str] =
    &["ollama", "lmstudio", "lm_studio", "gguf", "mlx", "vllm", "unsloth", "hf.co/", "q4_", "q8_"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    /// The maker, or a host that spells it as the maker does.
    Maker,
    /// OpenRouter, Groq and the others that write `maker/model`.
    Router,
    BedrockRegion,
    BedrockGlobal,
    WorkersAi,
    /// The user's own server, whose window is one of its settings.
    Local,
}

pub struct Name {
    pub host: Host,
    /// Without the host's additions, in lower case, with dashes for dots.
    pub model: String,
    pub row: Option<Row>,
    /// OpenRouter's `:batch` or `:free`, as a factor on the prices.
    pub price_factor: f64,
}

/// Whether what follows a name only dates it or marks its release.
fn is_tag(rest: &str) -> bool {
    let mut words = rest.split('-');
    let is_digits = |word: &str, least: usize| word.len() >= least && word.bytes().all(|byte| byte.is_ascii_digit());
    let first = words.next().unwrap_or("");
    is_digits(first, 3)
        || is_digits(first, 2) && words.next().is_some_and(|year| is_digits(year, 4))
        || matches!(first, "latest" | "preview" | "exp" | "v1" | "v2" | "instruct" | "it" | "maas")
}

/// The longest listed name that `model` is, tags aside.
fn find_under(prefix: &str, model: &str) -> Option<Row> {
    let untagged = model.rmatch_indices('-').filter(|&(at, _)| is_tag(&model[at + 1..])).map(|(at, _)| &model[..at]);
    [model].into_iter().chain(untagged).find_map(|name| list::find(&[prefix, name].concat()))
}

fn find(host: Host, model: &str) -> Option<Row> {
    let prefix = match host {
        Host::Local => return None,
        // Its windows are often far below the maker's, so those are no guide.
        Host::WorkersAi => return find_under("cf:", model),
        Host::Maker => return find_under("", model),
        Host::Router => "routed:",
        Host::BedrockRegion => "aws:",
        Host::BedrockGlobal => "global:",
    };
    find_under(prefix, model).or_else(|| find_under("", model))
}

/// The host and the model in `[region.]maker.model`.
fn on_bedrock(id: &str) -> Option<(Host, &str)> {
    let (first, rest) = id.split_once('.')?;
    let from_maker = if BEDROCK_MAKERS.contains(&first) { id } else { rest };
    let (maker, model) = from_maker.split_once('.').filter(|(maker, _)| BEDROCK_MAKERS.contains(maker))?;
    let host = if first == "global" { Host::BedrockGlobal } else { Host::BedrockRegion };
    // DeepSeek's are called `v3.2` and the like.
    Some((host, if maker == "deepseek" { from_maker } else { model }))
}

fn with_dashes(model: &str) -> String {
    let is_digit = |at: usize| model.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    // Fireworks writes `k2p6` for `k2.6`.
    let is_dot = |at: usize, letter: char| {
        matches!(letter, '.' | '_') || letter == 'p' && at > 0 && is_digit(at - 1) && is_digit(at + 1)
    };
    model.char_indices().map(|(at, letter)| if is_dot(at, letter) { '-' } else { letter }).collect()
}

fn from_family(model: &str) -> Option<&str> {
    let later_words = model.match_indices('-').map(|(at, _)| &model[at + 1..]);
    [model].into_iter().chain(later_words).find(|rest| starts_with_any(rest, FAMILIES))
}

/// Ollama writes `model:tag`, where the tag is a size such as `8b` or `e4b`, or `latest`.
fn is_local(name: &str) -> bool {
    let tag = name.rsplit_once(':').map_or("", |(_, tag)| tag.split('-').next().unwrap_or(tag));
    let is_size = tag.ends_with(['b', 'm']) && tag.trim_start_matches('e').starts_with(|c: char| c.is_ascii_digit());
    is_size || tag == "latest" || LOCAL_SIGNS.iter().any(|sign| text::contains(name, sign))
}

impl Name {
    pub fn parse(name: &str) -> Name {
        let name = text::head(name.trim(), NAME_BYTES).to_ascii_lowercase();
        let host = match &name {
            name if text::contains(name, "@cf/") || text::contains(name, "@hf/") => Host::WorkersAi,
            name if is_local(name) => Host::Local,
            name if name.contains('/') => Host::Router,
            _ => Host::Maker,
        };
        let price_factor = match name.rsplit(':').next() {
            Some("batch") => 0.5,
            Some("free") => 0.0,
            _ => 1.0,
        };
        let last = name.rsplit('/').next().unwrap_or("");
        // Bedrock's version, where it has no `v`.
        let last = last.strip_suffix("-1:0").unwrap_or(last);
        let mut unlisted = Name { host, model: String::new(), row: None, price_factor };
        for piece in last.split([':', '@', '[']) {
            let (host, model) = on_bedrock(piece).unwrap_or((host, piece));
            let whole = with_dashes(model);
            let own = from_family(&whole);
            let row = find(host, &whole).or_else(|| find(host, own?));
            if row.is_some() {
                return Name { host, model: own.unwrap_or(&whole).into(), row, price_factor };
            }
            if let (Some(own), true) = (own, unlisted.model.is_empty()) {
                unlisted = Name { host, model: own.into(), ..unlisted };
            }
        }
        unlisted
    }

    /// The first two short numbers in the name, as in `(4, 6)` for `claude-sonnet-4-6-20260217`.
    pub fn version(&self) -> Option<(u32, u32)> {
        let number = |word: &str| word.parse::<u32>().ok().filter(|_| word.len() <= 2);
        let mut words =
            self.model.split('-').map(|word| number(word.trim_end_matches('o'))).skip_while(Option::is_none);
        Some((words.next()??, words.next().flatten().unwrap_or(0)))
    }

    pub fn has(&self, word: &str) -> bool {
        self.model.split('-').any(|own| own == word)
    }
}
