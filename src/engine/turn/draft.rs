use crate::request::{Continuity, Layout, View};
use crate::scene::Scene;
use crate::state::Gauge;

/// A request that could be sent.
pub struct Draft<'a> {
    pub layout: Layout<'a>,
    pub continuity: Continuity,
    pub bare_until: usize,
    pub gauge: Gauge,
}

impl<'a> Draft<'a> {
    pub(super) fn tokens(&self) -> u32 {
        self.gauge.expected(self.layout.raw)
    }

    pub(super) fn of(scene: &Scene<'a>, view: View) -> Draft<'a> {
        let layout = Layout::of(scene, view);
        let continuity = Continuity::of(scene, &layout);
        // Stripping it all is always accepted, and happens at most once for each change to the prefix.
        if scene.settings.model.binds_reasoning()
            && view.bare_until < scene.transcript.len()
            && continuity.strands_reasoning(&layout)
        {
            let mut bare = Draft::of(scene, View { bare_until: scene.transcript.len(), ..view });
            bare.continuity.break_at_stripped_reasoning(&layout);
            bare.gauge = scene.state.calibration.gauge(scene.settings, bare.continuity.extends);
            return bare;
        }
        let gauge = scene.state.calibration.gauge(scene.settings, continuity.extends);
        Draft { layout, continuity, bare_until: view.bare_until, gauge }
    }
}
