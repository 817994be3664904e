//! A compactor's state as one request left it, and what a later request may take from it.

use super::Fingerprint;
use crate::base::error::{Code, Result};
use crate::base::json::Node;
use serde::{Deserialize, Serialize};

/// A conversation keeps its latest snapshots for a regeneration, and those of its latest compactions for a deeper edit.
const LATEST_KEPT: usize = 3;
const COMPACTIONS_KEPT: usize = 3;

/// A snapshot that a conversation can go back to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stop {
    key: Fingerprint,
    compacted: bool,
}

/// One request, as far as it has got.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Visit {
    /// Tells this request from another with the same key.
    id: String,
    /// The fingerprint of the request, or of the name that the caller gave its conversation.
    key: Fingerprint,
    named: bool,
    compacted: bool,
    /// From [`Resumed`].
    earlier: Vec<Stop>,
    /// Once the reply has come: texts of it that a history repeats, such as its words and the ids of its calls.
    reply: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    visit: String,
    named: bool,
    /// The same request came more than once, so perhaps from more than one person.
    contested: bool,
    reply: Vec<Fingerprint>,
    /// Oldest first, and ending with this snapshot.
    stops: Vec<Stop>,
}

/// Stored as two lines: the header and the state.
pub struct Snapshot<'a> {
    header: Header,
    state: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Resumed<'a> {
    pub state: &'a str,
    /// If not, the state must first go through [`crate::state::without_learnt`].
    pub keeps_learnt: bool,
    pub earlier: Vec<Stop>,
}

#[derive(Serialize)]
pub struct Saved {
    pub text: String,
    /// The keys of the snapshots that the conversation still needs, and of those that it no longer does.
    pub kept: Vec<Fingerprint>,
    pub dropped: Vec<Fingerprint>,
}

fn fingerprint_of(text: &str) -> Fingerprint {
    Fingerprint::default().then_bytes(text.trim().as_bytes())
}

impl<'a> Snapshot<'a> {
    pub fn read(text: &'a str) -> Result<Snapshot<'a>> {
        let snapshot = text
            .split_once('\n')
            .and_then(|(header, state)| Some(Snapshot { header: serde_json::from_str(header).ok()?, state }));
        snapshot.ok_or_else(|| Code::InvalidState.because("A stored snapshot is damaged."))
    }

    /// For a request that starts with the one that left this snapshot, and goes on with the messages in `added`.
    pub fn resume(self, added: &Node) -> Resumed<'a> {
        let keeps_learnt = self.header.named || self.is_continued_by(added);
        Resumed { state: self.state, keeps_learnt, earlier: self.header.stops }
    }

    /// Anyone may open as another did, so figures learnt from usage and errors need more than a prefix. They stay
    /// with the one sender of a request, who is known by having its reply.
    fn is_continued_by(&self, added: &Node) -> bool {
        if self.header.contested || self.header.reply.is_empty() {
            return false;
        }
        let mut missing = self.header.reply.clone();
        added.walk("", &mut |_, node| {
            if let (Some(text), false) = (node.text(), missing.is_empty()) {
                let found = fingerprint_of(text);
                missing.retain(|wanted| *wanted != found);
            }
        });
        missing.is_empty()
    }
}

impl Visit {
    pub fn read(json: &str) -> Result<Visit> {
        serde_json::from_str(json).map_err(|_| Code::InvalidState.because("The record of a request is damaged."))
    }

    /// The snapshot to store in place of `stored`. None if the reply came late, and the conversation has moved on.
    pub fn save(self, state: &str, stored: Option<&str>) -> Option<Saved> {
        let stored = stored.and_then(|text| Snapshot::read(text).ok()).map(|snapshot| snapshot.header);
        let is_anothers = stored.as_ref().is_some_and(|header| header.visit != self.id);
        if self.reply.is_some() && (stored.is_none() || self.named && is_anothers) {
            return None;
        }
        let contested = is_anothers || stored.is_some_and(|header| header.contested);
        let mut stops = self.earlier;
        match stops.last_mut() {
            Some(last) if last.key == self.key => last.compacted |= self.compacted,
            _ => stops.push(Stop { key: self.key, compacted: self.compacted }),
        }
        let dropped = thin(&mut stops);
        let kept = stops.iter().map(|stop| stop.key.clone()).collect();
        let said = self.reply.iter().flatten().filter(|text| !text.trim().is_empty());
        let reply = said.map(|text| fingerprint_of(text)).collect();
        let header =
            serde_json::to_string(&Header { visit: self.id, named: self.named, contested, reply, stops }).ok()?;
        Some(Saved { text: format!("{header}\n{state}"), kept, dropped })
    }
}

/// Returns the keys that it took out.
fn thin(stops: &mut Vec<Stop>) -> Vec<Fingerprint> {
    let mut dropped = Vec::new();
    let mut compactions = 0;
    for index in (0..stops.len().saturating_sub(LATEST_KEPT)).rev() {
        if stops[index].compacted && compactions < COMPACTIONS_KEPT {
            compactions += 1;
        } else {
            dropped.push(stops.remove(index).key);
        }
    }
    dropped
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn visit(id: &str, reply: Option<&str>) -> Visit {
        let (key, reply) = (Fingerprint("key".into()), reply.map(|text| vec![text.into()]));
        Visit { id: id.into(), key, named: false, compacted: false, earlier: Vec::new(), reply }
    }

    fn after(visits: &[Visit]) -> String {
        let save = |stored: Option<String>, visit: &Visit| {
            visit.clone().save(&visit.id, stored.as_deref()).map(|saved| saved.text).or(stored)
        };
        visits.iter().fold(None, save).unwrap()
    }

    fn keeps_learnt(stored: &str, reply: &str) -> bool {
        Snapshot::read(stored).unwrap().is_continued_by(&Node::from(&json!([{ "content": reply }])))
    }

    #[test]
    fn learnt_figures_follow_the_one_sender_who_has_the_reply() {
        let alone = [visit("a", None), visit("a", Some("Fine."))];
        assert!(keeps_learnt(&after(&alone), "Fine."));
        assert!(!keeps_learnt(&after(&alone), "Another reply."));
        assert!(!keeps_learnt(&after(&alone[..1]), "Fine."));
        let twins = [alone, [visit("b", None), visit("b", Some("Fine."))]].concat();
        assert!(!keeps_learnt(&after(&twins), "Fine."));
    }

    #[test]
    fn a_late_reply_leaves_a_newer_turn_of_a_named_conversation_alone() {
        let visits = [visit("old", None), visit("new", None), visit("old", Some("Late."))];
        let stored = after(&visits.map(|visit| Visit { named: true, ..visit }));
        assert_eq!(Snapshot::read(&stored).unwrap().state, "new");
    }

    #[test]
    fn a_long_conversation_keeps_its_latest_turns_and_compactions() {
        let mut stops = Vec::new();
        for turn in 0..50 {
            stops.push(Stop { key: Fingerprint(turn.to_string()), compacted: turn % 10 == 0 });
            thin(&mut stops);
        }
        assert_eq!(stops.iter().map(|stop| &*stop.key.0).collect::<Vec<_>>(), ["20", "30", "40", "47", "48", "49"]);
    }
}
