//! Puts JSON together from pieces of a log, without copying their text.

use crate::base::json::Node;

/// Fields that are null are left out.
pub fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Node<'a>)>) -> Node<'a> {
    Node::Map(fields.into_iter().filter(|(_, value)| !value.is_null()).collect())
}

pub fn list<'a>(items: impl IntoIterator<Item = Node<'a>>) -> Node<'a> {
    Node::List(items.into_iter().collect())
}

/// Null in place of an empty list.
pub fn filled_list<'a>(items: Vec<Node<'a>>) -> Node<'a> {
    if items.is_empty() { Node::Null } else { list(items) }
}

pub fn optional(text: Option<&str>) -> Node<'_> {
    text.map_or(Node::Null, Node::Text)
}

pub fn only<'a>(node: &Node<'a>, keys: &[&str]) -> Node<'a> {
    object(node.fields().iter().filter(|(key, _)| keys.contains(key)).cloned())
}

pub fn without<'a>(node: &Node<'a>, keys: &[&str]) -> Node<'a> {
    object(node.fields().iter().filter(|(key, _)| !keys.contains(key)).cloned())
}

pub fn message<'a>(role: &'a str, content: Node<'a>) -> Node<'a> {
    object([("role", Node::Text(role)), ("content", content)])
}

pub fn text_part(text: &str) -> Node<'_> {
    object([("type", Node::Text("text")), ("text", Node::Text(text))])
}

/// The AI SDK's parts, for agents that work with any provider.
pub mod ai_sdk {
    use super::*;

    pub fn reasoning<'a>(text: &'a str, claude_signature: Option<&'a str>) -> Node<'a> {
        let options = |signature| object([("anthropic", object([("signature", Node::Text(signature))]))]);
        let options = claude_signature.map_or(Node::Null, options);
        object([("type", Node::Text("reasoning")), ("text", Node::Text(text)), ("providerOptions", options)])
    }

    pub fn file<'a>(media_type: &'a str, data: &'a str) -> Node<'a> {
        object([("type", Node::Text("file")), ("mediaType", Node::Text(media_type)), ("data", Node::Text(data))])
    }

    #[derive(Clone, Copy)]
    pub struct Tool<'a> {
        pub id: &'a str,
        pub name: &'a str,
    }

    impl<'a> Tool<'a> {
        pub fn call(self, input: &Node<'a>) -> Node<'a> {
            self.part("tool-call", ("input", if input.is_null() { object([]) } else { input.clone() }))
        }

        /// A whole message. `output` is text, or a list of parts.
        pub fn result(self, output: Node<'a>, has_failed: bool) -> Node<'a> {
            let value = match output.items() {
                [only] if only.has("text") => only.get("text").clone(),
                _ => output,
            };
            let kind = match value {
                Node::Text(_) if has_failed => "error-text",
                Node::Text(_) => "text",
                _ => "content",
            };
            let output = object([("type", Node::Text(kind)), ("value", value)]);
            message("tool", list([self.part("tool-result", ("output", output))]))
        }

        fn part(self, kind: &'a str, body: (&'a str, Node<'a>)) -> Node<'a> {
            let (id, name) = (Node::Text(self.id), Node::Text(self.name));
            object([("type", Node::Text(kind)), ("toolCallId", id), ("toolName", name), body])
        }
    }
}

/// OpenAI Chat messages.
pub mod chat {
    use super::*;

    /// Plain text where there is only one piece of it.
    pub fn content<'a>(texts: Vec<&'a str>) -> Node<'a> {
        match texts[..] {
            [] => Node::Text(""),
            [only] => Node::Text(only),
            _ => list(texts.into_iter().map(text_part)),
        }
    }

    pub fn reply<'a>(content: Node<'a>, calls: Vec<Node<'a>>) -> Node<'a> {
        object([("role", Node::Text("assistant")), ("content", content), ("tool_calls", filled_list(calls))])
    }

    /// `function` has a `name` and `arguments`.
    pub fn call<'a>(id: &'a str, function: &Node<'a>) -> Node<'a> {
        let function = only(function, &["name", "arguments"]);
        object([("id", Node::Text(id)), ("type", Node::Text("function")), ("function", function)])
    }

    pub fn result<'a>(id: &'a str, content: Node<'a>) -> Node<'a> {
        object([("role", Node::Text("tool")), ("tool_call_id", Node::Text(id)), ("content", content)])
    }

    /// In the older form, which needs no id.
    pub fn unnumbered_call<'a>(name: &'a str, arguments: Node<'a>) -> Node<'a> {
        let call = object([("name", Node::Text(name)), ("arguments", arguments)]);
        object([("role", Node::Text("assistant")), ("function_call", call)])
    }

    pub fn unnumbered_result<'a>(name: &'a str, content: Node<'a>) -> Node<'a> {
        object([("role", Node::Text("function")), ("name", Node::Text(name)), ("content", content)])
    }
}
