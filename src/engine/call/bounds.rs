//! How large a request may be, given the ceiling, the provider's earlier errors and the one that came with this call.

use super::Draft;
use crate::formats::overflow::Overflow;
use crate::policy;
use crate::request::Limits;
use crate::select::part_of;
use crate::settings::Settings;
use crate::state::{Learnt, State};

/// After an overflow, the next request is at most this share of the refused one.
const RETRY_SHARE: f64 = 0.85;
const RETRY_SHARE_OF_BYTES: f64 = 0.7;
/// The estimate of a few hundred tokens can be a third off, so a small request shrinks by up to this many.
const RETRY_MARGIN: u32 = 300;
/// And this share of a limit that the provider states.
const STATED_SHARE: f64 = 0.92;
/// A provider that counts this many times as much as we do has counted something else, such as a tool's own passes.
const LARGEST_MISCOUNT: u32 = 3;
/// No model's window is smaller, so a request under this size that is refused says nothing of one.
const SMALLEST_WINDOW: u32 = 512;
/// Nor does any server's limit on a request's body come under this.
const SMALLEST_BODY_BYTES: usize = 32_000;

#[derive(Clone, Copy)]
pub struct Bounds {
    /// For a request that is laid out anew.
    pub limits: Limits,
    /// The most raw tokens that the provider's errors allow.
    pub raw_cap: u32,
    /// The ceiling and the threshold in force, in the provider's tokens.
    pub ceiling: u32,
    pub threshold: u32,
    pub lesson: Option<Lesson>,
}

/// What this call's overflow says about later requests.
#[derive(Clone, Copy)]
pub struct Lesson {
    pub raw: Option<u32>,
    pub bytes: Option<usize>,
    pub is_stated: bool,
}

impl Bounds {
    pub fn of(
        settings: &Settings,
        state: &State,
        learnt: &Learnt,
        overflow: Option<Overflow>,
        current: &Draft,
    ) -> Bounds {
        let known = learnt.limit.unwrap_or_default();
        let (mut raw_cap, mut max_bytes) =
            (known.raw.unwrap_or(u32::MAX), known.bytes.unwrap_or(settings.model.max_request_bytes()));
        let refused = state.last_request().map_or(current.layout.raw, |sent| sent.raw);
        let mut lesson = None;
        if overflow.is_some_and(|overflow| overflow != Overflow::Unrelated) {
            raw_cap = raw_cap.min(part_of(refused, RETRY_SHARE)).min(refused - (refused / 3).min(RETRY_MARGIN));
        }
        match overflow {
            Some(Overflow::Tokens { limit, counted }) => {
                let expected = current.gauge.expected(refused).max(1);
                let counted = counted.unwrap_or(expected);
                if counted / LARGEST_MISCOUNT <= expected && expected >= SMALLEST_WINDOW {
                    let stated = limit
                        .map(|limit| part_of(refused, f64::from(limit) / f64::from(counted.max(1)) * STATED_SHARE));
                    raw_cap = raw_cap.min(stated.unwrap_or(u32::MAX));
                    // A limit above the refused request was not what refused it.
                    lesson = limit.is_none_or(|limit| limit / 2 < counted).then_some(Lesson {
                        raw: Some(raw_cap),
                        bytes: None,
                        is_stated: limit.is_some(),
                    });
                }
            }
            Some(Overflow::Bytes) if current.layout.bytes >= SMALLEST_BODY_BYTES => {
                max_bytes = max_bytes.min((current.layout.bytes as f64 * RETRY_SHARE_OF_BYTES) as usize);
                lesson = Some(Lesson { raw: None, bytes: Some(max_bytes), is_stated: false });
            }
            _ => {}
        }
        let gauge = learnt.calibration.gauge(settings, false);
        let ceiling = settings.ceiling.min(gauge.expected(raw_cap));
        let threshold = policy::threshold(settings, ceiling);
        let limits = Limits::new(
            gauge.room(settings.ceiling).min(raw_cap),
            gauge.raw_for(threshold),
            max_bytes,
            &settings.model,
        );
        Bounds { limits: limits.for_content_of(&current.layout), raw_cap, ceiling, threshold, lesson }
    }
}
