//! Takes in what happened outside: callbacks' replies and the provider's usage.

use super::{Ask, Engine, Reply};
use crate::base::cost::CostModel;
use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::formats::usage::Usage;
use crate::policy::classify::Verdict;
use crate::settings::PolicyName;
use crate::state::{Backoff, Summary};

/// For how many turns at most a callback is left alone.
const LONGEST_HOLD: u32 = 4;
const LONGEST_BACKOFF: u32 = 32;

impl Engine {
    /// `prefix` is the size of the call if it went to the agent's own model, over the cached prefix.
    fn pay_for(&mut self, reply: &Reply, asked_tokens: u32, prefix: Option<u32>) {
        let costs = match prefix {
            Some(_) => self.state.costs(&self.settings),
            None => CostModel::new(&self.settings.summary_model, false),
        };
        self.state.tally.add_callback(match reply.usage {
            Some(usage) => {
                costs.bill(usage.input, usage.read.unwrap_or(0), usage.written.or(Some(0)))
                    + costs.output(usage.input, usage.output)
            }
            None if reply.failure.is_some() => 0.0,
            None => {
                let replied = self.counter.text(&reply.text);
                match prefix {
                    Some(prefix) => costs.call_after(prefix, 0, replied),
                    None => costs.call(asked_tokens, replied),
                }
            }
        });
    }

    pub fn classified(&mut self, reply: &Reply) {
        self.pay_for(reply, self.call.asked_tokens, None);
        let verdict = Verdict::read(&reply.text);
        self.call.verdict = Some(verdict);
        if verdict.is_none() {
            let problem = reply.failure.as_deref().unwrap_or("named no single state");
            self.warn(format!("classify_failed: `classify` {problem}, so the compaction is held."));
        }
        let turn = self.state.tally.requests;
        match verdict {
            Some(verdict) if verdict.allows_compaction() => self.state.pacing.classify_backoff = Backoff::default(),
            // Under `auto` a compaction stays due for many turns, and asking costs money too.
            _ if self.settings.policy == PolicyName::Auto || reply.failure.is_some() => {
                self.state.pacing.classify_backoff.extend(turn + 1, LONGEST_HOLD)
            }
            _ => {}
        }
    }

    /// Returns the next thing to ask, if the span takes several calls.
    pub fn summarized(&mut self, reply: &Reply) -> Option<Ask> {
        let mut job = self.job.take()?;
        // A model of another name shares no cache with the agent's.
        let is_over_prefix = reply.saw_messages && self.settings.summarizes_with_own_model() != Some(false);
        if job.prefix_tokens.is_some() {
            self.state.pacing.summarizes_over_prefix = Some(is_over_prefix);
        }
        self.pay_for(reply, job.prompt_tokens(&self.counter), job.prefix_tokens.filter(|_| is_over_prefix));
        let progress = job.accept(reply, &self.counter);
        match progress {
            Ok(progress) => {
                if let Some(upto) = progress.upto {
                    self.state.decisions.add_summary(upto, progress.seen, progress.text);
                }
                self.state.pacing.summary_backoff = Backoff::default();
                if let Some(prompt) = job.prompt() {
                    let ask = Ask::alone(self.settings.format, prompt, job.max_tokens());
                    self.job = Some(job);
                    return Some(ask);
                }
            }
            Err(problem) => {
                self.warn(format!("summary_failed: `summarize` {problem}, so its reply is not used."));
                self.state.pacing.summary_backoff.extend(self.state.tally.requests + 1, LONGEST_BACKOFF);
                self.call.summary_failed = true;
            }
        }
        self.state.pacing.preparing_until = 0;
        None
    }

    /// The caller has stopped waiting for the summary.
    pub fn abandon_summary(&mut self) {
        self.job = None;
        self.state.pacing.preparing_until = 0;
    }

    pub fn observe(&mut self, usage: &Node) -> Result<()> {
        match (Usage::read(usage), usage) {
            (Some(usage), _) => self.observe_usage(&usage),
            // Streams and some providers give no usage, or one with nothing filled in.
            (None, Node::Null) => {}
            (None, Node::Map(fields)) if fields.iter().all(|(key, _)| is_usage_field(key)) => {}
            _ => {
                let wanted = "the provider's usage object, with a field such as `input_tokens`, `prompt_tokens` or `promptTokenCount`";
                return Err(Code::InvalidOptions
                    .because(format!("`observe` needs {wanted}, not {} without one.", usage.describe())));
            }
        }
        Ok(())
    }

    pub fn observe_usage(&mut self, usage: &Usage) {
        let Some(sent) = self.state.last_request().filter(|sent| !sent.observed) else { return };
        let (raw, cacheable) = (sent.raw, sent.cacheable);
        let gauge = self.state.learnt.calibration.gauge(&self.settings, true);
        let distance = |raw: u32| {
            let ratio = f64::from(usage.input.max(1)) / f64::from(gauge.expected(raw).max(1));
            ratio.max(1.0 / ratio)
        };
        // Usage may come late, for the request before a compaction, or count a prompt that the server cut short.
        let is_late = sent.raw_before / 4 > raw / 3 && distance(sent.raw_before) < distance(raw).min(1.6);
        let is_impossible =
            usage.input < raw / 3 || !usage.is_summed && usage.input > self.settings.model.window.unwrap_or(u32::MAX);
        if is_late || is_impossible {
            return;
        }
        // A figure that says nothing of the request's size is still what was billed.
        let learnt = &mut self.state.learnt;
        if !usage.is_summed
            && learnt.calibration.observe(&self.settings, raw, usage.input)
            && let (Some(read), 1..) = (usage.read, cacheable)
        {
            learnt.note_cache(read, cacheable);
        }
        if let Some(sent) = &mut self.state.sent {
            sent.observed = true;
            sent.extended_cache |= usage.extended_cache;
        }
        let costs = self.state.costs(&self.settings);
        self.state.tally.observe(&usage.billed(), &costs);
    }

    /// The newest summary, as JSON that `add_summary` takes.
    pub fn latest_summary(&self) -> Option<String> {
        serde_json::to_string(self.state.decisions.summaries.last()?).ok()
    }

    /// Takes in a summary that another compactor prepared. It is used only once it proves to be of this history.
    pub fn add_summary(&mut self, json: &str) -> Result<()> {
        let damaged =
            |problem: String| Code::InvalidState.because(format!("The prepared summary is damaged: {problem}."));
        let summary: Summary = serde_json::from_str(json).map_err(|error| damaged(error.to_string()))?;
        if summary.upto > summary.anchor.len {
            return Err(damaged("it holds positions that cannot be".into()));
        }
        self.prepared = Some(summary);
        Ok(())
    }

    pub(super) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

fn is_usage_field(key: &str) -> bool {
    key.to_ascii_lowercase().contains("token") || key == "raw" || key == "trafficType"
}
