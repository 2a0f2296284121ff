//! Size and nesting: past a limit a line is asked about, and never costs the supervisor its stack.

use stell_permissions::Verdict::{Allow, Ask, Deny};
use stell_permissions::{MAX_LINE_BYTES, MAX_NESTING, Mode};

use crate::world::World;

fn world() -> World {
    World::new(Mode::Auto).deny("run_shell(touch *)")
}

#[test]
fn a_line_is_read_up_to_the_size_limit() {
    let line = |bytes: usize| format!("echo {}", "a".repeat(bytes - "echo ".len()));
    assert_eq!(world().run(&line(MAX_LINE_BYTES)).verdict, Allow);
    let decision = world().run(&line(MAX_LINE_BYTES + 1));
    assert!(decision.verdict == Ask && decision.reason.contains("128 KiB"), "{}", decision.reason);
}

#[test]
fn length_is_not_nesting() {
    for part in ["a b; ", "a > f && ", "cd a\n", "cat <<E\n$(a)\nE\n"] {
        let decision = world().run(&format!("{}touch x", part.repeat(2_000)));
        assert_eq!(decision.verdict, Deny, "{part:?}: {}", decision.reason);
    }
    let file =
        format!("cat > f <<'EOF'\n{}EOF", "let x = $(y) + `z`; // and so on\n".repeat(3_500));
    assert_eq!(world().run(&file).verdict, Allow);
}

#[test]
fn nesting_is_followed_up_to_its_limit() {
    for (open, close) in [("( ", " )"), ("{ ", "; }"), ("a $(", ")"), ("env ", ""), ("eval ", "")] {
        let nested = |depth| format!("{}touch x{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(world().run(&nested(MAX_NESTING / 4)).verdict, Deny, "{open}");
        assert_eq!(world().run(&nested(5_000)).verdict, Ask, "{open}");
    }
}

#[test]
fn input_that_is_hard_on_the_parser_runs_out_of_its_allowance() {
    let decision = world().run(&format!("{}{}", "eval ".repeat(60), "a ".repeat(60_000)));
    assert!(
        decision.verdict == Ask && decision.reason.contains("intricate"),
        "{}",
        decision.reason
    );
}
