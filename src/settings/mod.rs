//! The options of a compactor and of one call, checked and completed with defaults.

mod fields;
mod model;

pub use fields::Fields;

use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::base::models::{Model, Storage, Vendor};
use crate::formats::overflow::Overflow;
use crate::formats::{FORMATS, Format, MarkerStyle};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PolicyName {
    Auto,
    Structured,
    Threshold,
    SlidingWindow,
}

pub const POLICIES: [(&str, PolicyName); 4] = [
    ("auto", PolicyName::Auto),
    ("structured", PolicyName::Structured),
    ("threshold", PolicyName::Threshold),
    ("sliding-window", PolicyName::SlidingWindow),
];

/// What becomes of a tool's results at a compaction, whatever we would make of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolRule {
    /// All stay word for word.
    Keep,
    /// Only the newest does.
    Latest,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Counting {
    Estimated,
    O200k,
    /// The caller's tokenizer, taken to be the model's own.
    Custom,
}

#[derive(Clone)]
pub struct Settings {
    pub format: &'static dyn Format,
    pub model: Model,
    pub summary_model: Model,
    pub ceiling: u32,
    pub reserve: u32,
    pub threshold: Option<u32>,
    pub policy: PolicyName,
    /// Unset, the policy chooses.
    pub keep_turns: Option<usize>,
    pub stride: Option<usize>,
    pub tool_rules: BTreeMap<String, ToolRule>,
    /// Added to every summary prompt.
    pub instructions: String,
    pub retention: f64,
    pub markers: Option<MarkerStyle>,
    /// Whether to ask for the provider's longer cache lifetime. Unset, we follow the caller's own markers.
    pub extended_cache: Option<bool>,
    pub summarizes: bool,
    pub classifies: bool,
    pub background: bool,
    pub timeout_ms: f64,
    pub counting: Counting,
}

#[rustfmt::skip]
const OPTIONS: [&str; 20] = [
    "format", "model", "maxTokens", "reserveTokens", "cache", "timeoutMs", "policy", "keepTurns", "stride",
    "threshold", "retention", "summarize", "classify", "summaryModel", "background", "tokenizer", "pin", "state", "toolRules", "instructions",
];

impl Settings {
    pub fn read(node: &Node) -> Result<Settings> {
        let options = Fields::of(node, "", &OPTIONS)?;
        let formats = FORMATS.map(|format| (format.name(), format));
        let Some(format) = options.choice("format", &formats)? else {
            return Err(options.wrong("format", &format!("one of {}", formats.map(|(name, _)| name).join(", "))));
        };
        let mut model = model::read_model(&options, "model", format.vendor())?;
        let ceiling = read_ceiling(&options, &model)?;
        let (markers, extended_cache) = read_cache(&options, format, &mut model)?;
        let policy = options.choice("policy", &POLICIES)?.unwrap_or(POLICIES[0].1);
        let keep_turns = options.turns("keepTurns")?;
        let mut summary_model = model::read_model(&options, "summaryModel", Vendor::Other)?;
        summary_model.prices = summary_model.prices.or(model.prices);
        options.has_function("pin")?;
        let names: Vec<_> = options.get("toolRules").fields().iter().map(|(name, _)| *name).collect();
        let rules = Fields::of(options.get("toolRules"), "toolRules", &names)?;
        let mut tool_rules = BTreeMap::new();
        for name in names {
            let choices = [("keep", ToolRule::Keep), ("latest", ToolRule::Latest), ("drop", ToolRule::Drop)];
            tool_rules.extend(rules.choice(name, &choices)?.map(|rule| (name.to_owned(), rule)));
        }
        Ok(Settings {
            format,
            model,
            summary_model,
            ceiling,
            reserve: options.amount("reserveTokens")?.unwrap_or(0.0) as u32,
            threshold: options.count("threshold")?,
            policy,
            tool_rules,
            instructions: options.text("instructions")?.unwrap_or_default().into(),
            keep_turns,
            stride: options.turns("stride")?,
            retention: options.number("retention", 0.0..=1.0, "a number from 0 to 1")?.unwrap_or(0.5),
            markers,
            extended_cache,
            summarizes: options.has_function("summarize")?,
            classifies: options.has_function("classify")?,
            background: read_background(&options)?,
            // Timers fire at once past 32 bits.
            timeout_ms: options.duration("timeoutMs")?.unwrap_or(60_000.0).min(f64::from(i32::MAX)),
            counting: read_counting(&options)?,
        })
    }
}

