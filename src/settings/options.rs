//! The options as a caller gives them. In JSON and JavaScript their names are in camel case.

use super::read::{self, Shorthand};
use super::{PolicyName, ToolRule};
use crate::base::error::Result;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::Duration;

/// The options of a compactor. It needs a `format`, and either `max_tokens` or a `model` whose window is known.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    /// The shape of the messages: `openai-chat`, `openai-responses`, `anthropic`, `gemini`, `ai-sdk` or `ai-sdk-ui`.
    pub format: String,
    /// The model that reads the requests.
    #[serde(deserialize_with = "read::object")]
    pub model: ModelSpec,
    /// Hard ceiling for a request's input, system prompt and tools included. Default: the window less room for the reply.
    #[serde(deserialize_with = "read::count")]
    pub max_tokens: Option<u32>,
    /// Input that the compactor cannot see, such as a system prompt that a server adds.
    #[serde(deserialize_with = "read::tokens")]
    pub reserve_tokens: Option<u32>,
    /// Cache markers. Unset, they are placed wherever that is known to be safe.
    #[serde(deserialize_with = "read::optional_object")]
    pub cache: Option<CacheOptions>,
    /// How long a summary or a classification may take. Default: a minute.
    #[serde(rename = "timeoutMs", deserialize_with = "read::duration")]
    pub timeout: Option<Duration>,
    /// When and how to compact.
    pub policy: PolicyName,
    /// Turns kept word for word. Default: 3, or 10 for the sliding window.
    #[serde(deserialize_with = "read::turns")]
    pub keep_turns: Option<u32>,
    /// How many turns the sliding window moves at a time. Default: `keep_turns`.
    #[serde(deserialize_with = "read::turns")]
    pub stride: Option<u32>,
    /// The size in tokens at which to compact.
    #[serde(deserialize_with = "read::count")]
    pub threshold: Option<u32>,
    /// For the `auto` policy: from 0 (cheapest) to 1 (loses least). Default: 0.5.
    #[serde(deserialize_with = "read::number")]
    pub retention: Option<f64>,
    /// Whether the caller will write summaries when asked.
    pub summarize: bool,
    /// Whether the caller will say, when asked, if the agent is at a good point to compact.
    pub classify: bool,
    /// The model that answers those. Default: the prices of `model`.
    #[serde(deserialize_with = "read::object")]
    pub summary_model: ModelSpec,
    /// Whether to ask for summaries ahead of time, so that no turn below the ceiling waits for one.
    pub background: bool,
    /// What becomes of each named tool's results at a compaction.
    pub tool_rules: BTreeMap<String, ToolRule>,
    /// Added to every summary prompt.
    pub instructions: String,
}

/// A model. Whatever is left out comes from the built-in table, by its name.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ModelSpec {
    /// Dated and prefixed names resolve too.
    pub name: String,
    /// In tokens.
    #[serde(deserialize_with = "read::count")]
    pub context_window: Option<u32>,
    /// What its tokens cost.
    #[serde(deserialize_with = "read::object")]
    pub prices: PriceSpec,
    /// How its prompt cache works.
    #[serde(deserialize_with = "read::object")]
    pub cache: CacheSpec,
}

impl From<&str> for ModelSpec {
    fn from(name: &str) -> ModelSpec {
        ModelSpec { name: name.into(), ..ModelSpec::default() }
    }
}

/// USD per million tokens. Those that are left out follow the input price.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct PriceSpec {
    /// Input that is not cached.
    #[serde(deserialize_with = "read::number")]
    pub input: Option<f64>,
    /// The model's reply.
    #[serde(deserialize_with = "read::number")]
    pub output: Option<f64>,
    /// Input that is read from the cache.
    #[serde(deserialize_with = "read::number")]
    pub cache_read: Option<f64>,
    /// Input that is written to the cache.
    #[serde(deserialize_with = "read::number")]
    pub cache_write: Option<f64>,
}

/// A model's prompt cache.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CacheSpec {
    /// The provider has none. In JSON this is `cache: false`.
    #[serde(skip)]
    pub is_absent: bool,
    /// How long a prefix stays cached after its last use.
    #[serde(deserialize_with = "read::duration")]
    pub ttl: Option<Duration>,
    /// The shortest prefix that is cached.
    #[serde(deserialize_with = "read::tokens")]
    pub min_tokens: Option<u32>,
}

/// What to ask of the provider's cache.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CacheOptions {
    /// Place no markers. In JSON this is `cache: false`.
    #[serde(skip)]
    pub no_markers: bool,
    /// The lifetime wanted. More than the provider's usual one asks for its longer one.
    #[serde(deserialize_with = "read::duration")]
    pub ttl: Option<Duration>,
}

/// The options of one call.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CallOptions {
    /// Epoch milliseconds, from which the cache's age is known. If it never moves, the cache is taken to stay warm.
    #[serde(deserialize_with = "read::number")]
    pub now: Option<f64>,
    /// Compact now, if anything can be gained.
    pub force: bool,
    /// The provider's error, if it refused the last request as too long.
    pub overflow: Option<String>,
    /// Added to the prompt of a summary that this call asks for.
    pub instructions: String,
}

impl Options {
    /// Reads options with the names and shorthands that JavaScript uses. An error names the field.
    pub fn from_json(json: Value) -> Result<Options> {
        read::options(json, &[])
    }
}

impl Shorthand for Options {}
impl Shorthand for CallOptions {}
impl Shorthand for PriceSpec {}

impl Shorthand for ModelSpec {
    const WANTED: &str = "a name, or an object with contextWindow, prices and cache";

    fn from_name(name: &str) -> Option<Self> {
        Some(name.into())
    }
}

impl Shorthand for CacheSpec {
    const WANTED: &str = "false or an object";

    fn from_flag(exists: bool) -> Option<Self> {
        Some(CacheSpec { is_absent: !exists, ..CacheSpec::default() })
    }
}

impl Shorthand for CacheOptions {
    const WANTED: &str = "true, false or an object";

    fn from_flag(is_wanted: bool) -> Option<Self> {
        Some(CacheOptions { no_markers: !is_wanted, ttl: None })
    }
}
