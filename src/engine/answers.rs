//! Takes in what happened outside: callbacks' replies and the provider's usage.

use super::{Ask, Engine};
use crate::base::cost::CostModel;
use crate::base::error::{Code, Result};
use crate::base::json::Node;
use crate::compact::summary::Reply;
use crate::decide::classify::Verdict;
use crate::formats::usage::Usage;
use crate::scene::Trigger;
use crate::state::Backoff;

impl Engine {
    fn pay_for(&mut self, reply: &Reply, asked_tokens: u32) {
        let costs = CostModel::new(&self.settings.summary_model, false);
        self.state.tally.add_callback(match reply.usage {
            Some(usage) => {
                costs.bill(usage.input, usage.read.unwrap_or(0), usage.written.or(Some(0)))
                    + costs.output(usage.input, usage.output)
            }
            None if reply.failure.is_some() => 0.0,
            None => costs.call(asked_tokens, self.counter.text(&reply.text)),
        });
    }

    pub fn classified(&mut self, reply: &Reply) {
        self.pay_for(reply, self.call.asked_tokens);
        let verdict = Verdict::read(&reply.text);
        self.call.verdict = Some(verdict);
        if verdict.is_none() {
            let problem = reply.failure.as_deref().unwrap_or("named no single state");
            self.warn(format!("classify_failed: `classify` {problem}, so the compaction is held."));
        }
        let turn = self.state.tally.requests;
        match verdict {
            Some(verdict) if verdict.allows_compaction() => self.state.classify_backoff = Backoff::default(),
            // Under `auto` a compaction stays due for many turns, and asking costs money too.
            _ if self.settings.trigger() == Trigger::Priced || reply.failure.is_some() => {
                self.state.classify_backoff.extend(turn + 1, 4)
            }
            _ => {}
        }
    }

    /// Returns the next thing to ask, if the span takes several calls.
    pub fn summarized(&mut self, reply: &Reply) -> Option<Ask> {
        let mut job = self.job.take()?;
        self.pay_for(reply, job.prompt_tokens(&self.counter));
        let progress = job.accept(reply, &self.counter);
        match progress {
            Ok(progress) => {
                progress.covers.inspect(|&covers| self.state.add_summary(covers.0, covers, progress.text.clone()));
                self.state.summary_backoff = Backoff::default();
                if let Some(prompt) = job.prompt() {
                    let ask = Ask::alone(self.settings.format, prompt, job.max_tokens);
                    self.job = Some(job);
                    return Some(ask);
                }
            }
            Err(problem) => {
                self.warn(format!("summary_failed: `summarize` {problem}, so its reply is not used."));
                self.state.summary_backoff.extend(self.state.tally.requests + 1, 32);
                self.call.summary_failed = true;
            }
        }
        self.state.preparing_until = 0;
        None
    }

    /// The caller has stopped waiting for the summary.
    pub fn abandon_summary(&mut self) {
        self.job = None;
        self.state.preparing_until = 0;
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
        let gauge = self.state.calibration.gauge(&self.settings, true);
        let distance = |raw: u32| {
            let ratio = f64::from(usage.input.max(1)) / f64::from(gauge.expected(raw).max(1));
            ratio.max(1.0 / ratio)
        };
        // Usage may come late, for the request before a compaction, or count a prompt that the server cut short.
        let is_late = sent.raw_before / 4 > sent.raw / 3 && distance(sent.raw_before) < distance(sent.raw).min(1.6);
        if is_late || usage.input < sent.raw / 3 || usage.input > self.settings.model.window.unwrap_or(u32::MAX) {
            return;
        }
        let (raw, cacheable) = (sent.raw, sent.cacheable);
        if let Some(read) = usage.read.filter(|_| cacheable > 0) {
            // Our own count of the prefix is rough, so a near miss is a hit.
            let missed = 1000 - (u64::from(read) * 1250 / u64::from(cacheable)).min(1000) as u32;
            self.state.missed_permille = (self.state.missed_permille * 7 + missed) / 8;
        }
        self.state.calibration.observe(raw, usage.input);
        if let Some(sent) = &mut self.state.sent {
            sent.observed = true;
            sent.extended_cache |= usage.extended_cache;
        }
        self.state.tally.observe(usage, &CostModel::learnt(&self.settings, &self.state));
    }

    pub(super) fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

fn is_usage_field(key: &str) -> bool {
    key.contains("oken") || key == "raw" || key == "trafficType"
}
