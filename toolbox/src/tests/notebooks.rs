//! `read_notebook` and `notebook_edit`.

use std::process::Command;

use serde_json::{Value, json};

use super::{Scratch, assert_has};

/// As Jupyter writes it, but for a number and an escape that writing it out again would change.
const NOTEBOOK: &str = r##"{
 "cells": [
  {
   "cell_type": "markdown",
   "id": "a",
   "metadata": {"rate": 1e-05},
   "source": "# Caf\u00e9"
  },
  {
   "cell_type": "code",
   "execution_count": 7,
   "id": "b",
   "metadata": {},
   "outputs": [
    {"data": {"image/png": "AAAA", "text/plain": ["<Figure>"]},
     "metadata": {}, "output_type": "display_data"},
    {"ename": "KeyError", "evalue": "x", "output_type": "error", "traceback": []}
   ],
   "source": [
    "plot()\n",
    "d[x]"
   ]
  }
 ],
 "metadata": {},
 "nbformat": 4,
 "nbformat_minor": 5
}
"##;

async fn edit(scratch: &Scratch, mut arguments: Value) -> String {
    arguments["path"] = "n".into();
    scratch.ok("notebook_edit", arguments).await;
    scratch.bytes("n").to_string()
}

#[tokio::test]
async fn cells_are_shown_with_the_text_of_their_outputs() {
    assert_eq!(
        Scratch::new().write("n", NOTEBOOK).ok("read_notebook", json!({"path": "n"})).await,
        "[cell 1, markdown]\n# Café\n[cell 2, code]\nplot()\nd[x]\n\
         [output]\n<Figure> [image/png not shown]\nKeyError: x\n"
    );
}

#[tokio::test]
async fn a_long_notebook_is_paged() {
    let cell = json!({"cell_type": "raw", "source": "漢".repeat(20_000)});
    let scratch = Scratch::new();
    scratch.write("n", json!({"cells": [cell, cell]}).to_string());
    assert_has(&scratch.ok("read_notebook", json!({"path": "n"})).await, "offset=2");
    assert_has(&scratch.ok("read_notebook", json!({"path": "n", "offset": 2})).await, "[cell 2");
}

