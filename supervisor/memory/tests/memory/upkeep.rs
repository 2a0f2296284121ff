//! What consolidation is given to look at.

use crate::{Scene, texts};

#[test]
fn memories_that_are_alike_are_examined_together_and_once() {
    let scene = Scene::new();
    let alike =
        ["The staging database listens on port 5432.", "The staging database moved to port 6543."];
    scene.write("project/a.md", alike[0]);
    scene.write("project/b.md", alike[1]);
    scene.write("project/c.md", "Invoices in the database are rounded to whole cents.");
    scene.write("user/d.md", alike[0]);
    let examine = || {
        let clusters = scene.library.unexamined(99).unwrap();
        scene.library.set_examined(&clusters).unwrap();
        clusters.into_iter().filter(|cluster| cluster.len() > 1).map(texts).collect::<Vec<_>>()
    };
    let found = examine();
    assert!(found.len() == 1 && found[0].len() == 2, "{found:?}");
    assert!(alike.iter().all(|text| found[0].contains(&text.to_string())));
    assert!(scene.library.unexamined(99).unwrap().is_empty());

    scene.write("project/b.md", "The staging database is on port 7654.");
    assert_eq!(examine(), [["The staging database is on port 7654.", alike[0]]]);
}
