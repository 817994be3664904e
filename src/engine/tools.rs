//! The agent's own tools, and `recall`.

use super::Engine;
use crate::base::json::Node;
use crate::formats::tools;
use crate::history::total;
use crate::reading::own_calls::WILL_COMPACT;
use crate::select::part_of;
use crate::select::recall::Recall;
use serde_json::Value;

/// No compaction removes a fact, so the agent's may take only this share of the ceiling.
const FACTS_SHARE: f64 = 0.2;

/// The name of a tool's one argument, and its text in `input`, which is an object or its JSON.
fn argument_of(name: &str, input: &Node) -> Option<(&'static str, String)> {
    let [argument, _] = tools::TOOLS.iter().find(|tool| tool.name == name)?.argument;
    let parsed: Option<Value> = input.text().and_then(|json| serde_json::from_str(json).ok());
    let text = parsed.as_ref().map_or(input.str(argument), |parsed| parsed[argument].as_str().unwrap_or(""));
    Some((argument, text.into()))
}

impl Engine {
    /// What a call of a tool searches the history for. `run_tool` needs no history for any other.
    pub fn recall_query(name: &str, input: &Node) -> Option<String> {
        let (_, query) = argument_of(name, input)?;
        (name == tools::RECALL && !query.trim().is_empty()).then_some(query)
    }

    fn search(&self, query: &str) -> Recall {
        let mut recall = Recall::new(query, self.state.seen.gap, self.state.decisions.upto());
        if recall.referred_entry(&self.transcript).is_none() {
            recall.scan(&self.transcript, 0..self.transcript.len());
        }
        recall
    }

    pub fn recall(&self, query: &str) -> Option<String> {
        self.search(query).text(&self.transcript)
    }

    pub fn tools(&self) -> Vec<Value> {
        tools::TOOLS.iter().map(|tool| self.settings.format.tool(tool)).collect()
    }

    pub(super) fn room_for_facts(&self) -> u32 {
        let taken = total(self.state.facts.list.iter().map(|fact| self.counter.text(&fact.text) + 6));
        part_of(self.settings.ceiling, FACTS_SHARE).saturating_sub(taken)
    }

    /// The result of one of the agent's tools. Its mistakes are answered in words, so that it can try again.
    pub fn run_tool(&mut self, name: &str, input: &Node) -> Option<String> {
        let (argument, text) = &argument_of(name, input)?;
        Some(match name {
            tools::COMPACT => {
                self.state.pacing.requested_by_agent = true;
                WILL_COMPACT.into()
            }
            _ if text.trim().is_empty() => format!("Give `{argument}` as a string."),
            tools::RECALL => self.search(text).page(&self.transcript),
            _ if self.counter.text(text) > self.room_for_facts() => {
                "Not remembered: there is no room for a fact that long.".into()
            }
            _ => {
                // It is tied to its call once that is in the history.
                self.state.facts.add(text, Some(self.state.seen.settled));
                "Remembered.".into()
            }
        })
    }
}
