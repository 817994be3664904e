//! The user's newest message, and how likely it is to be about something that was condensed.

use crate::base::text;
use crate::history::Transcript;
use crate::reading::{Voice, voice};
use crate::select::search::{Query, Terms};

/// Of a long message only the ends are typed. The rest was pasted.
const TYPED_BYTES: usize = 500;
const MOST_MESSAGES: usize = 4;
const QUESTION_MARKS: [char; 5] = ['?', '？', '؟', '\u{37e}', '吗'];
/// People leave the question mark out.
const QUESTION_OPENINGS: [&str; 9] = ["what", "when ", "where ", "which ", "who ", "why ", "how ", "did ", "remind "];

pub struct Question {
    /// The first of the entries that the user has sent since the last reply.
    pub entry: usize,
    pub query: Query,
    /// The terms of the sentences that ask something.
    pub asked: Terms,
}

/// The entry of the user's message, if the history ends with one.
pub fn newest_message(transcript: &Transcript) -> Option<usize> {
    let last =
        (0..transcript.len()).rfind(|&entry| !matches!(voice(transcript, entry), Voice::System | Voice::Ours))?;
    (voice(transcript, last) == Voice::User).then_some(last)
}

fn asks(sentence: &str) -> bool {
    sentence.contains(QUESTION_MARKS)
        || sentence.ends_with("か。")
        || text::starts_with_any(sentence.trim_start(), &QUESTION_OPENINGS)
}

impl Question {
    pub fn of(transcript: &Transcript) -> Option<Question> {
        let last = newest_message(transcript)?;
        let entry =
            (0..=last).rev().take(MOST_MESSAGES).take_while(|&entry| voice(transcript, entry) == Voice::User).last()?;
        let mut sentences = Vec::new();
        for (_, part) in transcript.parts(entry..last + 1).filter(|(_, part)| part.is_text() && part.label.is_empty()) {
            let head = text::head(&part.text, if part.text.len() > 2 * TYPED_BYTES { TYPED_BYTES } else { usize::MAX });
            for end in [head, text::tail(&part.text[head.len()..], TYPED_BYTES)] {
                sentences.extend(end.split_inclusive(['.', '!', '?', '\n', '。', '！', '？', '؟']));
            }
        }
        // A query has room for only so many terms. Questions go first, and the newest of each kind.
        let (mut query, mut asked) = (Query::default(), 0);
        sentences.iter().rev().filter(|sentence| asks(sentence)).for_each(|sentence| asked |= query.add(sentence));
        sentences.iter().rev().filter(|sentence| !asks(sentence)).for_each(|sentence| _ = query.add(sentence));
        (!query.terms.is_empty()).then_some(Question { entry, query, asked })
    }
}

/// Each is a share of what the message's terms are worth.
pub struct Signs {
    /// Those in sentences that ask.
    pub asked: f32,
    /// Those that the last exchange has too, as when a message only goes on with it.
    pub continued: f32,
    /// The scores of the best condensed excerpt, and of the best among the live turns.
    pub condensed: f32,
    pub live: f32,
    /// These two are counted in words that occur only once: the whole message, and the lead of the one score over the other.
    pub length: f32,
    pub rare_words: f32,
    /// Whether it has a word that the history lacks.
    pub has_new_word: bool,
}

impl Signs {
    /// Roughly the chance that the reply needs something condensed. No sign is enough alone, and none depends on wording.
    pub fn chance(&self) -> f32 {
        const PRIOR: f32 = -2.5;
        const ASKED: f32 = 3.0;
        const CONTINUED: f32 = -5.0;
        const LEAD: f32 = 6.0;
        const RARE_WORD: f32 = 0.5;
        const WEAKNESS: f32 = -16.0;
        const TELLING_MATCH: f32 = 0.9;
        const LONG_MESSAGE: f32 = 7.0;
        /// A question of which the history has less than this is about something new.
        const LEAST_MATCH: f32 = 0.12;
        if self.condensed < LEAST_MATCH {
            return 0.0;
        }
        // A message with few terms is a request, however it is worded.
        let asking = self.asked.sqrt().max(1.0 - self.length / LONG_MESSAGE);
        let lead = (self.condensed - self.live).min(1.0);
        let odds = PRIOR + ASKED * asking + CONTINUED * self.continued + LEAD * lead + RARE_WORD * self.rare_words;
        // With a new word and no match but common ones, it is an old way of asking about a new subject.
        let weakness = if self.has_new_word { (TELLING_MATCH - self.condensed * self.length).max(0.0) } else { 0.0 };
        let odds = odds + WEAKNESS * weakness;
        1.0 / (1.0 + (-odds).exp())
    }
}
