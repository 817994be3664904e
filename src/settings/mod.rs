//! The options of a compactor and of one call, checked and completed with defaults.

mod model;
mod options;
pub mod read;

pub use options::{CacheOptions, CacheSpec, CallOptions, ModelSpec, Options, PriceSpec};

use crate::base::error::{Code, Result};
use crate::base::models::{Host, Model, Storage, Vendor};
use crate::formats::overflow::Overflow;
use crate::formats::{FORMATS, Format, MarkerStyle};
use read::{LARGEST, ONE_OR_MORE, wrong_option};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::Duration;

/// When to compact, and how.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(
    rename_all = "kebab-case",
    variant_identifier,
    expecting = "one of auto, structured, threshold, sliding-window"
)]
pub enum PolicyName {
    /// Whenever it pays, given the cache, and keeping what the agent is likely to need.
    #[default]
    Auto,
    /// At a threshold, into a structured record.
    Structured,
    /// At a threshold, into a summary.
    Threshold,
    /// Keeps the newest turns.
    SlidingWindow,
}

pub const POLICIES: [(&str, PolicyName); 4] = [
    ("auto", PolicyName::Auto),
    ("structured", PolicyName::Structured),
    ("threshold", PolicyName::Threshold),
    ("sliding-window", PolicyName::SlidingWindow),
];

/// What becomes of a tool's results at a compaction, whatever we would make of them.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase", variant_identifier, expecting = "one of keep, latest, drop")]
pub enum ToolRule {
    /// All stay word for word.
    Keep,
    /// Only the newest does.
    Latest,
    /// None does.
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

const USUAL_RETENTION: f64 = 0.5;
const USUAL_TIMEOUT: Duration = Duration::from_secs(60);
/// JavaScript's timers fire at once past 32 bits.
const LONGEST_TIMEOUT: Duration = Duration::from_millis(i32::MAX as u64);
/// With no `maxTokens`, this share of the window is left for the reply, up to the most that any model writes.
const REPLY_PERCENT: u64 = 32;
const LONGEST_REPLY: u64 = 128_000;

impl Settings {
    pub fn new(options: &Options, counting: Counting) -> Result<Settings> {
        let format = format_named(&options.format)?;
        let mut model = model::resolve(&options.model, "model", format.vendor())?;
        let max_tokens = positive("maxTokens", options.max_tokens)?;
        if let (Some(max_tokens), None) = (max_tokens, options.model.context_window) {
            model.allow(max_tokens);
        }
        let mut summary_model = model::resolve(&options.summary_model, "summaryModel", Vendor::Other)?;
        summary_model.prices = summary_model.prices.or(model.prices);
        let retention = options.retention.unwrap_or(USUAL_RETENTION);
        if !(0.0..=1.0).contains(&retention) {
            return Err(wrong_option("retention", "a number from 0 to 1", &retention.into()));
        }
        Ok(Settings {
            format,
            ceiling: ceiling(max_tokens, &model)?,
            markers: marker_style(options.cache, format, &model),
            extended_cache: apply_lifetime(options.cache, &mut model),
            model,
            summary_model,
            reserve: options.reserve_tokens.unwrap_or(0).min(LARGEST as u32),
            threshold: positive("threshold", options.threshold)?,
            policy: options.policy,
            tool_rules: options.tool_rules.clone(),
            instructions: options.instructions.clone(),
            keep_turns: positive("keepTurns", options.keep_turns)?.map(|turns| turns as usize),
            stride: positive("stride", options.stride)?.map(|turns| turns as usize),
            retention,
            summarizes: options.summarize,
            classifies: options.classify,
            background: options.background,
            timeout_ms: milliseconds(options.timeout.unwrap_or(USUAL_TIMEOUT).min(LONGEST_TIMEOUT)),
            counting,
        })
    }

    /// Whether `summaryModel` names the agent's own model. `None` if it names none.
    pub fn summarizes_with_own_model(&self) -> Option<bool> {
        (!self.summary_model.name.is_empty()).then(|| self.summary_model.name == self.model.name)
    }
}

fn milliseconds(duration: Duration) -> f64 {
    duration.as_millis() as f64
}

fn positive(option: &str, count: Option<u32>) -> Result<Option<u32>> {
    match count {
        Some(0) => Err(wrong_option(option, ONE_OR_MORE, &0.into())),
        _ => Ok(count.map(|count| count.min(LARGEST as u32))),
    }
}

fn format_named(name: &str) -> Result<&'static dyn Format> {
    FORMATS.into_iter().find(|format| format.name() == name).ok_or_else(|| {
        let names = FORMATS.map(|format| format.name()).join(", ");
        let found = if name.is_empty() { Value::Null } else { name.into() };
        wrong_option("format", &format!("one of {names}"), &found)
    })
}

fn ceiling(max_tokens: Option<u32>, model: &Model) -> Result<u32> {
    match (max_tokens, model.window) {
        (Some(given), window) => Ok(given.min(window.unwrap_or(given))),
        (None, Some(window)) => Ok(window - (u64::from(window) * REPLY_PERCENT / 100).min(LONGEST_REPLY) as u32),
        (None, None) => Err(Code::InvalidOptions.because(no_window(model))),
    }
}

fn no_window(Model { name, host, .. }: &Model) -> String {
    if name.is_empty() {
        "Give `maxTokens`, or a `model` with a known context window.".into()
    } else if *host == Host::Local {
        format!(
            "The `model` \"{name}\" runs on your own server, which sets its context window (`num_ctx` in Ollama, `-c` in \
             llama-server, `--max-model-len` in vLLM). Pass that as `model: {{ name, contextWindow }}`, or pass a smaller \
             `maxTokens`."
        )
    } else {
        format!(
            "The `model` \"{name}\" is not known, so `maxTokens` is needed, or `model: {{ name, contextWindow }}`. For a \
             local model, the window is the one that your server was started with."
        )
    }
}

fn marker_style(wanted: Option<CacheOptions>, format: &dyn Format, model: &Model) -> Option<MarkerStyle> {
    let style = match model.cache?.storage {
        Storage::Markers => MarkerStyle::CacheControl,
        Storage::Breakpoints => MarkerStyle::Breakpoint,
        _ => return None,
    };
    let is_refused = wanted.is_some_and(|wanted| wanted.no_markers);
    (!is_refused && format.takes(style, model, wanted.is_some())).then_some(style)
}

/// Where a provider offers no choice of lifetimes, the caller's is taken as a fact. Says whether to ask for the longer.
fn apply_lifetime(wanted: Option<CacheOptions>, model: &mut Model) -> Option<bool> {
    let (cache, ttl) = (model.cache.as_mut()?, milliseconds(wanted?.ttl?));
    if cache.extended.is_none() {
        cache.lifetime_ms = ttl;
    }
    Some(ttl > cache.lifetime_ms)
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
    pub fn new(options: CallOptions) -> Result<Request> {
        let CallOptions { now, force, overflow, instructions } = options;
        let now = now.unwrap_or(0.0);
        if !(0.0..=f64::MAX).contains(&now) {
            return Err(wrong_option("now", "epoch milliseconds", &now.into()));
        }
        Ok(Request { now, force, overflow: overflow.as_deref().map(Overflow::read), instructions })
    }
}
