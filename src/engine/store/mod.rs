//! A history in a store. The engine asks for the messages that it needs, and holds them for one call.
//!
//! A step runs as it does for an array. One that reached an entry which was not loaded is discarded, and run again once
//! that is. So both kinds of history give the same request.

mod catch_up;
mod ledger;
mod loading;
mod search;

pub use loading::Loading;

use super::{Call, Engine, Step};
use crate::base::error::Result;
use crate::base::hash::Hash;
use crate::history::Transcript;
use crate::request::Record;
use crate::state::{Ledger, State, Summary};
use serde::Serialize;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Progress<T> {
    /// Stretches of messages to hand to `load`, in this order.
    Load {
        load: Vec<(usize, usize)>,
    },
    Ready(T),
}

/// All that an attempt changes.
struct Snapshot {
    state: State,
    record: Option<(Hash, Record)>,
    shown: Option<Hash>,
    call: Call,
    had_job: bool,
    prepared: Option<Summary>,
    warnings: Vec<String>,
}

impl Snapshot {
    fn of(engine: &Engine) -> Snapshot {
        Snapshot {
            state: engine.state.clone(),
            record: engine.record.clone(),
            shown: engine.shown,
            call: engine.call.clone(),
            had_job: engine.job.is_some(),
            prepared: engine.prepared.clone(),
            warnings: engine.warnings.clone(),
        }
    }

    fn restore(self, engine: &mut Engine) {
        let Snapshot { mut state, record, shown, call, had_job, prepared, warnings } = self;
        state.ledger = engine.state.ledger.take();
        (engine.state, engine.record, engine.shown, engine.call) = (state, record, shown, call);
        (engine.prepared, engine.warnings) = (prepared, warnings);
        // A step starts a job only when there is none.
        engine.job.take_if(|_| !had_job);
    }
}

impl Engine {
    /// Starts on a store of `length` messages. With `rereads`, nothing is taken to be as it was.
    pub fn open_store(&mut self, length: usize, rereads: bool) {
        self.loading = Some(Loading::new(length, &self.settings));
        self.start_reading(rereads);
    }

    /// Lets go of all that was loaded.
    pub fn close_store(&mut self) {
        if self.loading.take().is_some() {
            self.transcript = Transcript::default();
            self.pinned.clear();
        }
    }

    /// As `step`, between `open_store` and `close_store`.
    pub fn step_in_store(&mut self) -> Result<Progress<Step>> {
        loop {
            if let Some(load) = self.unread() {
                return Ok(Progress::Load { load });
            }
            // Put aside, so that the snapshot need not copy it.
            let ledger = self.state.ledger.take();
            let before = Snapshot::of(self);
            self.state.ledger = ledger;
            let step = self.attempt();
            let (missed, lacks_chain) = (self.transcript.entries.take_missed(), self.transcript.take_lack_of_chain());
            let is_discarded = lacks_chain || !missed.is_empty();
            if is_discarded || step.is_err() {
                before.restore(self);
            }
            if !missed.is_empty() {
                return Ok(Progress::Load { load: self.messages_for(missed)? });
            } else if lacks_chain {
                self.start_reading(true);
            } else if let Some((step, ledger)) = step? {
                self.state.ledger = ledger;
                return Ok(Progress::Ready(step));
            } else {
                self.state.ledger = None;
                self.release_backlog();
            }
        }
    }

    /// The step and the ledger that goes with it, or `None` after a stage of catching up.
    fn attempt(&mut self) -> Result<Option<(Step, Option<Ledger>)>> {
        self.note_whether_same_history();
        self.sync();
        match self.backlog() {
            catch_up::Backlog::Held => {}
            catch_up::Backlog::Missed => return Ok(None),
            catch_up::Backlog::Until(horizon) => return Ok(self.catch_up(horizon)?.map(|ask| (ask, None))),
        }
        let step = self.advance(|_, _| {})?;
        Ok(Some((step, self.ledger())))
    }
}
