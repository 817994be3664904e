//! Reads a provider's error for whether the request was too long, and by how much. Every host words it
//! differently, so this looks for the parts of the statement: something that has a size, and an excess.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overflow {
    /// The provider's limit on the input and its count of it, where the message gives them.
    Tokens {
        limit: Option<u32>,
        counted: Option<u32>,
    },
    Bytes,
    /// No wording that we know. The caller says that it is an overflow.
    Unrecognised,
    /// A quota or a rate limit, which may speak of tokens too.
    Unrelated,
}

/// Errors may quote the request, and what they say of it comes first.
const READ_BYTES: usize = 4096;

// Phrases match from the start of a word, so `exceed` finds `exceeded`.
const THROTTLED: &str = "throttl|rate limit|ratelimit|too many requests|quota|overloaded|resource exhausted|per min|\
                         per hour|per day|tpm |tpd |more credits|credit balance|status 429|code 429|http 429|error 429";
const TOO_MANY_BYTES: &str = "request too large|entity too large|payload too large|payload size exceed|body too large|\
                              content too large|body is too large|request size exceed|status 413|status code 413|http 413";
const CONTEXT: &str = "context length|context window|context size|context limit|context overflow|available context|\
                       model len|sequence length|n ctx|model token limit";
const INPUT_SIZE: &str = "input token|input length|prompt token|prompt length|total tokens|total number of tokens|\
                          token count|prompt exceed|input exceed|length of the messages|inputs tokens|message tokens";
const EXCESS: &str = "exceed|too long|too large|longer than|greater than|larger than|more than|overflow|maximum|\
                      reduce|should be|must be|must have less|but the|limit reached|is full";
const WHOLE_STATEMENTS: &str = "prompt too long|prompt is too long|input too long|input is too long|\
                                conversation too long|conversation is too long|token limit exceeded|tokens limit reached";
/// A shorter request cures these as well.
const TOO_MUCH_MEDIA: &str = "many image request|too many images|too much media|number of images|pdf pages may be";

const LIMIT_CUES: &[&str] = &["limit", "maximum", "max", "allowed", "context", "ctx", "exceed", "range", "<"];
/// Smaller and larger numbers are statuses, indexes and ids.
const TOKEN_FIGURES: std::ops::Range<u32> = 512..50_000_000;

/// Lower-case words with a space on either side of each. `contextWindow`, `context_window` and `context-window` are alike.
struct Words(String);

impl Words {
    fn of(error: &str) -> Words {
        let error = crate::base::text::head(error, READ_BYTES).as_bytes();
        let mut words = String::from(" ");
        for (at, &byte) in error.iter().enumerate() {
            let before = at.checked_sub(1).map_or(b' ', |before| error[before]);
            let groups_digits =
                byte == b',' && before.is_ascii_digit() && error.get(at + 1).is_some_and(u8::is_ascii_digit);
            let is_sign = b"<>+".contains(&byte);
            let is_kept = byte.is_ascii_alphanumeric() || is_sign;
            let starts_word =
                is_sign || b"<>+".contains(&before) || byte.is_ascii_uppercase() && before.is_ascii_lowercase();
            if (starts_word || !is_kept && !groups_digits) && !words.ends_with(' ') {
                words.push(' ');
            }
            // The mark keeps the date in a model's name from reading as a figure.
            if before == b'-' && byte.is_ascii_digit() {
                words.push('-');
            }
            if is_kept {
                words.push(byte.to_ascii_lowercase().into());
            }
        }
        Words(words + " ")
    }

