//! Renders docs/reference/commands.md from the definitions of the commands, and checks that page.

use std::collections::BTreeMap;

use clap::builder::{PossibleValue, StyledStr};
use clap::{Arg, Command, CommandFactory};
use expect_test::expect_file;

use crate::Cli;

const PREFACE: &str = "\
Generated from the help in `clients/cli/src` by `UPDATE_EXPECT=1 cargo test -p stell-cli`. Do not edit.

# Commands

`stell help COMMAND` prints the same text. [The command line](../cli.md) covers ids, output,
questions, exit statuses and JSON.";

#[derive(Default)]
struct Page {
    /// Paragraphs, headings and tables.
    blocks: Vec<String>,
    /// Flags under a help heading are shared, so each heading has one table, at the end.
    shared: BTreeMap<String, String>,
}

impl Page {
    fn render(root: Command) -> String {
        // Both settings reach every subcommand.
        let mut root = root.disable_help_flag(true).disable_help_subcommand(true);
        root.build();
        let entry = |it: &Command| {
            [link(&format!("`{}`", it.get_name()), title(it)), prose(it.get_about())]
        };
        let index = table(["Command", "Does"], subcommands(&root).map(entry));
        let mut page = Self { blocks: vec![PREFACE.to_owned(), index], ..Self::default() };
        page.describe(&root, "##");
        subcommands(&root).for_each(|command| page.describe_family(command, "##"));
        for (heading, flags) in page.shared {
            page.blocks.extend([format!("## {heading}"), flags]);
        }
        page.blocks.join("\n\n") + "\n"
    }

    fn describe_family(&mut self, command: &Command, level: &str) {
        self.describe(command, level);
        subcommands(command).for_each(|nested| self.describe_family(nested, &format!("{level}#")));
    }

    fn describe(&mut self, command: &Command, level: &str) {
        let usage = command.clone().render_usage().to_string();
        let usage: Vec<_> = usage.trim_start_matches("Usage:").lines().map(str::trim).collect();
        let about = prose(command.get_long_about().or(command.get_about()));
        self.blocks.extend([
            format!("{level} {}", title(command)),
            verbatim(&usage.join("\n")),
            format!("{}.", about.trim_end_matches('.')),
        ]);

        let mut groups: BTreeMap<Option<&str>, Vec<&Arg>> = BTreeMap::new();
        let (positionals, flags): (Vec<&Arg>, Vec<&Arg>) =
            arguments(command).partition(|it| it.is_positional());
        for argument in positionals.into_iter().chain(flags) {
            groups.entry(argument.get_help_heading()).or_default().push(argument);
        }
        for (heading, mut arguments) in groups {
            if let Some(heading) = heading {
                let sentence = self.share(heading, &arguments);
                self.blocks.push(sentence);
                continue;
            }
            arguments.retain(|it| !it.is_hide_set());
            if !arguments.is_empty() {
                self.blocks.push(table_of(&arguments));
            }
        }
        self.blocks.extend(command.get_after_help().map(|text| verbatim(&text.to_string())));
    }

    /// Returns what stands in place of the table.
    fn share(&mut self, heading: &str, arguments: &[&Arg]) -> String {
        let flags = table_of(arguments);
        let first = self.shared.entry(heading.to_owned()).or_insert_with(|| flags.clone());
        assert_eq!(*first, flags, "commands differ in their flags under {heading:?}");
        let hidden = arguments.iter().filter(|it| it.is_hide_set()).filter_map(|it| it.get_long());
        let but = hidden.map(|flag| format!("`--{flag}`")).collect::<Vec<_>>().join(", ");
        let but = if but.is_empty() { but } else { format!(", but for {but}") };
        format!("It also takes the {}{but}.", link(&heading.to_lowercase(), heading))
    }
}

fn table_of(arguments: &[&Arg]) -> String {
    table(["Argument", "Meaning"], arguments.iter().map(|it| row(it)))
}

fn subcommands(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|it| !it.is_hide_set())
}

/// A flag that every command takes is listed once.
fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|it| !it.is_global_set() || !title(command).contains(' '))
}

/// Such as `stell mcp add`.
fn title(command: &Command) -> &str {
    command.get_bin_name().unwrap_or(command.get_name())
}

fn row(argument: &Arg) -> [String; 2] {
    // Clap shows the short name only where there is no long one.
    let name = match argument.get_short().filter(|_| argument.get_long().is_some()) {
        Some(short) => format!("`-{short}`, `{argument}`"),
        None => format!("`{argument}`"),
    };
    let mut meaning = prose(argument.get_long_help().or(argument.get_help()));
    if argument.get_action().takes_values() && !argument.is_hide_default_value_set() {
        for default in argument.get_default_values() {
            meaning += &format!(" [default: {}]", escape(&default.to_string_lossy()));
        }
    }
    let mut values = argument.get_possible_values();
    values.retain(|value| !value.is_hide_set() && !argument.is_hide_possible_values_set());
    let quoted = |value: &PossibleValue| format!("`{}`", value.get_name());
    if values.iter().any(|value| value.get_help().is_some()) {
        for value in &values {
            meaning += &format!("<br>{}: {}", quoted(value), prose(value.get_help()));
        }
    } else if !values.is_empty() {
        let names: Vec<_> = values.iter().map(quoted).collect();
        meaning += &format!("<br>One of {}", names.join(", "));
    }
    [name, meaning]
}

/// Help as one paragraph. Its first line has no full stop of its own.
fn prose(help: Option<&StyledStr>) -> String {
    let help = help.map(StyledStr::to_string).unwrap_or_default();
    escape(&help.replacen("\n\n", ". ", 1).replace("\n\n", " ").replace('\n', " "))
}

/// Help is plain text, but for what it has in backticks.
fn escape(text: &str) -> String {
    let (mut escaped, mut is_code) = (String::new(), false);
    for character in text.chars() {
        is_code ^= character == '`';
        if !is_code && "\\<*_~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn table([left, right]: [&str; 2], rows: impl IntoIterator<Item = [String; 2]>) -> String {
    let mut table = format!("| {left} | {right} |\n|---|---|");
    for row in rows {
        // A bar ends a cell even within backticks.
        let [name, meaning] = row.map(|cell| cell.replace('|', r"\|"));
        table += &format!("\n| {name} | {meaning} |");
    }
    table
}

fn link(text: &str, heading: &str) -> String {
    format!("[{text}](#{})", heading.to_lowercase().replace(' ', "-"))
}

fn verbatim(text: &str) -> String {
    format!("```text\n{}\n```", text.trim_end())
}

#[test]
fn the_reference_is_what_the_help_says() {
    expect_file!["../../../docs/reference/commands.md"].assert_eq(&Page::render(Cli::command()));
}

#[test]
fn help_cannot_break_out_of_its_cell() {
    let flag = Arg::new("to").long("to").value_name("A|B").help("<a> | `<b>`");

    let page = Page::render(Command::new("tool").arg(flag));

    assert!(page.contains(r"| `--to <A\|B>` | \<a> \| `<b>` |"), "{page}");
}
