//! The client scenarios of `@modelcontextprotocol/conformance`, with `stell` itself as the client.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

const MANUAL: &str = include_str!("../../../docs/mcp.md");

#[test]
fn the_scenarios_pass_but_for_those_that_the_manual_excuses() {
    let world = World::new();
    let (node, user, results) =
        (test_tool("node"), world.root().join("user.mjs"), world.root().join("results"));
    world.write(&user, include_str!("user.mjs"));
    let run = |selection: [&str; 2]| {
        let mut suite = world.command(&node);
        suite
            .arg(test_tool("conformance"))
            .arg("client")
            .args(selection)
            .args(["--timeout", "300000"]);
        suite.arg("--command").arg(format!("{} {}", node.display(), user.display()));
        suite.arg("--output-dir").arg(&results).start().wait_while_it_prints().printed()
    };
    let printed = run(["--suite", "all"]);
    // These two have clocks of their own, in a process that has just served all the others at once.
    run(["--scenario", "sse-retry"]);
    run(["--scenario", "elicitation-sep1034-client-defaults"]);

    // The suite's own verdict is a pass where a client has done nothing, or has drawn a warning.
    let mut verdicts = BTreeMap::new();
    for file in BTreeSet::from_iter(files_under(&results))
        .into_iter()
        .filter(|file| file.ends_with("checks.json"))
    {
        let checks: Vec<Value> = serde_json::from_str(&world.read(&file)).unwrap();
        let has = |status| checks.iter().any(|check| check["status"] == status);
        let folder = file.parent().unwrap().strip_prefix(&results).unwrap().to_str().unwrap();
        let scenario = folder.rsplitn(7, '-').last().unwrap().to_owned();
        let said = world.read(file.with_file_name("stderr.txt"));
        let faults =
            checks.iter().filter(|it| it["status"] == "FAILURE" || it["status"] == "WARNING");
        let evidence = format!("{}\n{said}", Value::from_iter(faults.cloned()));
        verdicts.insert(scenario, (has("SUCCESS") && !has("FAILURE") && !has("WARNING"), evidence));
    }
    let (_, excuses) = MANUAL.split_once("| Why not |").unwrap();
    let is_excused = |scenario: &str| excuses.contains(&format!("`{scenario}`"));
    let surprises =
        verdicts.iter().filter(|(scenario, (passes, _))| *passes == is_excused(scenario));
    let surprises: String = surprises
        .map(|(name, (passes, evidence))| format!("{name} passes: {passes}\n{evidence}\n"))
        .collect();
    assert!(surprises.is_empty(), "{surprises}");
    let passed = verdicts.values().filter(|(passes, _)| *passes).count();
    let count = format!("passes {passed} of the {} client scenarios", verdicts.len());
    assert!(MANUAL.contains(&count), "stell {count}\n{}", printed.stdout);
}
