//! What the engine knows of a model: window, prices, cache rules and how it counts.

mod list;
mod name;
mod profiles;

pub use list::Row;
pub use name::Host;
use name::Name;

pub const MINUTE: f64 = 60_000.0;
pub const HOUR: f64 = 60.0 * MINUTE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vendor {
    Anthropic,
    OpenAi,
    Google,
    Other,
}

/// USD per million tokens.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    pub input: f64,
    pub read: f64,
    pub write: f64,
    pub output: f64,
}

impl Prices {
    /// The usual proportions. Decisions depend on those alone, so they can be made without real prices.
    pub fn typical(vendor: Vendor) -> Prices {
        Prices { input: 1.0, read: 0.1, write: if vendor == Vendor::Anthropic { 1.25 } else { 1.0 }, output: 5.0 }
    }

    /// `None` for what is free, since decisions need proportions.
    fn times(self, factor: f64) -> Option<Prices> {
        let [input, read, write, output] = [self.input, self.read, self.write, self.output].map(|usd| usd * factor);
        (factor > 0.0).then_some(Prices { input, read, write, output })
    }
}

/// Past `above` input tokens, the whole request is repriced.
#[derive(Clone, Copy, Debug)]
pub struct Tier {
    pub above: u32,
    pub input_factor: f64,
    pub output_factor: f64,
}

