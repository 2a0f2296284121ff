//! Holding a server to its examples.

use stell_mcp::{Content, Inventory};
use stell_package::{Example, MANIFEST};

use crate::words::{abridge, shorten};

const ARGUMENTS_BYTES: usize = 200;
const ANSWER_BYTES: usize = 600;

/// What keeps the examples from showing that each of the server's tools works.
pub(super) fn gaps(inventory: &Inventory, examples: &[Example]) -> Vec<String> {
    let mut faults = inventory.warnings.clone();
    if inventory.tools.is_empty() {
        faults.push("The server has no tools.".to_owned());
    }
    for tool in &inventory.tools {
        let name = &tool.name;
        if tool.description.trim().is_empty() {
            faults.push(format!("The tool {name} has no description."));
        }
        if !examples.iter().any(|example| example.tool == *name && !example.is_error) {
            faults.push(format!("The tool {name} has no example in {MANIFEST} that succeeds."));
        }
    }
    let strays = examples.iter().filter(|example| !is_offered(inventory, example));
    faults
        .extend(strays.map(|it| format!("The server has no tool {}, as an example has.", it.tool)));
    faults
}

pub(super) fn is_offered(inventory: &Inventory, example: &Example) -> bool {
    inventory.tools.iter().any(|tool| tool.name == example.tool)
}

/// The call, for people.
pub(super) fn label(example: &Example) -> String {
    let arguments = serde_json::to_string(&example.arguments).unwrap_or_default();
    format!("{} {}", example.tool, shorten(&arguments, ARGUMENTS_BYTES))
}

/// How the answer falls short of the example, if it does.
pub(super) fn shortfall(example: &Example, answer: &Content) -> Option<String> {
    let expects_nothing = example.contains.iter().all(|part| part.trim().is_empty());
    let missing = example.contains.iter().find(|part| !answer.text.contains(part.as_str()));
    let fault = match (example.is_error, answer.is_error, missing) {
        (false, true, _) => "failed".to_owned(),
        (true, false, _) => "should have failed".to_owned(),
        (_, _, Some(part)) => format!("should have answered with {:?}", shorten(part, 200)),
        (false, false, None) if expects_nothing && answer.images.is_empty() => {
            "proves nothing, since its `contains` is empty".to_owned()
        }
        _ => return None,
    };
    Some(format!("{fault}. Its answer: {}", abridge(answer.text.trim(), ANSWER_BYTES)))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use stell_mcp::Tool;

    use super::*;

    fn example(json: Value) -> Example {
        serde_json::from_value(json).unwrap()
    }

    #[test]
    fn an_answer_must_end_as_its_example_says_and_hold_what_that_names() {
        let judge = |expected: Value, is_error| {
            let answer = Content { text: "sum: 5".into(), is_error, ..Content::default() };
            shortfall(&example(expected), &answer).unwrap_or_default()
        };
        assert_eq!(judge(json!({ "tool": "t", "contains": ["5", "sum"] }), false), "");
        assert_eq!(judge(json!({ "tool": "t", "is_error": true }), true), "");
        for (expected, is_error, fault) in [
            (json!({ "tool": "t", "contains": ["5"] }), true, "failed. Its answer: sum: 5"),
            (json!({ "tool": "t", "is_error": true }), false, "should have failed"),
            (
                json!({ "tool": "t", "contains": ["5", "6"] }),
                false,
                "should have answered with \"6\"",
            ),
            (json!({ "tool": "t", "contains": [" "] }), false, "proves nothing"),
        ] {
            assert!(judge(expected, is_error).starts_with(fault), "{fault}");
        }
    }

    #[test]
    fn each_tool_needs_a_description_and_an_example_that_succeeds() {
        let tool = |name: &str, description: &str| Tool {
            name: name.into(),
            description: description.into(),
            schema: String::new(),
            digest: String::new(),
        };
        let tools = vec![tool("good", "Adds"), tool("bare", " ")];
        let examples = [
            json!({ "tool": "good" }),
            json!({ "tool": "bare", "is_error": true }),
            json!({ "tool": "gone" }),
        ];
        assert_eq!(
            gaps(&Inventory { tools, ..Inventory::default() }, &examples.map(example)),
            [
                "The tool bare has no description.",
                "The tool bare has no example in stell-mcp.json that succeeds.",
                "The server has no tool gone, as an example has.",
            ]
        );
        assert_eq!(gaps(&Inventory::default(), &[]), ["The server has no tools."]);
    }
}
