//! How large a request may be, given the ceiling and the provider's errors.

use super::Draft;
use crate::compact::plan::Limits;
use crate::engine::Engine;
use crate::formats::overflow::Overflow;

/// The most raw tokens that the provider's errors allow.
pub fn raw_cap(engine: &Engine, current: &Draft) -> u32 {
    let learnt = engine.state.max_raw.unwrap_or(u32::MAX);
    let refused = f64::from(engine.state.last_request().map_or(current.layout.raw, |sent| sent.raw));
    let share = match engine.call.request.overflow {
        None | Some(Overflow::Unrelated) => return learnt,
        Some(Overflow::Tokens { limit: Some(limit), counted }) => {
            let counted = counted.unwrap_or(current.gauge.expected(refused as u32)).max(1);
            (f64::from(limit) / f64::from(counted) * 0.92).min(0.85)
        }
        Some(_) => 0.85,
    };
    learnt.min((refused * share) as u32)
}

pub(super) fn limits(engine: &Engine, current: &Draft) -> (Limits, u32) {
    let (settings, state) = (&engine.settings, &engine.state);
    let gauge = state.calibration.gauge(settings, false);
    let cap = raw_cap(engine, current);
    let threshold = settings.threshold_under(settings.ceiling.min(gauge.expected(cap)));
    let mut max_bytes = state.max_bytes.unwrap_or(settings.model.max_request_bytes());
    if engine.call.request.overflow == Some(Overflow::Bytes) {
        max_bytes = max_bytes.min(current.layout.bytes / 10 * 7);
    }
    let limits = Limits {
        room: gauge.room(settings.ceiling).min(cap),
        threshold: gauge.raw_for(threshold),
        max_bytes: max_bytes.max(1),
    };
    (limits, threshold)
}
