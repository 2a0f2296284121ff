//! The format, from bytes to drafts.

use super::*;

const FILE: &str = r#"version = 1
[parameters.module]
description = "What to mend."
[parameters.release]
default = 1.10

[[tasks]]
id = "mend"
prompt = """
Mend {{ module }} for {{release}}.
Keep {{{{module}} and {{.Id}}."""
verify = "./test {{module}}"

[[tasks]]
id = "note"
prompt = "Write it down"
depends_on = ["mend"]
"#;

fn drafts(file: impl AsRef<[u8]>, given: &[(&str, &str)]) -> Result<Vec<Draft>, Problem> {
    let given = given.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
    Workflow::parse("w.toml".into(), file.as_ref())?.drafts(&given)
}

#[test]
fn values_are_filled_in_once_however_the_file_was_saved() {
    let windows = format!("\u{feff}{}", FILE.trim_end().replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [FILE.as_bytes(), windows.as_bytes(), &utf16] {
        let mend = drafts(file, &[("module", "a {{release}}")]).unwrap().remove(0);
        assert_eq!(mend.prompt, "Mend a {{release}} for 1.10.\nKeep {{module}} and {{.Id}}.");
        assert_eq!(mend.verify.unwrap(), "./test 'a {{release}}'");
    }
}

#[test]
fn each_fault_of_a_file_names_its_line() {
    for (right, wrong, start) in [
        ("version = 1", "version = 2\nnew = 1", "1: this stell reads `version = 1`, not 2"),
        ("version = 1", "\nname = 'a'", "2: unknown field `name`"),
        ("default =", "defualt =", "5: unknown field `defualt`"),
        ("1.10", "[1]", "5: a default is"),
        ("parameters.release", "parameters.'a b'", "4: a parameter's name"),
        ("verify =", "check =", "12: unknown field `check`"),
        (
            "Keep",
            "{{modul}}",
            "11: the workflow has no parameter \"modul\"; it has module, release",
        ),
        ("[\"mend\"]", "[\n'mnd']", "18: no task has the id \"mnd\""),
        ("\"note\"", "'mend'", "14: Two tasks"),
        ("Write it down", " ", "14: A task's `prompt` is empty"),
        (
            "id = \"mend\"",
            "id = 'mend'\ndepends_on = ['note']",
            "15: The dependencies form a cycle",
        ),
        ("./test {{module}}", "eval {{module}}", "12: this check could read \"a b\""),
        (FILE, "", "1: there are no [[tasks]]"),
    ] {
        let message = drafts(FILE.replace(right, wrong), &[("module", "a b")]).unwrap_err().message;
        assert!(message.starts_with(&format!("w.toml:{start}")), "{message}");
    }
    assert_eq!(drafts(b"\n# caf\xe9", &[]).unwrap_err().message, "w.toml:2: this is not UTF-8");
}

#[test]
fn a_missing_unknown_or_huge_value_is_refused() {
    let refusal = |given| drafts(FILE, given).unwrap_err().to_string();
    assert_eq!(
        refusal(&[]),
        "w.toml:2: module needs a value\nhint: add module=VALUE. What to mend."
    );
    assert!(refusal(&[("modul", "a")]).contains("no parameter \"modul\""));
    assert!(refusal(&[("module", "\0")]).contains("NUL"));
    let huge = "a".repeat(3 << 20);
    assert!(drafts(FILE, &[("module", &huge)]).unwrap_err().message.contains("over 4 MiB"));
}

#[test]
fn trust_covers_the_checks_and_the_defaults_that_go_into_them() {
    let trusted = |file: &str| {
        let workflow = Workflow::parse("w.toml".into(), file.as_bytes()).unwrap();
        checks("w", &workflow)
            .iter()
            .map(|it| format!("{} = {}", it.key(), it.value))
            .collect::<Vec<_>>()
    };
    assert_eq!(trusted(FILE), [r#"workflows.w.verify = ["./test {{module}}"]"#]);
    let default = r#"workflows.w.defaults.release = "1.10""#;
    assert_eq!(trusted(&FILE.replace("test {{module}}", "test {{release}}"))[1], default);
    assert!(trusted(&FILE.replace("verify", "# verify")).is_empty());
}
