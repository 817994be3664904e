//! The list as `replay::known_models` still reads it. To go once that uses `models::listed`.

use super::{Prices, Vendor};
use std::sync::LazyLock;

pub struct Profile {
    pub vendor: Vendor,
}

pub struct Row {
    pub names: &'static str,
    pub profile: Profile,
    pub window: u32,
    pub prices: Option<Prices>,
}

pub static MODELS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let profile = || Profile { vendor: Vendor::Anthropic };
    super::listed()
        .map(|row| Row { names: row.name, profile: profile(), window: row.window, prices: row.prices })
        .collect()
});
