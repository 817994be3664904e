//! Turns a replay's options into the settings of an engine for each run.

use super::recording::Recording;
use super::sweep::RETENTIONS;
use crate::base::cost::CostModel;
use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::base::models::{Cache, Model, Prices, Storage};
use crate::settings::PolicyName;
use crate::settings::{Fields, POLICIES, Settings};

#[rustfmt::skip]
const OPTIONS: [&str; 12] = [
    "model", "maxTokens", "reserveTokens", "cache", "keepTurns", "stride", "threshold", "retention", "summaryModel",
    "policies", "sweep", "onProgress",
];
/// The rest are a compactor's too.
const OWN_OPTIONS: [&str; 3] = ["policies", "sweep", "onProgress"];
/// Those that describe the provider and not how to compact.
const PROVIDER_OPTIONS: [&str; 3] = ["model", "reserveTokens", "cache"];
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

type Field<'a> = (&'a str, Node<'a>);

impl Options {
    pub fn read(node: &Node, recording: &Recording) -> Result<Options> {
        let given = Fields::of(node, "", &OPTIONS)?;
        given.has_function("onProgress")?;
        let sweeps = given.flag("sweep")?;
        let fields = compactor_options(node, recording);
        let usual = settings_for("auto", &fields)?;
        let model = &usual.model;
        let needs_markers = model.cache.is_some_and(|cache| cache.storage == Storage::Markers);
        let wants_markers = needs_markers && !matches!(node.get("cache"), Node::Bool(false));
        let follows_recorded_lifetime = wants_markers
            && usual.extended_cache.is_none()
            && recording.usages().any(|usage| usage.extended_share > 0.0);
        let policy = |name: &'static str, fields: &[Field]| -> Result<Policy> {
            let mut settings = settings_for(name, fields)?;
            if follows_recorded_lifetime {
                settings.extended_cache = Some(true);
            }
            apply_given_prices(node.at(&["model", "prices"]), &mut settings.model);
            Ok(Policy { name, settings })
        };
        let auto = policy("auto", &fields)?;
        let mut provider_fields = fields.clone();
        provider_fields.retain(|(key, _)| *key == "format" || PROVIDER_OPTIONS.contains(key));
        let is_recorded_model = recording.model.is_none_or(|name| is_same_model(name, model));
        let has_recorded_cache = is_recorded_model
            && !node.has("cache")
            && !node.get("model").has("cache")
            && recording.uses_cache() == Some(true);
        let cache = CostModel::new(model, follows_recorded_lifetime).cache;
        let mut options = Options {
            uncompacted: uncompacted(&auto.settings),
            fitted: model.window.map(|_| policy("threshold", &provider_fields).map(fitted)).transpose()?,
            policies: POLICIES.iter().map(|(name, _)| policy(name, &fields)).collect::<Result<_>>()?,
            sweeps,
            auto,
            ceiling: usual.ceiling,
            asked_ceiling: node.get("maxTokens").number().map(|tokens| tokens.min(UNLIMITED.into()) as u32),
            window: model.window,
            has_input_price: node.at(&["model", "prices"]).has("input")
                || Model::named(&model.name, model.vendor).prices.is_some(),
            is_recorded_model,
            recorded_cache: if has_recorded_cache { cache } else { None },
            assumes_marker: wants_markers && usual.markers.is_none(),
            follows_recorded_lifetime,
            as_code: as_code(&fields),
        };
        match node.get("policies") {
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

fn compactor_options<'a>(node: &Node<'a>, recording: &Recording<'a>) -> Vec<Field<'a>> {
    let mut fields = vec![("format", Node::Text(recording.format.name()))];
    if !node.has("model") {
        fields.extend(recording.model.map(|model| ("model", Node::Text(model))));
    }
    fields.extend(node.fields().iter().filter(|(key, value)| !OWN_OPTIONS.contains(key) && !value.is_null()).cloned());
    fields
}

fn settings_for(policy: &'static str, fields: &[Field]) -> Result<Settings> {
    Settings::read(&Node::Map([fields, &[("policy", Node::Text(policy)), ("summarize", Node::Function)]].concat()))
}

fn as_code(fields: &[Field]) -> String {
    let mut code = String::new();
    for (key, value) in fields.iter().filter(|(key, _)| *key != "retention") {
        code.extend([key, ": "]);
        value.write_json(&mut code);
        code += ", ";
    }
    code + "summarize"
}

/// Every price that was given is billed: also without an input price, and also for the longer cache lifetime.
fn apply_given_prices(given: &Node, model: &mut Model) {
    let price = |key: &str| given.get(key).number();
    if !given.fields().iter().any(|(_, value)| value.number().is_some()) {
        return;
    }
    let usual = Prices::typical(model.vendor);
    let prices = *model.prices.get_or_insert(Prices {
        read: price("cacheRead").unwrap_or(usual.read),
        write: price("cacheWrite").unwrap_or(usual.write),
        output: price("output").unwrap_or(usual.output),
        ..usual
    });
    let extended = model.cache.as_mut().and_then(|cache| cache.extended.as_mut());
    if let (Some((_, write_factor)), Some(write)) = (extended, price("cacheWrite")) {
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

fn fitted(Policy { mut settings, .. }: Policy) -> Policy {
    settings.threshold = Some(settings.ceiling);
    Policy { name: FITTED, settings }
}
