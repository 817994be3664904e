//! Spots sentences that read like a standing rule. A guess, used only to choose what outlasts the rest.

use crate::base::hash::{Hash, Index};
use std::ops::Range;

/// Whole words or phrases, in English, French, Spanish, Portuguese, German, Italian, Dutch and Russian.
const FIRM: &str = "never,don't,dont,do not,must,mustn't,always,until,unless,only,avoid,forbidden,not allowed,\
    under no,from now on,make sure,jamais,toujours,ne,interdit,nunca,siempre,sempre,jamás,debes,não,hasta que,\
    niemals,nie,immer,nicht,muss,darfst,mai,devi,nooit,altijd,никогда,всегда,нельзя,не,только";
const MILD: &str = "should,shouldn't,prefer,without,instead,before,remember,keep,stop,ensure,important,require,\
    required,cannot,can't,no,not,at most,at least,limit,budget,deadline,allergic,my name,i am,i'm";
/// Chinese, Japanese and Korean do not set these off with spaces.
const FIRM_UNSPACED: &str =
    "不要,必须,必須,禁止,不能,不得,永远,始终,务必,千万,ないで,必ず,絶対,常に,마세요,말고,반드시,절대,항상";

const LONGEST_RULE: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Firmness {
    Mild,
    Firm,
}

fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = text.char_indices().map(|(at, c)| (at + c.len_utf8(), c)).filter(|&(end, c)| {
        matches!(c, '\n' | '。' | '！' | '？') || matches!(c, '.' | '!' | '?') && text[end..].starts_with(' ')
    });
    let mut start = 0;
    ends.map(|(end, _)| end).chain([text.len()]).map(move |end| {
        let sentence = &text[start..end];
        let from = end - sentence.trim_start().len();
        start = end;
        from..from + sentence.trim().len()
    })
}

pub struct Cues {
    phrases: Index,
}

impl Default for Cues {
    fn default() -> Cues {
        let mut phrases = Index::default();
        for (list, firmness) in [(MILD, Firmness::Mild), (FIRM, Firmness::Firm)] {
            for (first, second) in list.split(',').map(|cue| cue.split_once(' ').unwrap_or(("", cue))) {
                phrases.insert(Hash::of(first).then(Hash::of(second)), firmness as usize);
            }
        }
        Cues { phrases }
    }
}

impl Cues {
    fn firmness(&self, sentence: &str) -> Option<Firmness> {
        if !sentence.is_ascii() && FIRM_UNSPACED.split(',').any(|cue| sentence.contains(cue)) {
            return Some(Firmness::Firm);
        }
        let lower = sentence.to_lowercase().replace('’', "'");
        let (none, mut previous, mut firmest) = (Hash::of(""), Hash::of(""), None);
        for word in
            lower.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty()).map(Hash::of)
        {
            firmest = firmest.max(self.phrases.get(&none.then(word))).max(self.phrases.get(&previous.then(word)));
            previous = word;
        }
        let is_firm = *firmest? == Firmness::Firm as usize && !sentence.ends_with('?');
        Some(if is_firm { Firmness::Firm } else { Firmness::Mild })
    }

    pub fn rules(&self, text: &str) -> impl Iterator<Item = (Range<usize>, Firmness)> {
        (sentences(text).filter(|sentence| sentence.len() <= LONGEST_RULE))
            .filter_map(|sentence| Some((sentence.clone(), self.firmness(&text[sentence])?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn picks_the_rule_out_of_a_message() {
        let text = "Looks good. Don’t push until I have read v1.2! Thanks\n不要删除日志。";
        let rules: Vec<_> = Cues::default().rules(text).map(|(range, _)| &text[range]).collect();
        assert_eq!(rules, ["Don’t push until I have read v1.2!", "不要删除日志。"]);
    }
}
