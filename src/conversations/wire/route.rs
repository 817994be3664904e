//! Knows an API by the end of its path, since hosts and gateways put anything before it.

use serde::Serialize;

/// Each is written as the name of its format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Api {
    #[serde(rename = "openai-chat")]
    Chat,
    #[serde(rename = "openai-responses")]
    Responses,
    #[serde(rename = "anthropic")]
    Messages,
    #[serde(rename = "gemini")]
    Gemini,
}

impl Api {
    pub fn history_field(self) -> &'static str {
        match self {
            Api::Chat | Api::Messages => "messages",
            Api::Responses => "input",
            Api::Gemini => "contents",
        }
    }

    /// Where the system prompt may be, if it is not in the history.
    pub fn system_fields(self) -> &'static [&'static str] {
        match self {
            Api::Chat => &[],
            Api::Responses => &["instructions"],
            Api::Messages => &["system"],
            Api::Gemini => &["systemInstruction", "system_instruction"],
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Route<'a> {
    pub api: Api,
    /// Google, and Claude on Vertex, name it in the path.
    pub model: Option<&'a str>,
}

impl<'a> Route<'a> {
    pub fn of(path: &'a str) -> Option<Route<'a>> {
        let (parent, last) = path.trim_end_matches('/').rsplit_once('/')?;
        let (model, action) = last.rsplit_once(':').map_or((None, last), |(model, action)| (Some(model), action));
        let api = match (model, action) {
            (None, "completions") if parent.ends_with("/chat") => Api::Chat,
            (None, "responses") => Api::Responses,
            (None, "messages") => Api::Messages,
            (Some(_), "generateContent" | "streamGenerateContent") => Api::Gemini,
            (Some(model), "rawPredict" | "streamRawPredict") if model.starts_with("claude") => Api::Messages,
            _ => return None,
        };
        Some(Route { api, model })
    }

    /// The path of the same call to another model.
    pub fn path_for(&self, path: &str, model: &str) -> String {
        match (self.model, path.rsplit_once('/'), path.rsplit_once(':')) {
            (Some(_), Some((parent, _)), Some((_, action))) => format!("{parent}/{model}:{action}"),
            _ => path.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_that_generate_are_known() {
        let api = |path| Route::of(path).map(|route| route.api);
        assert_eq!(api("/openai/deployments/mine/chat/completions"), Some(Api::Chat));
        assert_eq!(api("/backend-api/codex/responses"), Some(Api::Responses));
        assert_eq!(api("/v1/publishers/anthropic/models/claude-opus-5-5:rawPredict"), Some(Api::Messages));
        for path in
            ["/", "/v1/completions", "/v1/messages/count_tokens", "/v1/responses/compact", "/models/m:countTokens"]
        {
            assert_eq!(api(path), None, "{path}");
        }
    }

    #[test]
    fn a_model_in_the_path_is_read_and_replaced() {
        let path = "/v1beta/models/gemini-2.5-pro:streamGenerateContent";
        let route = Route::of(path).unwrap();
        assert_eq!(route, Route { api: Api::Gemini, model: Some("gemini-2.5-pro") });
        assert_eq!(route.path_for(path, "small"), "/v1beta/models/small:streamGenerateContent");
    }
}