    fn has(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| crate::base::text::contains(&self.0, &format!(" {phrase}")))
    }

    /// SDKs put the status first, after at most the error's name and codes.
    fn has_status(&self, status: &str) -> bool {
        let first_number = self.0.split(' ').take(6).find(|word| word.parse::<u32>().is_ok());
        first_number == Some(status) && !self.has(&format!("{status} token"))
    }

    fn figures(&self) -> Overflow {
        let words: Vec<_> = self.0.split_whitespace().collect();
        let (mut limits, mut sizes, mut output, mut clause) = (Vec::new(), Vec::new(), 0, 0);
        for (at, word) in words.iter().enumerate() {
            let Some(figure) = word.parse().ok().filter(|figure| TOKEN_FIGURES.contains(figure)) else { continue };
            let (before, after) = (&words[clause.max(at.saturating_sub(7))..at], &words[at + 1..]);
            clause = at + 1;
            match (before, after) {
                ([.., "by" | "code"], _) => {}
                ([.., "+"], _) | (_, ["output", ..] | ["in" | "for", "the", "completion" | "output", ..]) => {
                    output = figure
                }
                ([.., ">"], _) | (_, ["maximum", ..]) => limits.insert(0, figure),
                _ => {
                    if before.iter().any(|word| LIMIT_CUES.contains(word)) {
                        limits.push(figure);
                    }
                    sizes.push(figure);
                }
            }
        }
        let largest = sizes.iter().copied().max().unwrap_or(0);
        // The count may follow a cue too, but it is not below the limit.
        let limit = limits.iter().find(|&&limit| limit < largest).or(limits.first());
        let limit = limit.and_then(|limit| limit.checked_sub(output)).filter(|&limit| limit > 0);
        let Some(limit) = limit else { return Overflow::Tokens { limit: None, counted: None } };
        sizes.retain(|&size| size > limit && size != limit + output);
        // A total that has the reply's room in it comes with the request's own share.
        let is_total = |size: u32| output > 0 && sizes.contains(&size.saturating_sub(output));
        Overflow::Tokens { limit: Some(limit), counted: sizes.iter().copied().filter(|&size| !is_total(size)).max() }
    }
}

impl Overflow {
    pub fn read(error: &str) -> Overflow {
        let words = Words::of(error);
        let has_excess = (words.has(CONTEXT) || words.has(INPUT_SIZE)) && words.has(EXCESS);
        if words.has(THROTTLED) || words.has_status("429") {
            Overflow::Unrelated
        } else if has_excess || words.has(WHOLE_STATEMENTS) {
            words.figures()
        } else if words.has(TOO_MUCH_MEDIA) {
            Overflow::Tokens { limit: None, counted: None }
        } else if words.has(TOO_MANY_BYTES) || words.has_status("413") {
            Overflow::Bytes
        } else if words.has("too many tokens") {
            // Bedrock's words for throttling.
            Overflow::Unrelated
        } else {
            Overflow::Unrecognised
        }
    }

    pub fn is_certain(self) -> bool {
        matches!(self, Overflow::Tokens { .. } | Overflow::Bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_read_from_each_wording() {
        for error in [
            "prompt is too long: 210000 tokens > 200000 maximum",
            "This model's maximum context length is 200,000 tokens. However, your messages resulted in 210000 tokens.",
            "The input token count (210000) exceeds the maximum number of tokens allowed (200000).",
            "exceed_context_size_error request (210000 tokens) exceeds the available context size (200000 tokens)",
            "Your request exceeded model token limit: 200000 (requested: 210000)",
            "The input (210000 tokens) is longer than the model's context length (200000 tokens).",
            "prompt token count of 210000 exceeds the limit of 200000",
            "Prompt contains 210000 tokens and 0 draft tokens, too large for model with 200000 maximum context length",
            "grok-4-0709: This model's maximum prompt length is 200000 but the request contains 210000 tokens.",
            "Prompt has 210000 tokens, but the configured context size is 200000 tokens",
            "input length and `max_tokens` exceed context limit: 210000 + 20000 > 220000",
            "maximum context length is 220000 tokens. However, you requested 230000 tokens (210000 in the messages, 20000 in the completion)",
        ] {
            let expected = Overflow::Tokens { limit: Some(200_000), counted: Some(210_000) };
            assert_eq!(Overflow::read(error), expected, "{error}");
        }
        let unknown = Overflow::Tokens { limit: None, counted: None };
        assert_eq!(Overflow::read("prompt too long; exceeded max context length by 3770 tokens"), unknown);
        let limit_alone = Overflow::Tokens { limit: Some(30_720), counted: None };
        assert_eq!(Overflow::read("Range of input length should be [1, 30720]"), limit_alone);
    }

    #[test]
    fn a_quota_is_never_an_overflow() {
        for error in [
            "ThrottlingException: Too many tokens, please wait",
            "You exceeded your quota: the input token count is over the maximum",
            "413 Request too large for model on tokens per minute (TPM): Limit 6000, please reduce your message size",
            "RateLimitError This request would exceed the limit of 30,000 input tokens",
            "Error 429 prompt is too long for your plan",
        ] {
            assert_eq!(Overflow::read(error), Overflow::Unrelated, "{error}");
        }
    }

    #[test]
    fn other_limits_are_not_overflows() {
        for error in [
            "max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens",
            "Invalid 'input[3].call_id': string too long. Expected a string with maximum length 64",
            "Invalid 'tools': array too long. Expected an array with maximum length 128",
            "context deadline exceeded",
            "image exceeds 5 MB maximum",
        ] {
            assert_eq!(Overflow::read(error), Overflow::Unrecognised, "{error}");
        }
    }
}
