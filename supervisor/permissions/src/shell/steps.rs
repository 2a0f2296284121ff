//! Flattens a list of pipelines into its steps.
//!
//! The grammar hangs a redirect on everything to its left. Reading the leaves in order restores
//! what bash sees, and needs no recursion however long the list.

use tree_sitter::Node;

use super::syntax::children;

/// The operator before a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Joint {
    #[default]
    Start,
    And,
    Or,
    Pipe,
}

#[derive(Debug, Default)]
pub(super) struct Step<'t> {
    pub(super) joint: Joint,
    /// The words of a simple command, and the redirects, in the order written.
    pub(super) parts: Vec<Node<'t>>,
    /// Blocks, loops and the like, and comments.
    pub(super) blocks: Vec<Node<'t>>,
}

pub(super) fn steps(statement: Node<'_>) -> Vec<Step<'_>> {
    let (mut steps, mut step) = (Vec::new(), Step::default());
    let mut pending = vec![statement];
    while let Some(node) = pending.pop() {
        let mut begin = |joint| steps.push(std::mem::replace(&mut step, Step::after(joint)));
        match node.kind() {
            "&&" => begin(Joint::And),
            "||" => begin(Joint::Or),
            "|" | "|&" => begin(Joint::Pipe),
            "!" => {}
            "list" | "pipeline" | "redirected_statement" | "negated_command" => {
                pending.extend(children(node).into_iter().rev());
            }
            "command" | "declaration_command" | "unset_command" | "variable_assignments" => {
                for child in children(node) {
                    step.add(child);
                }
            }
            _ => step.add(node),
        }
    }
    steps.push(step);
    steps
}

impl<'t> Step<'t> {
    fn after(joint: Joint) -> Self {
        Self { joint, ..Self::default() }
    }

    fn add(&mut self, node: Node<'t>) {
        let is_block = match node.kind() {
            "test_command" => !is_bracket_command(node),
            "subshell" | "function_definition" | "heredoc_redirect" | "comment" | "ERROR" => true,
            kind => kind.ends_with("_statement"),
        };
        if is_block { &mut self.blocks } else { &mut self.parts }.push(node);
    }
}

/// `[ … ]`, which to bash is an ordinary command, unlike `[[ … ]]`.
pub(super) fn is_bracket_command(test: Node<'_>) -> bool {
    test.child(0).is_some_and(|opening| opening.kind() == "[")
}
