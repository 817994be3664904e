//! What the structure of a tool's output says, in any format: whether it failed, and whether it loads tools.

use crate::base::json::Node;

const EXIT_CODES: [&str; 5] = ["exit_code", "exitCode", "return_code", "returnCode", "returncode"];
/// Where the providers' own tools, and shells, wrap their outcome. Anything deeper is the tool's data.
const WRAPPERS: [&str; 5] = ["output", "outcome", "content", "metadata", "value"];

/// Only flags count, never words. A `status` may be that of something that the tool looked up, so it does not.
pub fn has_failed(output: &Node) -> bool {
    if let Node::List(_) = output {
        return output.any_item(|item| item.has("outcome") && has_failed(item.get("outcome")));
    }
    let has_error = match output.get("error") {
        Node::Text(text) => !text.is_empty(),
        Node::Map(fields) => !fields.is_empty(),
        flag => flag.is_true(),
    };
    let kind = output.str("type");
    has_error
        || output.any(&["isError", "is_error"]).is_true()
        || matches!(output.any(&["success", "ok"]), Node::Bool(false))
        || output.any(&EXIT_CODES).number().is_some_and(|code| code != 0.0)
        || kind == "timeout"
        || kind.ends_with("_result_error")
        || kind.ends_with("-result-error")
        || WRAPPERS.iter().any(|key| output.has(key) && has_failed(output.get(key)))
}

/// The result of a tool search: Anthropic's references or OpenAI's definitions, bare or as the AI SDK holds them.
pub fn loads_tools(output: &Node) -> bool {
    let is_reference = |item: &Node| {
        let options = item.any(&["providerOptions", "providerMetadata"]).get("anthropic");
        item.str("type") == "tool_reference" || options.str("type") == "tool-reference"
    };
    let is_definition = |tool: &Node| matches!(tool.str("type"), "function" | "namespace" | "custom" | "mcp");
    output.any_item(is_reference)
        || output.get("tool_references").any_item(is_reference)
        || output.get("tools").any_item(is_definition)
        || ["content", "value"].iter().any(|key| output.has(key) && loads_tools(output.get(key)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn flags_say_that_a_call_failed() {
        for output in [
            json!([{ "stdout": "", "outcome": { "type": "exit", "exit_code": 2 } }]),
            json!({ "output": [{ "stdout": "", "outcome": { "type": "timeout" } }] }),
            json!({ "content": { "type": "bash_code_execution_result", "return_code": 1 } }),
            json!({ "content": { "type": "web_search_tool_result_error" } }),
            json!({ "content": [], "isError": true }),
            json!({ "error": "No such file" }),
        ] {
            assert!(has_failed(&Node::from(&output)), "{output}");
        }
        for output in [
            json!({ "stdout": "error: none", "exitCode": 0, "error": "" }),
            json!({ "build": 7, "status": "failed" }),
            json!([{ "job": 1, "exit_code": 1 }]),
        ] {
            assert!(!has_failed(&Node::from(&output)), "{output}");
        }
    }
}
