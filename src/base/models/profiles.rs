//! The rules that no public list carries: how each family caches, counts, sees images and keeps its reasoning.
//! They are from the providers' documentation, as of 2027-01-02.

use super::Reasoning::{Bound, CurrentTurn, Kept};
use super::name::Name;
use super::{Cache, HOUR, MINUTE, Reasoning, Storage, Vendor, Vision};
use crate::base::text::starts_with_any;

#[derive(Clone, Copy)]
pub struct Profile {
    pub cache: Cache,
    pub token_ratio: f64,
    pub vision: Vision,
    pub reasoning: Reasoning,
}

const fn cache(storage: Storage, lifetime_ms: f64, extended: Option<(f64, f64)>) -> Cache {
    Cache { storage, min_tokens: 1024, lifetime_ms, extended }
}

const CLAUDE_EARLY: Profile = Profile {
    cache: cache(Storage::Markers, 5.0 * MINUTE, Some((HOUR, 2.0))),
    token_ratio: 1.22,
    vision: Vision::Claude { edge: 1568, tokens: 1568 },
    reasoning: CurrentTurn,
};
const CLAUDE_4_6: Profile = Profile { reasoning: Kept, ..CLAUDE_EARLY };
const CLAUDE_4_7: Profile =
    Profile { token_ratio: 1.6, vision: Vision::Claude { edge: 2576, tokens: 4784 }, ..CLAUDE_4_6 };
const CLAUDE_5_5: Profile = Profile { reasoning: Bound, ..CLAUDE_4_7 };

const GPT_4: Profile = Profile {
    cache: cache(Storage::Intervals(128), 10.0 * MINUTE, None),
    token_ratio: 1.0,
    vision: Vision::Tiles { base: 85, tile: 170 },
    reasoning: CurrentTurn,
};
const GPT_5_2: Profile = Profile { vision: Vision::Patches { most: 10_000, factor: 1.2 }, ..GPT_4 };
const GPT_5_5: Profile = Profile { cache: cache(Storage::Intervals(2048), 30.0 * MINUTE, None), ..GPT_5_2 };
const GPT_5_6: Profile = Profile {
    cache: cache(Storage::Breakpoints, 30.0 * MINUTE, Some((12.0 * HOUR, 2.5))),
    vision: Vision::Patches { most: 30_000, factor: 1.2 },
    reasoning: Kept,
    ..GPT_4
};

const GEMINI: Profile = Profile {
    cache: cache(Storage::Intervals(1), 10.0 * MINUTE, None),
    token_ratio: 1.15,
    vision: Vision::Flat(1120),
    reasoning: CurrentTurn,
};
const GEMINI_3_5: Profile = Profile { reasoning: Kept, ..GEMINI };

const OTHER: Profile = Profile {
    cache: cache(Storage::Intervals(1), 5.0 * MINUTE, None),
    token_ratio: 1.1,
    vision: Vision::Patches { most: 4_000, factor: 1.2 },
    reasoning: Kept,
};
const DEEPSEEK: Profile = Profile { cache: cache(Storage::Intervals(64), 24.0 * HOUR, None), ..OTHER };

impl Profile {
    fn caching_from(self, min_tokens: u32) -> Profile {
        Profile { cache: Cache { min_tokens, ..self.cache }, ..self }
    }
}

/// A name with no version is an alias of the newest.
const NEWEST: (u32, u32) = (u32::MAX, 0);

fn claude(name: &Name) -> Profile {
    let (is_opus, is_haiku) = (name.has("opus"), name.has("haiku"));
    let first_bound = if name.has("fable") || name.has("mythos") { (5, 1) } else { (5, 5) };
    match name.version().unwrap_or(NEWEST) {
        version if version >= first_bound => CLAUDE_5_5.caching_from(512),
        (5, _) if !name.has("sonnet") => CLAUDE_4_7.caching_from(512),
        (4, 7) => CLAUDE_4_7.caching_from(2048),
        version if version > (4, 7) => CLAUDE_4_7,
        (4, 5 | 6) if is_opus => CLAUDE_4_6.caching_from(4096),
        (4, 6) => CLAUDE_4_6,
        (4, _) if is_haiku => CLAUDE_EARLY.caching_from(4096),
        _ if is_haiku => CLAUDE_EARLY.caching_from(2048),
        _ => CLAUDE_EARLY,
    }
}

fn gpt(name: &Name) -> Profile {
    let seeing = |vision| Profile { vision, ..GPT_4 };
    let patches = |factor| seeing(Vision::Patches { most: 1536, factor });
    let (is_mini, is_nano) = (name.has("mini"), name.has("nano"));
    match name.version() {
        _ if name.has("o4") || name.model.starts_with("codex") => patches(1.72),
        _ if name.has("o1") || name.has("o3") => seeing(Vision::Tiles { base: 75, tile: 150 }),
        // An alias may point to either side of the change to breakpoints.
        None => cautious(Vendor::OpenAi),
        Some(version) if version >= (5, 6) => GPT_5_6,
        Some((5, 5)) => GPT_5_5,
        Some((5, _)) if is_mini => patches(1.2),
        Some((5, _)) if is_nano => patches(1.5),
        Some((5, 2..)) => GPT_5_2,
        Some((5, _)) => seeing(Vision::Tiles { base: 70, tile: 140 }),
        Some((4, 1)) if is_mini => patches(1.62),
        Some((4, 1)) if is_nano => patches(2.46),
        // Its images cost what GPT-4o's do, and so many times the tokens.
        Some(_) if is_mini => seeing(Vision::Tiles { base: 2833, tile: 5667 }),
        Some(_) => GPT_4,
    }
}

fn gemini(name: &Name) -> Profile {
    match name.version().unwrap_or(NEWEST) {
        version if version >= (3, 5) => GEMINI_3_5.caching_from(4096),
        (3, _) => GEMINI.caching_from(4096),
        _ => GEMINI.caching_from(2048),
    }
}

/// `None` if the name does not say whose model it is.
pub fn vendor(name: &Name) -> Option<Vendor> {
    let starts = |families: &[&str]| starts_with_any(&name.model, families);
    match name.model.as_str() {
        "" => None,
        _ if starts(&["claude"]) => Some(Vendor::Anthropic),
        _ if starts(&["gemini", "deep-research"]) => Some(Vendor::Google),
        _ if starts(&["gpt", "chat", "codex", "o1", "o3", "o4"]) && !name.has("oss") => Some(Vendor::OpenAi),
        _ => Some(Vendor::Other),
    }
}

/// For a model that is not listed: it sends nothing that a newer or an older one would reject.
pub fn cautious(vendor: Vendor) -> Profile {
    match vendor {
        Vendor::Anthropic => CLAUDE_5_5,
        Vendor::OpenAi => Profile { reasoning: Kept, ..GPT_5_5 },
        Vendor::Google => GEMINI_3_5,
        Vendor::Other => OTHER,
    }
}

pub fn of_listed(name: &Name, vendor: Vendor) -> Profile {
    match vendor {
        Vendor::Anthropic => claude(name),
        Vendor::OpenAi => gpt(name),
        Vendor::Google => gemini(name),
        Vendor::Other if name.has("deepseek") => DEEPSEEK.caching_from(64),
        Vendor::Other if name.has("oss") => Profile { token_ratio: 1.0, ..OTHER },
        Vendor::Other if name.has("glm") => OTHER.caching_from(64),
        Vendor::Other => OTHER,
    }
}
