use crate::formats::Preamble;
use crate::history::Counter;
use crate::history::Reference;
use crate::history::Transcript;
use crate::settings::Settings;
use crate::sort::pins;
use crate::sort::pins::Opening;
use crate::state::State;
use std::ops::Range;

/// Everything that one decision is made from. The stages read it and change nothing.
pub struct Scene<'a> {
    pub settings: &'a Settings,
    pub transcript: &'a Transcript,
    pub preamble: &'a Preamble,
    pub counter: &'a Counter,
    pub state: &'a State,
    pub opening: Opening,
    /// Entries that are pinned or that the provider must keep seeing. In order.
    pub held: Vec<usize>,
}

impl Scene<'_> {
    pub fn marking(&self) -> crate::request::markers::Marking<'_> {
        let is_carried = self.transcript.entries.iter().take(32).any(|entry| entry.ours);
        crate::request::markers::Marking {
            settings: self.settings,
            in_preamble: &self.preamble.markers,
            remembered: self.state.sent.as_ref().map_or(&[][..], |sent| &sent.marked),
            all_are_ours: is_carried && self.state.last_request().is_none(),
        }
    }

    pub fn reference(&self, entry: usize) -> Reference {
        Reference::to(self.transcript, entry, self.state.lost)
    }

    /// The stretches before `upto` that stay in the prompt, given the entries that a checkpoint keeps.
    pub fn stretches(&self, kept: &[usize], upto: usize) -> Vec<Range<usize>> {
        let spans_messages = self.settings.format.rules().replies_span_messages;
        pins::stretches(self.transcript, &mut [kept, &self.held].concat(), upto, spans_messages)
    }
}

use crate::base::cost::CostModel;
use crate::formats::MarkerStyle;

impl CostModel {
    pub fn of(scene: &Scene) -> CostModel {
        CostModel::learnt(scene.settings, scene.state)
    }

    pub fn learnt(settings: &Settings, state: &State) -> CostModel {
        let asked = settings.extended_cache == Some(true) && settings.markers != Some(MarkerStyle::CacheControl);
        let model =
            CostModel::new(&settings.model, asked || state.last_request().is_some_and(|sent| sent.extended_cache));
        CostModel { hit_rate: 1.0 - f64::from(state.missed_permille) / 1000.0, ..model }
    }
}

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

use crate::settings::PolicyName;
impl Settings {
    pub fn trigger(&self) -> Trigger {
        match self.policy {
            PolicyName::Auto => Trigger::Priced,
            PolicyName::SlidingWindow => Trigger::Window,
            _ => Trigger::Threshold,
        }
    }
    pub fn method(&self) -> Method {
        match self.policy {
            PolicyName::Auto => Method::WorkingSet,
            PolicyName::Structured => Method::Structured,
            PolicyName::Threshold => Method::Summary,
            PolicyName::SlidingWindow => Method::Forget,
        }
    }
    pub fn kept_turns(&self) -> usize {
        self.keep_turns.unwrap_or(if self.trigger() == Trigger::Window { 10 } else { 3 })
    }
    pub fn strides(&self) -> usize {
        self.stride.unwrap_or(self.kept_turns())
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
