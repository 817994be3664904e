//! Models as of 2027-01-02, from the providers' documentation and the `genai-prices` and `pi-ai` price lists.
//! Names are lower case, with dashes for dots.

use super::Reasoning::{Bound, CurrentTurn, Kept};
use super::{Cache, HOUR, MINUTE, Prices, Reasoning, Storage, Tier, Vendor, Vision};

#[derive(Clone, Copy)]
pub struct Profile {
    pub vendor: Vendor,
    pub cache: Cache,
    pub token_ratio: f64,
    pub vision: Vision,
    pub reasoning: Reasoning,
}

const fn cache(storage: Storage, lifetime_ms: f64, extended: Option<(f64, f64)>) -> Cache {
    Cache { storage, min_tokens: 1024, lifetime_ms, extended }
}

const CLAUDE_EARLY: Profile = Profile {
    vendor: Vendor::Anthropic,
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
    vendor: Vendor::OpenAi,
    cache: cache(Storage::Intervals(128), 10.0 * MINUTE, None),
    token_ratio: 1.0,
    vision: Vision::Tiles,
    reasoning: CurrentTurn,
};
const GPT_5_2: Profile = Profile { vision: Vision::Patches { most: 10_000 }, ..GPT_4 };
const GPT_5_5: Profile = Profile { cache: cache(Storage::Intervals(2048), 30.0 * MINUTE, None), ..GPT_5_2 };
const GPT_5_6: Profile = Profile {
    cache: cache(Storage::Breakpoints, 30.0 * MINUTE, Some((12.0 * HOUR, 2.5))),
    vision: Vision::Patches { most: 30_000 },
    reasoning: Kept,
    ..GPT_4
};

const GEMINI: Profile = Profile {
    vendor: Vendor::Google,
    cache: cache(Storage::Intervals(1), 10.0 * MINUTE, None),
    token_ratio: 1.15,
    vision: Vision::Flat(1120),
    reasoning: CurrentTurn,
};
const GEMINI_3_5: Profile = Profile { reasoning: Kept, ..GEMINI };

const OTHER: Profile = Profile {
    vendor: Vendor::Other,
    cache: cache(Storage::Intervals(1), 5.0 * MINUTE, None),
    token_ratio: 1.1,
    vision: Vision::Patches { most: 4_000 },
    reasoning: Kept,
};
const DEEPSEEK: Profile = Profile { cache: cache(Storage::Intervals(64), 24.0 * HOUR, None), ..OTHER };

/// For a model that is not listed: it sends nothing that a newer or an older one would reject.
pub fn cautious_profile(vendor: Vendor) -> &'static Profile {
    match vendor {
        Vendor::Anthropic => &CLAUDE_5_5,
        Vendor::OpenAi => &Profile { reasoning: Kept, ..GPT_5_5 },
        Vendor::Google => &GEMINI_3_5,
        Vendor::Other => &OTHER,
    }
}

pub struct Row {
    pub names: &'static str,
    pub profile: &'static Profile,
    pub window: u32,
    pub min_cached: u32,
    pub prices: Option<Prices>,
    pub tier: Option<Tier>,
}

const fn row(names: &'static str, profile: &'static Profile, window: u32, min_cached: u32, usd: [f64; 4]) -> Row {
    let [input, read, write, output] = usd;
    Row { names, profile, window, min_cached, prices: Some(Prices { input, read, write, output }), tier: None }
}

impl Row {
    const fn tier(self, above: u32, input_factor: f64, output_factor: f64) -> Row {
        Row { tier: Some(Tier { above, input_factor, output_factor }), ..self }
    }

    const fn long_gpt(self) -> Row {
        self.tier(272_000, 2.0, 1.5)
    }
}

const M: u32 = 1_000_000;

