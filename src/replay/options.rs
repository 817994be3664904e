//! Turns a replay's options into the settings of an engine for each run.

use super::recording::Recording;
use super::sweep::RETENTIONS;
use crate::base::cost::CostModel;
use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::base::models::{Cache, Model, Prices, Storage};
use crate::settings::read::{self, wrong_option};
use crate::settings::{self, Counting, POLICIES, PolicyName, PriceSpec, Settings};
use serde_json::Value;

#[rustfmt::skip]
const OPTIONS: [&str; 12] = [
    "model", "maxTokens", "reserveTokens", "cache", "keepTurns", "stride", "threshold", "retention", "summaryModel",
    "policies", "sweep", "onProgress",
];
const NONE: &str = "none";
pub const FITTED: &str = "fitted";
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

    pub fn decides_by_price(&self) -> bool {
        self.settings.policy == PolicyName::Auto
    }
}

pub struct Options {
    pub uncompacted: Policy,
    /// Summarises only when the model's window forces it to. Unset if that is not known.
    pub fitted: Option<Policy>,
    pub policies: Vec<Policy>,
    pub sweeps: bool,
    auto: Policy,
    pub ceiling: u32,
    pub asked_ceiling: Option<u32>,
    pub window: Option<u32>,
    pub has_input_price: bool,
    /// If not, the recorded usage says nothing of what this model would have cost.
    pub is_recorded_model: bool,
    /// The cache's rules, if they are those that the recorded run had.
    pub recorded_cache: Option<Cache>,
    /// The model needs cache markers that this format cannot carry, so a gateway is taken to add one.
    pub assumes_marker: bool,
    /// The longer cache lifetime is in force because the recorded agent asked for it.
    pub follows_recorded_lifetime: bool,
    /// The options of a compactor like the replayed ones, as JavaScript, less `retention`.
    pub as_code: String,
}

