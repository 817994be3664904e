use crate::reading::Inputs;
use crate::request::{Continuity, Layout, View};
use crate::state::{Gauge, Learnt, State};

/// A request that could be sent.
pub struct Draft<'a> {
    pub layout: Layout<'a>,
    pub continuity: Continuity,
    pub bare_until: usize,
    pub gauge: Gauge,
}

impl<'a> Draft<'a> {
    pub fn tokens(&self) -> u32 {
        self.gauge.expected(self.layout.raw)
    }

    pub(super) fn of(inputs: &Inputs<'a>, state: &State, learnt: &Learnt, view: View) -> Draft<'a> {
        let layout = Layout::of(inputs, view);
        let continuity = Continuity::of(inputs, state, &layout);
        let end = inputs.transcript.len();
        // Stripping it all is always accepted, and happens at most once for each change to the prefix.
        if inputs.settings.model.binds_reasoning() && view.bare_until < end && continuity.strands_reasoning(&layout) {
            let mut bare = Draft::of(inputs, state, learnt, View { bare_until: end, ..view });
            bare.continuity.break_at_stripped_reasoning(&layout);
            bare.gauge = learnt.calibration.gauge(inputs.settings, bare.continuity.extends);
            return bare;
        }
        let gauge = learnt.calibration.gauge(inputs.settings, continuity.extends);
        Draft { layout, continuity, bare_until: view.bare_until, gauge }
    }
}
