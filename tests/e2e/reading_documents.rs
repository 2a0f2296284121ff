//! `read_file` on PDF and Office files.

use std::fs;

use crate::harness::*;
use crate::web::told;

in_every_sandbox!(a_hidden_and_replaced_worker_still_converts);

const TABLE: &str = r"| Region | Spring | Autumn |
| --- | --- | --- |
| North | 1,200 | a\|b |
| Total |  | 9 |";

pub(crate) fn read(path: &str) -> Reply {
    call("read_file", json!({ "path": path }))
}

pub(crate) fn unnumbered(page: &str) -> String {
    page.lines()
        .map(|line| line.split_once('\t').map_or(line, |it| it.1).to_owned() + "\n")
        .collect()
}

#[test]
fn what_libreoffice_writes_is_read_or_named() {
    let world = World::new();
    for source in files_under(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/reading_documents")) {
        world.write(source.file_name().unwrap(), fs::read(&source).unwrap());
    }
    world.sh("python3 save.py
        mv report.docx report.txt
        head -c 2000 talk.pptx >cut.pptx
        python3 -m zipfile -c sources.docx save.py");

    let [docx, pdf, guarded, xlsx, rest, pptx, locked, cut, doc, odt, zip] = told(
        &world,
        [
            read("report.txt"),
            read("report.pdf"),
            read("guarded.pdf"),
            read("figures.xlsx"),
            call("read_file", json!({ "path": "figures.xlsx", "offset": 2_001 })),
            read("talk.pptx"),
            read("locked.pdf"),
            read("cut.pptx"),
            read("report.doc"),
            read("report.odt"),
            read("sources.docx"),
        ],
    )
    .map(|result| unnumbered(&result));

    let prose = r"Sales of snake_case rose by 2*3 in C:\_data, as the table shows.";
    let [steps, dots] = ["1. Plan\n2. Build\n", "- Buy milk\n- Pay 10<sup>2</sup>\n"];
    for part in ["# Annual report\n", prose, "你好，世界", steps, TABLE, dots] {
        assert_contains(&docx, part);
        assert_contains(&pdf, part);
    }
    assert_contains(&docx, "We agree.[^");
    assert_contains(docx.lines().last().unwrap(), "Mostly.");
    assert_contains(&pdf, "--- Page 2 of 2 ---\n\nWe ");
    assert_eq!(guarded.split_once("|\n\n").unwrap().0, pdf.split_once("|\n\n").unwrap().0);

    assert_contains(&xlsx, "--- Sheet 1 of 2: 销售 ---\n\n|  | A | B | C | D |\n");
    assert_contains(&xlsx, "| 1 | 007 | 2024-02-29 | 09:05:00 | 25.6% |\n");
    assert_contains(&xlsx, "| 3 | Total |  | 21 | 42 (=C3*2) |\n");
    assert_contains(&xlsx, "Merged cells: A3:B3\n\nComment on C3: Checked\n");
    assert_contains(&xlsx, "| 1985 | again |\n[The file goes on. Continue with offset=2001.]");
    assert_contains(&xlsx, "Sheet 2 of 2: Log (hidden) at 12.]");
    assert!(rest.starts_with("| 1986 | again |") && rest.ends_with("| 2500 | again |\n"), "{rest}");

    assert_contains(&pptx, "--- Slide 1 of 2 ---\n\n## Roadmap 路线\n");
    assert_contains(&pptx, "| May | Ship |\n\n> **Notes:**\n> Speak slowly.\n");
    assert_contains(&pptx, "--- Slide 2 of 2 (hidden) ---\n\n## Spare\n");

    assert_contains(locked, "locked.pdf: it is encrypted with a password");
    assert_contains(cut, "cut.pptx: it is damaged or cut off");
    assert_contains(doc, "it is an old Word file (.doc)");
    assert_contains(odt, "it is an OpenDocument text (.odt)");
    assert_contains(zip, "sources.docx is a binary file");
}

/// A PDF as careless programs write it, with no table of offsets that can be trusted.
fn pdf_saying(word: &str) -> String {
    let content = format!("BT /F 12 Tf 72 400 Td ({word}) Tj ET");
    format!(
        "%PDF-1.4
1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
2 0 obj << /Type /Pages /Kids [3 0 R] /Count 1 >> endobj
3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R
/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >> endobj
4 0 obj << /Length {} >> stream
{content}
endstream endobj
trailer << /Root 1 0 R /Size 5 >>
startxref
0
%%EOF
",
        content.len()
    )
}

fn a_hidden_and_replaced_worker_still_converts(world: World) {
    let (gate, root) = (Gate::new(), world.root());
    // The executables move to `STELL_HOME`, which no agent can read.
    let [stell, worker] = ["stell", "stell-worker"].map(|name| {
        fs::rename(root.join(name), world.stell_home.join(name)).unwrap();
        world.stell_home.join(name)
    });
    world.write("a.pdf", pdf_saying("First"));
    world.model.script(
        "work",
        [
            read("a.pdf"),
            write_file("a.pdf", &pdf_saying("Second")).held(&gate),
            read("a.pdf"),
            shell(format!("head -c 4 {}", stell.display())),
        ],
    );
    let running = world.command(&stell).args(["exec", "work"]).start();
    gate.wait_for(1);
    fs::remove_file(&worker).unwrap();
    world.write(&worker, "upgraded");
    gate.open();
    running.wait().success();

    assert_contains(world.model.told("work", 0), "\tFirst");
    assert_contains(world.model.told("work", 2), "\tSecond");
    assert_lacks(world.model.told("work", 3), "ELF");
}
