//! Turns a replay's options into the settings of an engine for each run.

use super::recording::Recording;
use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::base::models::Storage;
use crate::settings::PolicyName;
use crate::settings::{Fields, POLICIES, Settings};

#[rustfmt::skip]
const OPTIONS: [&str; 11] = [
    "model", "maxTokens", "reserveTokens", "cache", "keepTurns", "stride", "threshold", "retention", "summaryModel",
    "policies", "onProgress",
];
const NONE: &str = "none";
const UNLIMITED: u32 = 1_000_000_000;

#[derive(Clone)]
pub struct Policy {
    pub name: &'static str,
    pub settings: Settings,
}

impl Policy {
    pub fn compacts(&self) -> bool {
        self.name != NONE
    }
}

pub struct Options {
    pub uncompacted: Policy,
    pub policies: Vec<Policy>,
    pub ceiling: u32,
    /// The model needs cache markers that this format cannot carry, so a gateway is taken to add one.
    pub assumes_marker: bool,
    /// The longer cache lifetime is in force because the recorded agent asked for it.
    pub follows_recorded_lifetime: bool,
}

impl Options {
    pub fn read(node: &Node, recording: &Recording) -> Result<Options> {
        let given = Fields::of(node, "", &OPTIONS)?;
        given.has_function("onProgress")?;
        let policy = |name: &'static str| {
            let mut fields = node.fields().to_vec();
            fields.retain(|(key, value)| !matches!(*key, "policies" | "onProgress") && !value.is_null());
            // Of two fields with one name the first counts, so the caller's model does.
            fields.extend(recording.model.map(|model| ("model", Node::Text(model))));
            let format = Node::Text(recording.format.name());
            fields.extend([("format", format), ("policy", Node::Text(name)), ("summarize", Node::Function)]);
            Ok(Policy { name, settings: Settings::read(&Node::Map(fields))? })
        };
        let mut policies = POLICIES.iter().map(|(name, _)| policy(name)).collect::<Result<Vec<_>>>()?;
        let cache = policies[0].settings.model.cache;
        let needs_markers = cache.is_some_and(|cache| cache.storage == Storage::Markers);
        let is_cache_wanted = !matches!(given.get("cache"), Node::Bool(false));
        let follows_recorded_lifetime = needs_markers
            && is_cache_wanted
            && policies[0].settings.extended_cache.is_none()
            && recording.calls.iter().any(|call| call.has_extended_cache);
        if follows_recorded_lifetime {
            policies.iter_mut().for_each(|policy| policy.settings.extended_cache = Some(true));
        }
        let settings = &policies[0].settings;
        let mut options = Options {
            uncompacted: uncompacted(settings),
            ceiling: settings.ceiling,
            assumes_marker: needs_markers && is_cache_wanted && settings.markers.is_none(),
            follows_recorded_lifetime,
            policies,
        };
        match given.get("policies") {
            Node::Null => {}
            Node::List(names) => {
                options.policies = names.iter().map(|name| options.named(name)).collect::<Result<_>>()?;
                options.policies.retain(Policy::compacts);
            }
            _ => return Err(given.wrong("policies", "an array of policy names")),
        }
        Ok(options)
    }

    pub fn named(&self, name: &Node) -> Result<Policy> {
        let all = || [&self.uncompacted].into_iter().chain(&self.policies);
        all().find(|policy| Some(policy.name) == name.text()).cloned().ok_or_else(|| {
            let names = all().map(|policy| policy.name).collect::<Vec<_>>().join(", ");
            Code::InvalidOptions.because(format!("A policy must be one of {names}, not {}.", name.describe()))
        })
    }
}

/// The same engine, with limits that are never reached, so that it still places markers and mends.
fn uncompacted(settings: &Settings) -> Policy {
    let mut settings = settings.clone();
    (settings.ceiling, settings.threshold, settings.policy) = (UNLIMITED, Some(UNLIMITED), PolicyName::Threshold);
    settings.model.window = None;
    Policy { name: NONE, settings }
}