impl Options {
    pub fn read(given: &Value, recording: &Recording) -> Result<Options> {
        let json = compactor_options(given, recording)?;
        let chosen = settings::Options { summarize: true, ..settings::Options::from_json(json.clone())? };
        let usual = Settings::new(&chosen, Counting::Estimated)?;
        let model = &usual.model;
        let needs_markers = model.cache.is_some_and(|cache| cache.storage == Storage::Markers);
        let wants_markers = needs_markers && !chosen.cache.is_some_and(|cache| cache.no_markers);
        let follows_recorded_lifetime = wants_markers
            && usual.extended_cache.is_none()
            && recording.usages().any(|usage| usage.extended_share > 0.0);
        let policy = |name: &'static str, options: settings::Options| -> Result<Policy> {
            let mut settings = Settings::new(&options, Counting::Estimated)?;
            if follows_recorded_lifetime {
                settings.extended_cache = Some(true);
            }
            apply_given_prices(options.model.prices, &mut settings.model);
            Ok(Policy { name, settings })
        };
        let policies =
            POLICIES.iter().map(|&(name, kind)| policy(name, settings::Options { policy: kind, ..chosen.clone() }));
        let auto = policy("auto", chosen.clone())?;
        let only_when_full = settings::Options {
            policy: PolicyName::Threshold,
            max_tokens: None,
            keep_turns: None,
            summary_model: Default::default(),
            ..chosen.clone()
        };
        let is_recorded_model = recording.model.is_none_or(|name| is_same_model(name, model));
        let has_recorded_cache = is_recorded_model
            && given["cache"].is_null()
            && given["model"]["cache"].is_null()
            && recording.uses_cache() == Some(true);
        let cache = CostModel::new(model, follows_recorded_lifetime).cache;
        let mut options = Options {
            uncompacted: uncompacted(&auto.settings),
            fitted: model.window.map(|_| policy(FITTED, only_when_full).map(compacting_at_ceiling)).transpose()?,
            policies: policies.collect::<Result<_>>()?,
            sweeps: match &given["sweep"] {
                flag @ (Value::Null | Value::Bool(_)) => flag == true,
                other => return Err(wrong_option("sweep", "true or false", other)),
            },
            auto,
            ceiling: usual.ceiling,
            asked_ceiling: chosen.max_tokens,
            window: model.window,
            has_input_price: chosen.model.prices.input.is_some()
                || Model::named(&model.name, model.vendor).prices.is_some(),
            is_recorded_model,
            recorded_cache: if has_recorded_cache { cache } else { None },
            assumes_marker: wants_markers && usual.markers.is_none(),
            follows_recorded_lifetime,
            as_code: as_code(&json),
        };
        match &given["policies"] {
            Value::Null => {}
            Value::Array(names) => {
                options.policies = names.iter().map(|name| options.named(&name.into())).collect::<Result<_>>()?;
                options.policies.retain(Policy::compacts);
            }
            other => return Err(wrong_option("policies", "an array of policy names", other)),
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

    /// `auto` at each retention of the sweep, if one was asked for.
    pub fn swept(&self) -> Vec<Policy> {
        let at = |retention: f64| {
            let mut policy = self.auto.clone();
            policy.settings.retention = retention;
            policy
        };
        if self.sweeps { RETENTIONS.map(at).into() } else { Vec::new() }
    }
}

/// The options that a compactor takes too, with the recording's format and, unless one was given, its model.
fn compactor_options(given: &Value, recording: &Recording) -> Result<Value> {
    let mut fields = match given {
        Value::Null => serde_json::Map::new(),
        Value::Object(fields) => fields.clone(),
        other => return Err(wrong_option("options", "an object", other)),
    };
    fields.retain(|key, value| !value.is_null() && key != "policies" && key != "sweep");
    if let Some(unknown) = fields.keys().find(|key| !OPTIONS.contains(&key.as_str())) {
        return Err(read::unknown_option(unknown, &OPTIONS));
    }
    fields.insert("format".into(), recording.format.name().into());
    if let Some(model) = recording.model {
        fields.entry("model").or_insert(model.into());
    }
    Ok(fields.into())
}

fn as_code(options: &Value) -> String {
    let mut code = String::new();
    for key in ["format"].into_iter().chain(OPTIONS).filter(|&key| key != "retention" && !options[key].is_null()) {
        code.extend([key, ": "]);
        Node::from(&options[key]).write_json(&mut code);
        code += ", ";
    }
    code + "summarize"
}

/// Every price that was given is billed: also without an input price, and also for the longer cache lifetime.
fn apply_given_prices(given: PriceSpec, model: &mut Model) {
    if given.cache_read.or(given.cache_write).or(given.output).is_none() {
        return;
    }
    let usual = Prices::typical(model.vendor);
    let prices = *model.prices.get_or_insert(Prices {
        read: given.cache_read.unwrap_or(usual.read),
        write: given.cache_write.unwrap_or(usual.write),
        output: given.output.unwrap_or(usual.output),
        ..usual
    });
    let extended = model.cache.as_mut().and_then(|cache| cache.extended.as_mut());
    if let (Some((_, write_factor)), Some(write)) = (extended, given.cache_write) {
        *write_factor = write / prices.input.max(f64::MIN_POSITIVE);
    }
}

/// A listed model may stand in for one of its vendor's that is not.
fn is_same_model(recorded_name: &str, model: &Model) -> bool {
    let listed = |name: &str| Model::named(name, model.vendor);
    let (recorded, replayed) = (listed(recorded_name), listed(&model.name));
    let terms =
        |model: &Model| (model.window, model.prices.map(|prices| (prices.input, prices.read)), model.token_ratio);
    recorded.vendor == replayed.vendor && (!recorded.known || !replayed.known || terms(&recorded) == terms(&replayed))
}

/// The same engine, with limits that are never reached, so that it still places markers and mends.
fn uncompacted(settings: &Settings) -> Policy {
    let mut settings = settings.clone();
    (settings.ceiling, settings.threshold, settings.policy) = (UNLIMITED, Some(UNLIMITED), PolicyName::Threshold);
    settings.model.window = None;
    Policy { name: NONE, settings }
}

fn compacting_at_ceiling(mut policy: Policy) -> Policy {
    policy.settings.threshold = Some(policy.settings.ceiling);
    policy
}