/// Names, profile, window, shortest cached prefix, then the prices of input, cache read, cache write and output.
#[rustfmt::skip]
pub const MODELS: &[Row] = &[
    row("claude-fable-5-2",                     &CLAUDE_5_5,   M,         512,  [8.0, 0.2, 10.0, 40.0]),
    row("claude-fable-5-1",                     &CLAUDE_5_5,   M,         512,  [10.0, 0.25, 12.5, 50.0]),
    row("claude-fable-5",                       &CLAUDE_4_7,   M,         512,  [10.0, 1.0, 12.5, 50.0]),
    row("claude-opus-5-5 claude-opus-5-6",      &CLAUDE_5_5,   M,         512,  [4.0, 0.2, 5.0, 20.0]),
    row("claude-opus-5",                        &CLAUDE_4_7,   M,         512,  [5.0, 0.5, 6.25, 25.0]),
    row("claude-opus-4-8",                      &CLAUDE_4_7,   M,         1024, [5.0, 0.5, 6.25, 25.0]),
    row("claude-opus-4-7",                      &CLAUDE_4_7,   M,         2048, [5.0, 0.5, 6.25, 25.0]),
    row("claude-opus-4-6",                      &CLAUDE_4_6,   M,         4096, [5.0, 0.5, 6.25, 25.0]),
    row("claude-opus-4-5",                      &CLAUDE_4_6,   200_000,   4096, [5.0, 0.5, 6.25, 25.0]),
    row("claude-opus-4-1 claude-opus-4-0 claude-opus-4", &CLAUDE_EARLY, 200_000, 1024, [15.0, 1.5, 18.75, 75.0]),
    row("claude-sonnet-5-5 claude-sonnet-5-6",  &CLAUDE_5_5,   M,         512,  [2.0, 0.1, 2.5, 10.0]),
    row("claude-sonnet-5",                      &CLAUDE_4_7,   M,         1024, [2.0, 0.2, 2.5, 10.0]),
    row("claude-sonnet-4-6",                    &CLAUDE_4_6,   M,         1024, [3.0, 0.3, 3.75, 15.0]),
    row("claude-sonnet-4-5 claude-sonnet-4-0 claude-sonnet-4 claude-3-7-sonnet claude-3-5-sonnet",
                                                &CLAUDE_EARLY, 200_000,   1024, [3.0, 0.3, 3.75, 15.0]),
    row("claude-haiku-5-5",                     &CLAUDE_5_5,   M,         512,  [0.1, 0.01, 0.125, 0.5]).tier(100_000, 5.0, 5.0),
    row("claude-haiku-4-5",                     &CLAUDE_EARLY, 200_000,   4096, [1.0, 0.1, 1.25, 5.0]),

    row("gpt-6-2-astra gpt-6-3-astra",          &GPT_5_6,      1_050_000, 1024, [8.0, 0.4, 10.0, 40.0]).long_gpt(),
    row("gpt-6-astra",                          &GPT_5_6,      1_050_000, 1024, [10.0, 1.0, 12.5, 50.0]).long_gpt(),
    row("gpt-6-1-sol gpt-6-2-sol",              &GPT_5_6,      1_050_000, 1024, [2.0, 0.1, 2.5, 10.0]).long_gpt(),
    row("gpt-6-sol",                            &GPT_5_6,      1_050_000, 1024, [2.0, 0.2, 2.5, 10.0]).long_gpt(),
    row("gpt-6-luna",                           &GPT_5_6,      1_050_000, 1024, [0.1, 0.01, 0.125, 0.5]).long_gpt(),
    row("gpt-5-6-sol",                          &GPT_5_6,      1_050_000, 1024, [4.0, 0.4, 5.0, 20.0]).long_gpt(),
    row("gpt-5-6-terra",                        &GPT_5_6,      1_050_000, 1024, [2.0, 0.2, 2.5, 12.0]).long_gpt(),
    row("gpt-5-6-luna",                         &GPT_5_6,      1_050_000, 1024, [0.2, 0.02, 0.25, 1.2]).long_gpt(),
    row("gpt-5-5",                              &GPT_5_5,      M,         1024, [5.0, 0.5, 5.0, 30.0]).long_gpt(),
    row("gpt-5-4",                              &GPT_5_2,      1_050_000, 1024, [2.5, 0.25, 2.5, 15.0]).long_gpt(),
    row("gpt-5-4-mini",                         &GPT_5_2,      400_000,   1024, [0.75, 0.075, 0.75, 4.5]),
    row("gpt-5-4-nano",                         &GPT_5_2,      400_000,   1024, [0.2, 0.02, 0.2, 1.25]),
    row("gpt-5-2 gpt-5-3-codex",                &GPT_5_2,      400_000,   1024, [1.75, 0.175, 1.75, 14.0]),
    row("gpt-5 gpt-5-1",                        &GPT_4,        400_000,   1024, [1.25, 0.125, 1.25, 10.0]),
    row("gpt-5-mini",                           &GPT_5_2,      400_000,   1024, [0.25, 0.025, 0.25, 2.0]),
    row("gpt-5-nano",                           &GPT_5_2,      400_000,   1024, [0.05, 0.005, 0.05, 0.4]),
    row("gpt-4-1",                              &GPT_4,        M,         1024, [2.0, 0.5, 2.0, 8.0]),
    row("gpt-4-1-mini",                         &GPT_5_2,      M,         1024, [0.4, 0.1, 0.4, 1.6]),
    row("gpt-4o",                               &GPT_4,        128_000,   1024, [2.5, 1.25, 2.5, 10.0]),
    row("gpt-4o-mini",                          &GPT_4,        128_000,   1024, [0.15, 0.075, 0.15, 0.6]),

    row("gemini-4-argon",                       &GEMINI_3_5,   1_048_576, 4096, [4.0, 0.2, 4.0, 20.0]),
    row("gemini-3-8-flash gemini-3-7-flash gemini-3-6-flash", &GEMINI_3_5, 1_048_576, 4096, [1.5, 0.15, 1.5, 7.5]),
    row("gemini-3-5-flash",                     &GEMINI_3_5,   M,         4096, [1.5, 0.15, 1.5, 9.0]),
    row("gemini-3-1-pro gemini-3-pro",          &GEMINI,       1_048_576, 4096, [2.0, 0.2, 2.0, 12.0]).tier(200_000, 2.0, 1.5),
    row("gemini-3-flash",                       &GEMINI,       M,         4096, [0.5, 0.05, 0.5, 3.0]),
    row("gemini-2-5-pro",                       &GEMINI,       1_048_576, 2048, [1.25, 0.125, 1.25, 10.0]).tier(200_000, 2.0, 1.5),
    row("gemini-2-5-flash",                     &GEMINI,       1_048_576, 2048, [0.3, 0.03, 0.3, 2.5]),

    row("deepseek-flash deepseek-v4-flash",     &DEEPSEEK,     M,         64,   [0.3, 0.006, 0.3, 1.2]),
    row("deepseek-v4-pro",                      &DEEPSEEK,     M,         64,   [1.32, 0.044, 1.32, 3.96]),
    row("glm-5-3",                              &OTHER,        1_048_576, 64,   [1.4, 0.26, 1.4, 4.4]),
];
