use super::Engine;
use super::call::Outcome;
use crate::formats::overflow::Overflow;

const MOST_MENDS: usize = 5;

impl Engine {
    pub(super) fn warnings_for(&self, outcome: &Outcome) -> Vec<String> {
        let (state, draft, model) = (&self.state, &outcome.draft, &self.settings.model);
        let mut warnings = self.warnings.clone();
        let mut warn_if = |applies: bool, warning: &str| warnings.extend(applies.then(|| warning.to_owned()));
        warn_if(
            draft.continuity.head_changed && state.last_request().is_some(),
            "cache_lost: The model, the system prompt or the tools changed, so the provider's cache starts again.",
        );
        warn_if(
            draft.bare_until > state.decisions.bare_until,
            "reasoning_stripped: Earlier reasoning was signed for a prefix that has changed, so it is left out from now on.",
        );
        warn_if(
            outcome.decision.cause.compacts()
                && outcome.checkpoint.as_ref().is_some_and(|(checkpoint, _)| checkpoint.lacks_summary),
            "summary_missing: The ceiling was reached with no usable summary, so the record was made without a model.",
        );
        warn_if(
            outcome.clip.is_some(),
            "shortened: The newest turn was too large, so only the ends of its largest parts are sent.",
        );
        warn_if(
            outcome.ignores_learnt,
            "learnt_ignored: By the provider's earlier figures this request would not fit. By our own count it does, so it is sent.",
        );
        warn_if(
            self.call.request.overflow == Some(Overflow::Unrelated),
            "not_an_overflow: The error given as `overflow` is about a rate limit or a quota, so it was ignored.",
        );
        warn_if(
            self.counter.take_failure(),
            "tokenizer_failed: `tokenizer.count` threw or gave no count for some text, which was estimated instead.",
        );
        if !model.known && model.prices.is_none() && !model.name.is_empty() {
            warnings.push(format!(
                "unknown_model: \"{}\" is not known, so usual prices and cache rules are assumed.",
                model.name
            ));
        }
        for mend in draft.layout.mends.iter().rev().take(MOST_MENDS).rev() {
            let index = self.transcript.entries[mend.entry].source;
            warnings.push(format!(
                "mended: history[{index}] has {}, which the provider would reject. The request is mended.",
                mend.what
            ));
        }
        warnings.dedup();
        warnings
    }
}
