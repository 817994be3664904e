//! What to look for.

use crate::base::hash::Hash;
use crate::base::text::blocks::each_bit;
use crate::base::text::prose::is_unspaced;
use crate::base::text::stem::stem;
use crate::base::text::words::Sieve;
use std::cell::Cell;

/// A set of a query's terms, with a bit for each.
pub type Terms = u64;

const REMEMBERED_STEMS: usize = 512;
/// A word this long counts in full. Shorter ones tend to say less, in any language.
const FULL_WORD_LETTERS: f32 = 4.0;

/// Words that a question is full of and its answer need not have. Rarity alone does not show that, since a chat has few
/// questions. English comes first; of other languages, only words that mean nothing in English are listed.
const FUNCTION_WORDS: &str = "about after again all also am an and any are as at be been but by can could did didn do does \
    don for from had has have he her him his how if in is it its just ll me my no not of ok okay on or our please re remind \
    she should so some than thank thanks that the their them then there these they this those to us ve was we were what when \
    where which who why will with would yes you your \
    advice earlier give know mention mentioned need remember said say tell think told want \
    como cómo cual cuál cuando cuándo de del donde dónde el en es la las los mi para por que qué quien quién se una \
    avec dans des est et je le les mon ma pour quand quel quelle qui un une \
    das dem der ein eine ich ist mein meine mit und wann welche wer wie wo zu \
    che da di il meu minha mia mio onde qual quando uma \
    был была где как какая какой когда кто меня мне мой моя на не по что это";

pub struct Term {
    word: String,
    stem: u32,
    /// From 0 to 1: how much a word of its shape is likely to say.
    pub weight: f32,
    /// From a script without spaces, so it may be the halves of two words.
    pub is_fragment: bool,
}

pub struct Query {
    pub terms: Vec<Term>,
    sieve: Sieve,
    /// The words that were last stemmed, by fingerprint, with their stems. A text uses the same few over and over.
    stems: Vec<Cell<(Hash, u32)>>,
}

fn is_function_word(word: &str) -> bool {
    let lower: String = word.chars().flat_map(char::to_lowercase).collect();
    !word.starts_with(is_unspaced)
        && FUNCTION_WORDS.as_bytes().split(|&byte| byte == b' ').any(|listed| listed == lower.as_bytes())
}

impl Default for Query {
    fn default() -> Query {
        Query { terms: Vec::new(), sieve: Sieve::closed(), stems: vec![Cell::default(); REMEMBERED_STEMS] }
    }
}

impl Query {
    /// Adds a text's words for as long as there is room, and gives those of its terms that the query then has.
    pub fn add(&mut self, text: &str) -> Terms {
        Sieve::open().each_word(text, &mut |word| {
            let (letters, is_fragment) = (word.chars().count(), word.starts_with(is_unspaced));
            let says_nothing = || word.len() == 1 && !word.as_bytes()[0].is_ascii_digit() || is_function_word(word);
            if self.terms.len() == Terms::BITS as usize || self.term(word) != 0 || says_nothing() {
                return;
            }
            let weight =
                if is_fragment { letters as f32 / 2.0 } else { (letters + 1) as f32 / (FULL_WORD_LETTERS + 1.0) };
            self.sieve.admit(word);
            self.terms.push(Term { word: word.into(), stem: stem(word), weight: weight.min(1.0), is_fragment });
        });
        self.terms_in(text)
    }

    /// Stops looking for the other terms, which saves stemming their words. They may still be found by chance.
    pub fn narrow(&mut self, wanted: Terms) {
        self.sieve = Sieve::closed();
        self.terms
            .iter()
            .zip(0..)
            .filter(|(_, nth)| wanted >> nth & 1 != 0)
            .for_each(|(term, _)| self.sieve.admit(&term.word));
    }

    fn term(&self, word: &str) -> Terms {
        let key = Hash::passing(word);
        let slot = &self.stems[key.0 as usize % REMEMBERED_STEMS];
        if slot.get().0 != key {
            slot.set((key, stem(word)));
        }
        let (_, stem) = slot.get();
        self.terms.iter().position(|term| term.stem == stem).map_or(0, |nth| 1 << nth)
    }

    pub fn terms_in(&self, text: &str) -> Terms {
        let mut found = 0;
        self.sieve.each_word(text, &mut |word| found |= self.term(word));
        found
    }
}

/// The place of each term of a set in its query.
pub fn each_term(terms: Terms) -> impl Iterator<Item = usize> {
    each_bit(terms)
}