fn read_ceiling(options: &Fields, model: &Model) -> Result<u32> {
    match (options.count("maxTokens")?, model.window) {
        (Some(given), window) => Ok(given.min(window.unwrap_or(given))),
        (None, Some(window)) => Ok(window - (window / 25 * 8).min(128_000)),
        (None, None) => Err(Code::InvalidOptions.because(match model.name.as_str() {
            "" => "Give `maxTokens`, or a `model` with a known context window.".into(),
            name => format!("The `model` \"{name}\" is not known, so `maxTokens` is needed."),
        })),
    }
}

fn read_cache(options: &Fields, format: &dyn Format, model: &mut Model) -> Result<(Option<MarkerStyle>, Option<bool>)> {
    let (wanted, ttl) = match options.get("cache") {
        Node::Bool(wanted) => (Some(*wanted), None),
        Node::Null => (None, None),
        given => (Some(true), Fields::of(given, "cache", &["ttl"])?.duration("ttl")?),
    };
    let offered = match model.cache.map(|cache| cache.storage) {
        Some(Storage::Markers) => Some(MarkerStyle::CacheControl),
        Some(Storage::Breakpoints) => Some(MarkerStyle::Breakpoint),
        _ => None,
    };
    let markers = offered.filter(|&style| wanted != Some(false) && format.takes(style, model, wanted.is_some()));
    let (Some(cache), Some(ttl)) = (&mut model.cache, ttl) else { return Ok((markers, None)) };
    if cache.extended.is_none() {
        cache.lifetime_ms = ttl;
    }
    Ok((markers, Some(ttl > cache.lifetime_ms)))
}

fn read_background(options: &Fields) -> Result<bool> {
    match options.get("background") {
        Node::Null | Node::Bool(_) => options.flag("background"),
        hook if matches!(hook.get("waitUntil"), Node::Function) => Ok(true),
        _ => Err(options.wrong("background", "true, false or an object with a waitUntil function")),
    }
}

fn read_counting(options: &Fields) -> Result<Counting> {
    let tokenizer = options.get("tokenizer");
    match (tokenizer, tokenizer.get("count")) {
        (Node::Null, _) => Ok(Counting::Estimated),
        (_, Node::Function) if tokenizer.str("vocabulary") == "o200k" => Ok(Counting::O200k),
        (_, Node::Function) => Ok(Counting::Custom),
        _ => Err(options.wrong("tokenizer", "an object with a count function")),
    }
}

/// The options of one `compact` call.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub now: f64,
    pub force: bool,
    pub overflow: Option<Overflow>,
    /// Added to the prompt of a summary that this call asks for.
    pub instructions: String,
}

impl Request {
    pub fn read(node: &Node, clock: f64) -> Result<Request> {
        let options = Fields::of(node, "", &["system", "tools", "now", "force", "overflow", "signal", "instructions"])?;
        if !matches!(options.get("signal"), Node::Null | Node::Map(_)) {
            return Err(options.wrong("signal", "an AbortSignal"));
        }
        Ok(Request {
            now: options.number("now", 0.0..=f64::MAX, "epoch milliseconds")?.unwrap_or(clock),
            force: options.flag("force")?,
            instructions: options.text("instructions")?.unwrap_or_default().into(),
            overflow: options.text("overflow")?.map(Overflow::read),
        })
    }
}
