//! `recall` on a store, which is read once from its start and never held whole.

use super::Progress;
use crate::base::error::Result;
use crate::engine::Engine;
use crate::select::recall::Recall;

impl Engine {
    /// As `recall`, or as the agent's tool. Call it again, with the same query, after each load.
    pub fn recall_in_store(&mut self, query: &str, is_for_agent: bool) -> Result<Progress<Option<String>>> {
        if let Some(load) = self.unread() {
            return Ok(Progress::Load { load });
        }
        let (Some(loading), transcript) = (&mut self.loading, &mut self.transcript) else {
            return Ok(Progress::Ready(None));
        };
        let (recall, next) = loading.search.get_or_insert_with(|| {
            let recall = Recall::new(query, self.state.seen.gap, self.state.decisions.upto());
            let first = if recall.referred_entry(transcript).is_some() { transcript.len() } else { 0 };
            (recall, first)
        });
        let len = transcript.len();
        if *next < len {
            let end = (*next..len).find(|&entry| transcript.entries.held(entry).is_none()).unwrap_or(len);
            recall.scan(transcript, *next..end);
            *next = end;
            transcript.release_islands(|entry, _| entry >= end);
            transcript.entries.ask_for(end..len);
        }
        let found = match (*next == len, is_for_agent) {
            (false, _) => None,
            (true, true) => Some(recall.page(transcript)),
            (true, false) => recall.text(transcript),
        };
        let missed = transcript.entries.take_missed();
        Ok(if missed.is_empty() { Progress::Ready(found) } else { Progress::Load { load: self.messages_for(missed)? } })
    }
}
