//! The options of a compactor and of one call, checked and completed with defaults.

mod fields;
mod model;

pub use fields::Fields;

use crate::error::{Code, Result};
use crate::json::Node;
use crate::models::{Model, Storage, Vendor};
use crate::read::formats::{FORMATS, Format};
use crate::read::overflow::Overflow;

/// When a policy compacts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trigger {
    Window,
    Threshold,
    Priced,
}

/// What a policy leaves in place of the turns that it removes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    Forget,
    Summary,
    Structured,
    WorkingSet,
}

pub const POLICIES: [(&str, (Trigger, Method)); 4] = [
    ("auto", (Trigger::Priced, Method::WorkingSet)),
    ("structured", (Trigger::Threshold, Method::Structured)),
    ("threshold", (Trigger::Threshold, Method::Summary)),
    ("sliding-window", (Trigger::Window, Method::Forget)),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MarkerStyle {
    CacheControl,
    Breakpoint,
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
    pub trigger: Trigger,
    pub method: Method,
    pub keep_turns: usize,
    pub stride: usize,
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
const OPTIONS: [&str; 18] = [
    "format", "model", "maxTokens", "reserveTokens", "cache", "timeoutMs", "policy", "keepTurns", "stride",
    "threshold", "retention", "summarize", "classify", "summaryModel", "background", "tokenizer", "pin", "state",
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
        let (trigger, method) = options.choice("policy", &POLICIES)?.unwrap_or(POLICIES[0].1);
        let keep_turns = options.turns("keepTurns")?.unwrap_or(if trigger == Trigger::Window { 10 } else { 3 });
        let mut summary_model = model::read_model(&options, "summaryModel", Vendor::Other)?;
        summary_model.prices = summary_model.prices.or(model.prices);
        options.has_function("pin")?;
        Ok(Settings {
            format,
            model,
            summary_model,
            ceiling,
            reserve: options.amount("reserveTokens")?.unwrap_or(0.0) as u32,
            threshold: options.count("threshold")?,
            trigger,
            method,
            keep_turns,
            stride: options.turns("stride")?.unwrap_or(keep_turns),
            retention: options.number("retention", 0.0..=1.0, "a number from 0 to 1")?.unwrap_or(0.5),
            markers,
            extended_cache,
            summarizes: options.has_function("summarize")? && method != Method::Forget,
            classifies: options.has_function("classify")? && method != Method::Forget,
            background: read_background(&options)?,
            // Timers fire at once past 32 bits.
            timeout_ms: options.duration("timeoutMs")?.unwrap_or(60_000.0).min(f64::from(i32::MAX)),
            counting: read_counting(&options)?,
        })
    }

    /// `retention` on a scale from a quarter to four, with 1 for the default.
    pub fn retention_factor(&self) -> f64 {
        let steps = 2.0 * self.retention - 1.0;
        let factor = (1.0 + steps.abs()) * (1.0 + steps.abs());
        if steps < 0.0 { 1.0 / factor } else { factor }
    }

    /// The size at which to compact under `ceiling`. A cheap cache is no reason to bury the task, hence the cap.
    pub fn threshold_under(&self, ceiling: u32) -> u32 {
        let tier = self.model.tier.map_or(u32::MAX, |tier| tier.above);
        self.threshold.unwrap_or((ceiling / 5 * 4).min(tier).min(200_000))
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
}

impl Request {
    pub fn read(node: &Node, clock: f64) -> Result<Request> {
        let options = Fields::of(node, "", &["system", "tools", "now", "force", "overflow", "signal"])?;
        if !matches!(options.get("signal"), Node::Null | Node::Map(_)) {
            return Err(options.wrong("signal", "an AbortSignal"));
        }
        Ok(Request {
            now: options.number("now", 0.0..=f64::MAX, "epoch milliseconds")?.unwrap_or(clock),
            force: options.flag("force")?,
            overflow: options.text("overflow")?.map(Overflow::read),
        })
    }
}
