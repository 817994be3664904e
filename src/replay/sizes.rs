//! What the provider would count for a prompt that was never sent, learnt from what it counted for those that were.

use crate::base::models::Model;
use crate::settings::Settings;

/// Converts raw counts to the provider's tokens at one call.
#[derive(Clone, Copy)]
pub struct Scale {
    /// Input that the recording lacks, such as the system prompt and the tools.
    unseen: f64,
    ratio: f64,
}

impl Scale {
    pub fn tokens(self, raw: u32) -> u32 {
        (self.unseen + self.ratio * f64::from(raw)).round().min(1e9) as u32
    }
}

pub struct Sizes {
    listed_ratio: f64,
    reserve: f64,
    /// The replayed model's tokens for each of the recorded model's.
    exchange: f64,
    /// What the first recorded request held beyond its messages.
    unseen: Option<f64>,
    scales: Vec<Scale>,
}

impl Sizes {
    pub fn new(settings: &Settings, recorded_model: Option<&str>) -> Sizes {
        let listed_ratio = settings.model.token_ratio;
        let recorded = recorded_model.map(|name| Model::named(name, settings.format.vendor()));
        // An unlisted model's ratio is a cautious guess, and a sibling's vocabulary is likelier.
        let model = &settings.model;
        let recorded = recorded.filter(|recorded| recorded.known && model.known || recorded.vendor != model.vendor);
        let exchange = recorded.map_or(1.0, |recorded| listed_ratio / recorded.token_ratio);
        Sizes { listed_ratio, reserve: settings.reserve.into(), exchange, unseen: None, scales: Vec::new() }
    }

    /// Takes in the next call of the run with no compaction. Its scale then gives exactly the recorded size.
    pub fn learn(&mut self, raw: u32, recorded: Option<u32>) {
        let (raw, listed) = (f64::from(raw.max(1)), self.listed_ratio);
        let total = recorded.map(|tokens| f64::from(tokens) * self.exchange);
        // Far too little for these messages, so the agent must have sent something else.
        let scale = match total.filter(|&total| total >= raw * listed / 2.0) {
            None => self.at(self.scales.len()),
            Some(total) => {
                let unseen = *self.unseen.get_or_insert((total - raw * listed).max(0.0));
                let ratio = ((total - unseen) / raw).clamp(listed / 2.0, listed * 2.0);
                Scale { unseen: total - raw * ratio + (self.reserve - unseen).max(0.0), ratio }
            }
        };
        self.scales.push(scale);
    }

    pub fn at(&self, call: usize) -> Scale {
        let listed = Scale { unseen: self.reserve, ratio: self.listed_ratio };
        self.scales.get(call).or(self.scales.last()).copied().unwrap_or(listed)
    }

    /// What the first request holds that the engine cannot see.
    pub fn unseen_at_start(&self) -> u32 {
        self.at(0).tokens(0)
    }

    pub fn learnt_unseen(&self) -> Option<u32> {
        self.unseen.map(|tokens| tokens as u32)
    }

    pub fn is_exchanged(&self) -> bool {
        self.exchange != 1.0
    }
}
