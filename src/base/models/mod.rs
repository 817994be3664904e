//! What the engine knows of a model: window, prices, cache rules and how it counts.

pub(crate) mod table;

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
    Patches { most: u32 },
    Tiles,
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
    pub window: Option<u32>,
    pub prices: Option<Prices>,
    pub tier: Option<Tier>,
    pub cache: Option<Cache>,
    /// The model's tokens for each o200k token, until usage has been observed.
    pub token_ratio: f64,
    pub vision: Vision,
    pub reasoning: Reasoning,
}

impl Model {
    pub fn binds_reasoning(&self) -> bool {
        self.reasoning == Reasoning::Bound || !self.known
    }

    /// Whether every assistant message must have a field for its reasoning.
    pub fn needs_reasoning_back(&self) -> bool {
        self.name.starts_with("deepseek-") && !self.name.contains("distill")
    }

    /// The most images in one request, which may be fewer if any of them is large.
    pub fn most_images(&self, _has_large: bool) -> u32 {
        u32::MAX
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
        let plain = name.to_ascii_lowercase().replace(['.', '_'], "-");
        let listed = table::MODELS.iter().find(|row| row.names.split(' ').any(|listed| is_named(&plain, listed)));
        let vendor = [("claude", Vendor::Anthropic), ("gpt-", Vendor::OpenAi), ("gemini", Vendor::Google)]
            .into_iter()
            .find_map(|(word, vendor)| plain.contains(word).then_some(vendor))
            .unwrap_or(likely_vendor);
        let profile = listed.map_or(table::cautious_profile(vendor), |row| row.profile);
        Model {
            name: name.into(),
            known: listed.is_some(),
            vendor: profile.vendor,
            window: listed.map(|row| row.window),
            prices: listed.and_then(|row| row.prices),
            tier: listed.and_then(|row| row.tier),
            cache: Some(Cache { min_tokens: listed.map_or(1024, |row| row.min_cached), ..profile.cache }),
            token_ratio: profile.token_ratio,
            vision: profile.vision,
            reasoning: profile.reasoning,
        }
    }
}

/// Whether `name` is `listed` with at most a provider before it and a date or a release tag after.
fn is_named(name: &str, listed: &str) -> bool {
    let Some((before, after)) = name.split_once(listed) else { return false };
    let is_date = |rest: &str| rest.bytes().take_while(u8::is_ascii_digit).count() >= 3;
    let is_tag =
        |rest: &str| is_date(rest) || crate::base::text::starts_with_any(rest, &["latest", "preview", "v1", "v2"]);
    (before.is_empty() || before.ends_with(['/', '-', ':']))
        && (after.is_empty() || after.starts_with(['@', ':', '[']) || after.strip_prefix('-').is_some_and(is_tag))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn input_price(name: &str) -> Option<f64> {
        Model::named(name, Vendor::Other).prices.map(|prices| prices.input)
    }

    #[test]
    fn dated_and_prefixed_names_resolve() {
        for name in
            ["anthropic/claude-sonnet-4.6", "us.anthropic.claude-sonnet-4-6-20260217-v1:0", "claude-sonnet-4-6@1"]
        {
            assert_eq!(input_price(name), Some(3.0), "{name}");
        }
        assert_eq!(input_price("gpt-5.4-mini-2026-03-17"), Some(0.75));
        assert_eq!(input_price("@cf/zai-org/glm-5.3"), Some(1.4));
    }

    #[test]
    fn a_sibling_does_not_borrow_prices() {
        assert_eq!(input_price("gpt-5.4-pro"), None);
        assert_eq!(input_price("claude-sonnet-5-9"), None);
        assert_eq!(Model::named("claude-sonnet-5-9", Vendor::Other).reasoning, Reasoning::Bound);
    }
}
