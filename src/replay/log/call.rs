//! What a log says of one request: when it was made, to which model, and how it was billed.

use super::build::object;
use crate::base::json::Node;
use crate::formats;
use std::time::UNIX_EPOCH;

/// Smaller times are in seconds: as milliseconds, they would be before 1974.
const LEAST_MILLISECONDS: f64 = 1e11;

#[derive(Clone, Copy, Default)]
pub struct Call<'a> {
    pub up_to: usize,
    pub at: Option<f64>,
    pub model: Option<&'a str>,
    pub usage: Option<Usage>,
}

/// Whatever is unset, the log does not say.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// See `InputCount`.
    pub input: f64,
    pub read: Option<f64>,
    pub written: Option<f64>,
    pub written_for_an_hour: Option<f64>,
    pub output: Option<f64>,
}

/// Whether a log's input figure counts the cached tokens.
#[derive(Clone, Copy, Default)]
pub enum InputCount {
    #[default]
    WithoutCache,
    WithCache,
    /// The agent passes on its provider's figure. It lacks them if it is ever less than they are.
    Either,
}

impl InputCount {
    /// Leaves the cached tokens out of every input figure.
    pub fn settle(self, calls: &mut [Call]) {
        let includes_cache = match self {
            InputCount::WithoutCache => false,
            InputCount::WithCache => true,
            InputCount::Either => calls.iter().filter_map(|call| call.usage).all(|usage| usage.input >= usage.cached()),
        };
        if includes_cache {
            let usages = calls.iter_mut().filter_map(|call| call.usage.as_mut());
            usages.for_each(|usage| usage.input = (usage.input - usage.cached()).max(0.0));
        }
    }
}

impl Usage {
    /// From the fields of `node` that hold the input, the reads, the writes and the output.
    pub fn named(node: &Node, [input, read, written, output]: [&str; 4]) -> Option<Usage> {
        let [read, written, output] = [read, written, output].map(|key| count(node.get(key)));
        Some(Usage { input: count(node.get(input))?, read, written, output, ..Usage::default() })
    }

    /// From any provider's own usage object. Its input figure counts the cache.
    pub fn of_provider(node: &Node) -> Option<Usage> {
        let usage = formats::usage::Usage::read(node)?;
        Some(Usage {
            input: usage.input.into(),
            read: usage.read.map(f64::from),
            written: usage.written.map(f64::from),
            written_for_an_hour: if usage.extended_cache { usage.written.map(f64::from) } else { None },
            output: Some(usage.output.into()),
        })
    }

    fn cached(&self) -> f64 {
        self.read.unwrap_or(0.0) + self.written.unwrap_or(0.0)
    }

    pub fn total(&self) -> f64 {
        self.input + self.cached()
    }
}

impl Call<'_> {
    /// In the shape of `RecordedCall` in `pkg/src/replay-types.ts`.
    pub fn node<'a>(&self, compactions: u32) -> Node<'a> {
        let usage = self.usage.unwrap_or_default();
        let fields = [
            ("upTo", Some(self.up_to as f64)),
            ("at", self.at),
            ("input", self.usage.map(|usage| usage.input)),
            ("cacheRead", usage.read),
            ("cacheWrite", usage.written),
            ("cacheWrite1h", usage.written_for_an_hour),
            ("output", usage.output),
            ("compactions", (compactions > 0).then_some(compactions.into())),
        ];
        object(fields.map(|(key, number)| (key, number.map_or(Node::Null, Node::Number))))
    }
}

pub fn count(node: &Node) -> Option<f64> {
    node.number().map(|count| count.max(0.0))
}

/// Epoch milliseconds, from those, from seconds or from a date. Only pauses matter, so a time zone is passed over.
pub fn time(node: &Node) -> Option<f64> {
    if let Some(number) = count(node) {
        return Some(if number < LEAST_MILLISECONDS { (number * 1000.0).round() } else { number });
    }
    let (date, rest) = node.text()?.split_at_checked("2026-01-01T".len())?;
    let clock = rest.split(['Z', '+', '-']).next()?;
    let time = humantime::parse_rfc3339_weak(&[date, clock].concat()).ok()?;
    Some(time.duration_since(UNIX_EPOCH).ok()?.as_millis() as f64)
}

pub fn timestamp(record: &Node) -> Option<f64> {
    time(record.get("timestamp"))
}
