use crate::base::json::Node;
use crate::base::text;
use crate::formats::usage::Usage;

/// What a callback gave.
#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    /// Why there is no text: a throw, a timeout or a value of another type.
    pub failure: Option<String>,
    pub finish_reason: String,
    /// The callback read `messages`, so its writer may have seen turns beyond those in `prompt`.
    pub saw_messages: bool,
    pub usage: Option<Usage>,
}

impl Reply {
    /// Reads text, `{ text, finishReason, usage }` or `{ failure }`.
    pub fn read(node: &Node) -> Reply {
        let Some(text) = node.text().or(node.get("text").text()) else {
            let failure = node.get("failure").text().map(|failure| text::one_line(failure, 200));
            return Reply {
                failure: failure.or_else(|| Some(format!("returned {}, not text", node.describe()))),
                ..Reply::default()
            };
        };
        let reason = node.get("finishReason");
        // Open models print their reasoning ahead of the answer. Some templates write its opening tag themselves.
        let answer = match text.split_once("</think>") {
            Some((_, answer)) => answer,
            None if text.trim_start().starts_with("<think>") => "",
            None => text,
        };
        Reply {
            text: answer.trim().into(),
            failure: None,
            saw_messages: node.get("sawMessages").is_true(),
            finish_reason: reason.text().unwrap_or(reason.str("unified")).into(),
            usage: Usage::read(node.get("usage")),
        }
    }
}