#[tokio::test]
async fn replacing_a_cell_drops_its_outputs_and_changes_nothing_else() {
    let (before, _) = NOTEBOOK.split_once(r#""execution_count""#).unwrap();
    let (_, after) = NOTEBOOK.split_once(r#""d[x]""#).unwrap();
    let middle = "\"execution_count\": null,\n   \"id\": \"b\",\n   \"metadata\": {},\n   \
        \"outputs\": [],\n   \"source\": [\n    \"a\\n\",\n    \"b\"";
    for ending in ["\n", "\r\n"] {
        let scratch = Scratch::new();
        scratch.write("n", NOTEBOOK.replace('\n', ending));
        let edited = edit(&scratch, json!({"cell": 2, "source": "a\nb"})).await;
        assert_eq!(edited, [before, middle, after].concat().replace('\n', ending));
    }
}

#[tokio::test]
async fn deleting_an_inserted_cell_restores_every_byte() {
    let one_line = NOTEBOOK.parse::<Value>().unwrap().to_string();
    let empty = "{\n \"cells\": [],\n \"nbformat_minor\": 5\n}";
    let marked = format!("\u{FEFF}{NOTEBOOK}");
    for (original, cell) in [(NOTEBOOK, 1), (NOTEBOOK, 3), (&marked, 2), (&one_line, 2), (empty, 1)]
    {
        let scratch = Scratch::new();
        scratch.write("n", original);
        let grown = edit(&scratch, json!({"cell": cell, "action": "insert", "source": "x"})).await;
        let grown: Value = grown.trim_start_matches('\u{FEFF}').parse().unwrap();
        let keys: Vec<_> = grown["cells"][cell - 1].as_object().unwrap().keys().collect();
        assert_eq!(keys, ["cell_type", "execution_count", "id", "metadata", "outputs", "source"]);
        assert_eq!(edit(&scratch, json!({"cell": cell, "action": "delete"})).await, original);
    }
}

#[tokio::test]
async fn a_cell_has_only_the_fields_of_its_type_and_version() {
    let scratch = Scratch::new();
    scratch.write("n", r#"{"cells": [], "nbformat_minor": 4}"#);
    edit(&scratch, json!({"cell": 1, "action": "insert", "source": "x"})).await;
    let edited = edit(&scratch, json!({"cell": 1, "source": "y", "cell_type": "markdown"})).await;
    assert_has(&edited, r#"[{"cell_type":"markdown","metadata":{},"source":["y"]}]"#);
}

/// What Jupyter's own validator says of these files. `nbformat.read` would mend some faults unasked.
fn nbformat_complaints(scratch: &Scratch, names: &[String]) -> String {
    const SCRIPT: &str = "import json, sys\n\
        from nbformat.validator import iter_validate\n\
        for name in sys.argv[1:]:\n    \
            for error in iter_validate(json.load(open(name, 'rb'))): print(name, error.message)";
    // A `python3` of the user's may stand before the system's, which has the system's packages.
    let run = |python| {
        let mut command = Command::new(python);
        let output = command.args(["-c", SCRIPT]).args(names).current_dir(&scratch.root).output();
        String::from_utf8(output.ok().filter(|output| output.status.success())?.stdout).ok()
    };
    let complaints = ["/usr/bin/python3", "python3"].into_iter().find_map(run);
    complaints.expect("no python3 could run nbformat: install python3-nbformat")
}

#[tokio::test]
async fn every_edit_leaves_a_notebook_that_nbformat_finds_valid() {
    let mut without_ids: Value = NOTEBOOK.parse().unwrap();
    without_ids["nbformat_minor"] = 4.into();
    without_ids["cells"][0]["attachments"] = json!({"a.png": {"image/png": "AAAA"}});
    for cell in without_ids["cells"].as_array_mut().unwrap() {
        cell.as_object_mut().unwrap().remove("id");
    }
    let mut edits = vec![json!({"action": "delete"})];
    for action in ["replace", "insert"] {
        let edit = |kind| json!({"action": action, "cell_type": kind, "source": "é\r\n\"b\""});
        edits.extend([None, Some("code"), Some("markdown"), Some("raw")].map(edit));
    }
    let (scratch, mut names) = (Scratch::new(), Vec::new());
    for original in [NOTEBOOK, &without_ids.to_string()] {
        for (cell, mut arguments) in edits.iter().flat_map(|it| [(1, it.clone()), (2, it.clone())])
        {
            let name = format!("{}.ipynb", names.len());
            (arguments["path"], arguments["cell"]) = (name.as_str().into(), cell.into());
            scratch.write(&name, original).ok("notebook_edit", arguments).await;
            names.push(name);
        }
    }
    assert_eq!(nbformat_complaints(&scratch, &names), "");

    scratch.write("broken", NOTEBOOK.replace(r#""execution_count": 7,"#, ""));
    assert_has(&nbformat_complaints(&scratch, &["broken".into()]), "broken");
}

#[tokio::test]
async fn mistakes_are_explained() {
    let scratch = Scratch::new();
    scratch.write("n", NOTEBOOK).write("other", "{}");
    let error = async |arguments| scratch.error("notebook_edit", arguments).await;
    assert_has(&error(json!({"path": "n", "cell": 0, "action": "delete"})).await, "has 2 cells");
    assert_has(&error(json!({"path": "n", "cell": 3, "source": ""})).await, "no cell 3");
    assert_has(&error(json!({"path": "n", "cell": 1})).await, "`source`");
    assert_has(&error(json!({"path": "other", "cell": 1, "source": ""})).await, "not a Jupyter");
}