/// Where a provider stores a prefix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    /// Only at the markers in a request, and found again only by a marker close behind.
    Markers,
    /// At breakpoints, of which the provider adds one at the end of the request.
    Breakpoints,
    /// At every multiple of this many tokens.
    Intervals(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Cache {
    pub storage: Storage,
    pub min_tokens: u32,
    pub lifetime_ms: f64,
    /// The longer lifetime on offer, and its write price as a multiple of the input price.
    pub extended: Option<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vision {
    Claude { edge: u32, tokens: u32 },
    Patches { most: u32, factor: f64 },
    Tiles { base: u32, tile: u32 },
    Flat(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reasoning {
    /// The model sees reasoning only since the last user message.
    CurrentTurn,
    Kept,
    /// Kept, and rejected if anything before it has changed.
    Bound,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub name: String,
    /// Whether the table lists it. If not, the rest is its vendor's most cautious profile.
    pub known: bool,
    pub vendor: Vendor,
    /// Whether the name says whose model it is. If not, `vendor` is the format's usual one.
    pub is_identified: bool,
    pub host: Host,
    pub window: Option<u32>,
    pub prices: Option<Prices>,
    pub tier: Option<Tier>,
    pub cache: Option<Cache>,
    /// The model's tokens for each o200k token, until usage has been observed.
    pub token_ratio: f64,
    pub vision: Vision,
    pub reasoning: Reasoning,
}

/// Every model that is listed under its maker's name.
pub fn listed() -> impl Iterator<Item = Row> {
    list::rows().filter(|row| !row.name.contains(':'))
}

impl Model {
    pub fn binds_reasoning(&self) -> bool {
        self.reasoning == Reasoning::Bound || !self.known
    }

    /// Whether reasoning in Claude's form is Claude's. Kimi, DeepSeek and MiniMax copy the form, and need theirs back.
    pub fn may_be_claude(&self) -> bool {
        self.vendor == Vendor::Anthropic || !self.is_identified
    }

    /// Whether every assistant message must have a field for its reasoning. These are DeepSeek's own names.
    pub fn needs_reasoning_back(&self) -> bool {
        self.host == Host::Maker && self.name.starts_with("deepseek-") && !self.name.contains("distill")
    }

    pub fn is_on_bedrock(&self) -> bool {
        matches!(self.host, Host::BedrockRegion | Host::BedrockGlobal)
    }

    /// An open model's window is up to its host, so a caller who allows more than is listed is believed.
    pub fn allow(&mut self, max_tokens: u32) {
        if self.vendor == Vendor::Other && matches!(self.host, Host::Maker | Host::Router) {
            self.window = self.window.filter(|&window| window >= max_tokens);
        }
    }

    /// The most images in one request, which may be fewer if any of them is large.
    pub fn most_images(&self, has_large: bool) -> u32 {
        let has_long_window = self.window.is_some_and(|window| window > 200_000);
        match self.vendor {
            Vendor::Anthropic if has_large => 20,
            Vendor::Anthropic if has_long_window && !self.is_on_bedrock() => 600,
            Vendor::Anthropic => 100,
            Vendor::OpenAi => 1500,
            Vendor::Google => 3000,
            Vendor::Other => u32::MAX,
        }
    }

    /// The largest request body that the provider takes, with some to spare.
    pub fn max_request_bytes(&self) -> usize {
        match self.vendor {
            Vendor::OpenAi => 45_000_000,
            Vendor::Anthropic => 29_000_000,
            Vendor::Google | Vendor::Other => 18_000_000,
        }
    }

    /// Resolves dated and prefixed names, such as `us.anthropic.claude-sonnet-4-5-20250929-v1:0`.
    pub fn named(name: &str, likely_vendor: Vendor) -> Model {
        let parsed = Name::parse(name);
        let named_vendor = profiles::vendor(&parsed);
        // Whatever format a server of the user's own speaks, the model is not that provider's.
        let is_local = parsed.host == Host::Local;
        let vendor = named_vendor.unwrap_or(if is_local { Vendor::Other } else { likely_vendor });
        let profile =
            if parsed.row.is_some() { profiles::of_listed(&parsed, vendor) } else { profiles::cautious(vendor) };
        Model {
            name: name.into(),
            known: parsed.row.is_some(),
            vendor,
            is_identified: named_vendor.is_some() || is_local,
            host: parsed.host,
            window: parsed.row.map(|row| row.window),
            prices: parsed.row.and_then(|row| row.prices?.times(parsed.price_factor)),
            tier: parsed.row.and_then(|row| row.tier),
            cache: Some(profile.cache),
            token_ratio: profile.token_ratio,
            vision: profile.vision,
            reasoning: profile.reasoning,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn input_price(name: &str) -> Option<f64> {
        Model::named(name, Vendor::Other).prices.map(|prices| prices.input)
    }

    fn named(name: &str) -> Model {
        Model::named(name, Vendor::Other)
    }

    #[test]
    fn every_spelling_resolves() {
        for name in [
            "anthropic/claude-sonnet-4.6",
            "global.anthropic.claude-sonnet-4-6-20260217-v1:0",
            "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-4-6",
            "publishers/anthropic/models/claude-sonnet-4-6@20260217",
            "anthropic:claude-sonnet-4-6",
            "databricks-claude-sonnet-4-6",
            "Claude-Sonnet-4-6[1m]",
        ] {
            assert_eq!(input_price(name), Some(3.0), "{name}");
        }
        assert_eq!(input_price("gpt-5.4-mini-2026-03-17"), Some(0.75));
        assert_eq!(input_price("accounts/fireworks/models/kimi-k2p6"), input_price("kimi-k2.6"));
    }

    #[test]
    fn a_host_has_its_own_figures() {
        assert_eq!(input_price("eu.anthropic.claude-sonnet-4-6"), Some(3.3));
        assert_eq!(input_price("anthropic/claude-sonnet-4.6:batch"), Some(1.5));
        assert_eq!(named("@cf/meta/llama-3.3-70b-instruct-fp8-fast").window, Some(24_000));
        assert_eq!(named("@cf/meta/llama-3.1-70b-instruct").window, None);
    }

    #[test]
    fn a_sibling_does_not_borrow_prices() {
        for name in ["gpt-5.4-ultra", "claude-sonnet-5-9", "gpt-oss-900b", "llama-2-7b-chat", "r2-distill-o3"] {
            assert_eq!(input_price(name), None, "{name}");
        }
        assert_eq!(named("claude-sonnet-5-9").reasoning, Reasoning::Bound);
    }

    #[test]
    fn a_local_model_has_no_window() {
        for name in ["qwen3-coder:30b", "mistral-nemo:latest", "gemma3n:e4b", "ollama/glm-5.3", "Qwen3-32B-Q4_K_M.gguf"]
        {
            let model = Model::named(name, Vendor::Anthropic);
            assert_eq!((model.host, model.window, model.vendor), (Host::Local, None, Vendor::Other), "{name}");
        }
    }

    #[test]
    fn rules_follow_the_version() {
        let rules = |name| (named(name).reasoning, named(name).cache.unwrap().min_tokens);
        assert_eq!(rules("claude-3-5-sonnet-20241022"), (Reasoning::CurrentTurn, 1024));
        assert_eq!(rules("claude-opus-4-20250514"), (Reasoning::CurrentTurn, 1024));
        assert_eq!(rules("claude-opus-4-5"), (Reasoning::Kept, 4096));
        assert_eq!(rules("claude-sonnet-5"), (Reasoning::Kept, 1024));
        assert_eq!(rules("claude-fable-5"), (Reasoning::Kept, 512));
        assert_eq!(rules("claude-fable-5-1"), (Reasoning::Bound, 512));
        assert_eq!(rules("~anthropic/claude-opus-latest"), (Reasoning::Bound, 512));
        assert_eq!(named("gpt-6-luna").cache.unwrap().storage, Storage::Breakpoints);
        assert_eq!(named("gpt-4o-2024-08-06").cache.unwrap().storage, Storage::Intervals(128));
    }
}
