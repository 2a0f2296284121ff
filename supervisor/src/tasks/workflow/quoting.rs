//! Putting values into a command line so that they stay text.
//!
//! A value is quoted for the place where it stands. That is sure only in a line whose quotes can be
//! followed and of which no part is read as shell a second time. Any other line takes only values
//! that mean nothing to a shell, however often it reads them.

use std::sync::LazyLock;

use regex::Regex;

use super::template::Piece;
use crate::words::shorten;

/// Syntax with quoting of its own, and commands that give their arguments to a shell.
const INTRICATE: &str = r#"(?x)
    \(\( | \[\[ | << | >&[^\d-] | \$\{\w*[^\w}] | \$\{?(SHELL|BASH|0)\b
    | (^|[\s;&|()/'"\\])
      (case|eval|let|trap|alias|declare|typeset|local|readonly|source|ssh|su|watch|parallel)
      ($|[\s;&|()<>'"])"#;
/// A shell, and the start of its script's name, unless it takes its commands from elsewhere.
const SHELL: &str = r#"(?:^|[\s;&|()/'"\\])(?:ba|da|a|z|k|fi)?sh\b((?: +-[eux]+)* +(?:\./)?\pL)?"#;
/// Builtins such as `test -v` and `printf -v` run what they find in an array's index.
const INDEX: &str = r#"(?s)\w['"\\]*\[.*(`|[$<>]['"\\]*[({])"#;
/// A value after this would be part of a variable's name, or lose its first quote.
const UNFINISHED: &str = r"(\$\w*|\\)$";

static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [INTRICATE, SHELL, INDEX, UNFINISHED].map(|it| Regex::new(it).expect("the pattern is valid"))
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Quotes {
    None,
    Single,
    Double,
}

/// Follows the quotes of a line: one for the line itself, and one for each open parenthesis.
struct Nesting {
    outer: Vec<Quotes>,
    quotes: Quotes,
    /// It has met a comment, or quotes that it cannot follow.
    is_lost: bool,
}

/// The command line with its slots' values, or why there is none.
pub(super) fn join(pieces: &[Piece<'_>]) -> Result<String, String> {
    let [intricate, shell, index, unfinished] = &*PATTERNS;
    let mut nesting = Nesting { outer: Vec::new(), quotes: Quotes::None, is_lost: false };
    let (mut quoted, mut outline, mut before) = (String::new(), String::new(), "");
    let mut unplain = None;
    for piece in pieces {
        match *piece {
            Piece::Text(text) => {
                nesting.pass(text);
                quoted += text;
                outline += text;
                before = text;
            }
            Piece::Slot(_) if unfinished.is_match(before) => {
                return Err("a placeholder cannot follow `\\`, `$` or `$NAME`; write `{{name}}` \
                            by itself, and a variable before it as `${NAME}`"
                    .to_owned());
            }
            Piece::Slot(value) => {
                unplain = unplain.or((!is_plain(value)).then_some(value));
                quoted += &quote(value, nesting.quotes);
                outline.push('%');
            }
        }
    }
    let reads_again = shell.captures_iter(&outline).any(|found| found.get(1).is_none());
    let is_sure = !(nesting.is_lost
        || reads_again
        || intricate.is_match(&outline)
        || index.is_match(&quoted));
    match unplain {
        _ if is_sure => Ok(quoted),
        None => Ok(pieces.iter().map(Piece::as_str).collect()),
        Some(value) => Err(format!(
            "this check could read {:?} as shell syntax; give a value of letters, digits and \
             `_./-`, or move the check into a script that takes the value as an argument",
            shorten(value, 80)
        )),
    }
}

fn is_plain(value: &str) -> bool {
    !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || "_./-".contains(c))
}

fn quote(value: &str, around: Quotes) -> String {
    match around {
        Quotes::None => format!("'{}'", quote(value, Quotes::Single)),
        Quotes::Single => value.replace('\'', r"'\''"),
        Quotes::Double => {
            let escape = |c| "\\\"$`".contains(c).then_some('\\').into_iter().chain([c]);
            value.chars().flat_map(escape).collect()
        }
    }
}

impl Nesting {
    fn pass(&mut self, text: &str) {
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            match (self.quotes, c) {
                (Quotes::Single, '\'') | (Quotes::Double, '"') => self.quotes = Quotes::None,
                (Quotes::Single, _) => {}
                (_, '\\') => _ = chars.next(),
                (_, '$') if chars.next_if_eq(&'$').is_some() => {}
                (_, '$') if chars.next_if_eq(&'(').is_some() => self.enter(),
                (_, '`') | (Quotes::None, '#') => self.is_lost = true,
                (Quotes::None, '$') => {
                    self.is_lost |= matches!(chars.peek(), Some('[' | '\'' | '"'))
                }
                (Quotes::Double, '$') => self.is_lost |= chars.peek() == Some(&'['),
                (Quotes::None, '(') => self.enter(),
                (Quotes::None, ')') => self.quotes = self.outer.pop().unwrap_or(Quotes::None),
                (Quotes::None, '\'') => self.quotes = Quotes::Single,
                (Quotes::None, '"') => self.quotes = Quotes::Double,
                _ => {}
            }
        }
    }

    fn enter(&mut self) {
        self.outer.push(std::mem::replace(&mut self.quotes, Quotes::None));
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::template::pieces;
    use super::*;

    fn fill(template: &str, value: &str) -> Result<String, String> {
        let fill = |piece| if let Piece::Slot(_) = piece { Piece::Slot(value) } else { piece };
        join(&pieces(template).into_iter().map(fill).collect::<Vec<_>>())
    }

    fn output(shell: &str, line: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(shell);
        let output = command.args(["-c", line]).current_dir(&folder).env_clear().output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 48,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_real_shell_gets_the_value_as_it_was_given(value in r#"[a '"`$(){}\\;&|<>*#!~\né]{0,12}"#) {
            let template = r#"printf '<%s>' {{v}} 'a"{{v}}' "it's {{v}}" \'{{v}}. "$( (:); printf %s. "{{v}}" {{v}}){{v}}""#;
            let v = &value;
            let expected = format!("<{v}><a\"{v}><it's {v}><'{v}.><{v}.{v}.{v}>");
            for shell in ["/bin/bash", "/bin/sh"] {
                prop_assert_eq!(&output(shell, &fill(template, v).unwrap()), &expected);
            }
        }
    }

    #[test]
    fn a_line_that_is_read_twice_or_has_other_quoting_takes_only_plain_values() {
        for template in [
            "eval echo {{v}}",
            "sh -c 'echo {{v}}'",
            "/bin/bash -ec \"echo {{v}}\"",
            "echo echo {{v}} | sh",
            "echo $(({{v}}))",
            "echo \"$[{{v}}]\"",
            "$BASH -c 'echo {{v}}'",
            "v={{v}}; echo $((v))",
            "[[ {{v}} -eq 7 ]] && echo 7",
            "echo `echo {{v}}`",
            "echo ${unset:-{{v}}}",
            "echo $'{{v}}'",
            "cat <<END\n{{v}}\nEND",
            "# it's {{v}}\necho {{v}}",
            "echo \"$(case a in a) echo {{v}};; esac)\"",
        ] {
            assert!(
                fill(template, "7; echo").unwrap_err().contains("as shell syntax"),
                "{template}"
            );
            assert_eq!(output("/bin/bash", &fill(template, "7").unwrap()), "7\n", "{template}");
        }
        assert!(fill("test -v {{v}}", "a[$(echo)]").is_err());
        assert!(fill("echo >&{{v}}", "$(echo)").is_err());
        assert!(fill("sh {{v}} {{v}}", "a b").is_err());
    }

    #[test]
    fn scripts_and_everyday_lines_take_any_value() {
        assert_eq!(fill("grep '#{{v}}$' 2>&1", "a b").unwrap(), "grep '#a b$' 2>&1");
        assert_eq!(fill("sh -e ./test.sh {{v}}", "a; b").unwrap(), "sh -e ./test.sh 'a; b'");
        assert_eq!(fill("[ ${A} = {{v}} ]", "[a-z]$").unwrap(), "[ ${A} = '[a-z]$' ]");
    }

    #[test]
    fn a_value_cannot_complete_what_stands_before_it() {
        for template in ["echo ${{v}}", "echo \"$A{{v}}\"", "echo \\{{v}}"] {
            assert!(fill(template, "HOME").unwrap_err().contains("cannot follow"), "{template}");
        }
    }
}
