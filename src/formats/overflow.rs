//! Reads a provider's error for whether the request was too long, and by how much.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overflow {
    /// The provider's limit and its count of the request, where the message gives them.
    Tokens {
        limit: Option<u32>,
        counted: Option<u32>,
    },
    Bytes,
    /// No wording that we know. The caller says that it is an overflow.
    Unrecognised,
    /// Throttling, which some providers also word as too many tokens.
    Unrelated,
}

const TOO_LONG: &[&str] = &[
    "prompt is too long",
    "context_length_exceeded",
    "context_window_exceeded",
    "maximum context length",
    "exceeds the context window",
    "exceed the configured limit",
    "exceed context limit",
    "exceeds the maximum number of tokens",
    "input token count",
    "context window limit",
    "input is too long",
    "exceeds the available context",
    "maximum prompt length",
    "reduce the length of the messages",
];
const TOO_LARGE: &[&str] =
    &["request_too_large", "payload size exceeds", "request entity too large", "payload too large"];
const THROTTLED: &[&str] =
    &["throttl", "rate limit", "rate_limit", "too many requests", "too many tokens", "quota", "overloaded"];

/// The words that come just before each figure.
const BEFORE_LIMIT: &[&str] =
    &["tokens > ", "context length is ", "limit of ", "window limit (", "tokens allowed (", "prompt length is "];
const BEFORE_COUNT: &[&str] = &["too long: ", "resulted in ", "token count ("];

impl Overflow {
    pub fn read(error: &str) -> Overflow {
        let error = error.to_ascii_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| error.contains(phrase));
        let figure = |phrases: &[&str]| {
            phrases.iter().find_map(|phrase| {
                let digits = error.split_once(phrase)?.1.chars().filter(|&c| c != ',').take_while(char::is_ascii_digit);
                digits.collect::<String>().parse().ok().filter(|&tokens| tokens > 0)
            })
        };
        if says(TOO_LONG) {
            Overflow::Tokens { limit: figure(BEFORE_LIMIT), counted: figure(BEFORE_COUNT) }
        } else if says(TOO_LARGE) {
            Overflow::Bytes
        } else if says(THROTTLED) {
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
        ] {
            assert_eq!(Overflow::read(error), Overflow::Tokens { limit: Some(200_000), counted: Some(210_000) });
        }
        assert_eq!(Overflow::read("ThrottlingException: Too many tokens, please wait"), Overflow::Unrelated);
    }
}
