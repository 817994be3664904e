//! The raw size that a plan is likely to come to. Building its record to find out would cost more than a turn may.

use crate::compact::plan::Plan;
use crate::history::total;
use crate::history::{Part, PartId};
use crate::request::Layout;
use crate::scene::Method;
use crate::scene::Scene;

/// The size at which a record with a working set levels off.
const USUAL_RECORD: u32 = 22_000;

/// A working set keeps much of the files and the calls, and little of what commands print.
fn likely_kept(scene: &Scene, id: PartId, part: &Part) -> u32 {
    let action = scene.transcript.action_of(id).and_then(|id| scene.transcript.part(id)).map(Part::action);
    let is_printout = action.is_some_and(|action| action.is_shell && !action.reads_files());
    scene.counter.text_of(part) / 10 * if is_printout { 1 } else { 6 }
}

pub fn likely_size(scene: &Scene, layout: &Layout, plan: &Plan) -> u32 {
    let record = match scene.settings.method() {
        Method::WorkingSet if plan.old_record >= USUAL_RECORD => plan.old_record,
        Method::WorkingSet => {
            let leaving = scene.transcript.parts(layout.live.range.start..plan.cut);
            let kept = total(leaving.map(|(id, part)| likely_kept(scene, id, part)));
            (plan.old_record + kept.min(plan.leaving / 10 * 6)).min(USUAL_RECORD)
        }
        _ => plan.old_record + plan.leaving / 8,
    };
    plan.certain + record.min(plan.space)
}
