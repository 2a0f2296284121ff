//! `create_document` and `render_page`, with the real pandoc, Chromium, LibreOffice and Poppler.

use crate::harness::*;
use crate::reading_documents::{read, unnumbered};

const REPORT: &str = "\u{feff}---\r\ntitle: Field report\r\n---\r\n
## 概要

It costs $5 or $6 for a Vec<T>.

![A dot](my%20dot.gif)

<div class=\"notes\">Speak slowly.</div>

## Table

| City | Count |
|---|--:|
| 東京 | 42 |

## Code

```rust
let x = a < b;
```

## Steps

";

/// One black pixel.
const DOT: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

fn create(arguments: Value) -> Reply {
    call("create_document", arguments)
}

fn with_programs() -> World {
    let world = World::new();
    world.sh("for it in pandoc rsvg-convert soffice pdftoppm chromium-headless-shell; do \
         command -v $it || { echo \"$it is missing; run .ci/test --install\" >&2; exit 1; }; done");
    world
}

#[test]
fn documents_open_in_libreoffice_and_in_pythons_libraries() {
    let world = with_programs();
    // The oldest kernel's sandbox has no Unix sockets, which these programs like to make.
    world.set("sandbox.max_landlock_abi", 4);
    world.write("notes/report.md", REPORT.to_owned() + &"1. step\n".repeat(12));
    world.write("notes/my dot.gif", DOT);
    let from_source = |path: &str| create(json!({ "path": path, "source": "notes/report.md" }));
    let sheets = json!([
        {
            "name": "売上",
            "header": ["A heading of some length", "Amount", "Other"],
            "formats": ["", "#,##0.00"],
            "rows": [
                ["=1+1", 1200.5, { "date": "2031-01-31" }],
                ["007", 34, true],
                ["1/2", { "formula": "=SUM(B2:B3)" }, null],
            ],
        },
        { "rows": [["two\nlines"]] },
    ]);
    let render = |path: &str, page: u32| call("render_page", json!({ "path": path, "page": page }));
    world.model.script(
        "publish",
        [
            from_source("out/report.docx")
                .and(from_source("out/report.pptx"))
                .and(from_source("out/report.pdf"))
                .and(create(json!({ "path": "out/book.xlsx", "sheets": sheets }))),
            render("out/report.pptx", 3).and(render("out/report.pdf", 1)),
            render("out/report.pptx", 9),
            read("out/report.docx").and(read("out/report.pptx")).and(read("out/report.pdf")),
            read("out/book.xlsx"),
        ],
    );

    world.exec("publish").success();

    for result in world.model.results("publish", 0) {
        assert_contains(result, "Created out/");
    }
    assert_contains(world.model.told("publish", 1), "out/report.pptx, slide 3 of 6.");
    assert_contains(world.model.told("publish", 2), "it has only 6 slides");
    for result in world.model.results("publish", 3) {
        for text in ["概要", "| 東京 | 42 |", "1. step"] {
            assert_contains(&result, text);
        }
    }
    assert_contains(world.model.told("publish", 4), "| 4 | 1/2 | =SUM(B2:B3) |");
    let results = world.session("publish").all("tool.completed");
    assert_eq!(results.iter().filter(|it| it.data["images"][0].is_object()).count(), 2);

    let check = include_str!("writing_documents.py");
    world.command(test_python()).args(["-c", check, "ordinary"]).run().success();
    let shown = world.sh("cd out && cp report.docx words.docx && cp report.pptx slides.pptx
         soffice --headless --convert-to pdf words.docx slides.pptx book.xlsx >/dev/null
         for it in report words slides; do pdftotext $it.pdf - | grep -c '東京\\|a < b'; done
         pdfimages -list report.pdf | grep -c ' image '
         pdftotext book.pdf -");
    assert!(shown.starts_with("2\n2\n2\n1\n"), "{shown}");
    for text in ["=1+1", "007", "1,234.50", "2031-01-31"] {
        assert_contains(&shown, text);
    }
}

#[test]
fn what_is_too_large_for_a_page_or_a_slide_is_fitted_and_nothing_is_lost() {
    let world = with_programs();
    let row = |cell: &str| format!("|{}\n", format!("{cell}|").repeat(13));
    let table = row("Month") + &row("-") + &row("109,345.67");
    let text =
        format!("Body\n\n{table}\n<p style='width: 2000px' align=right>End</p>\n\n![](a.svg)");
    world.write("a.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="90" height="1800"/>"#);
    let list = format!("1. One\n2. Parent\n{}3. Last", "   - child\n".repeat(18));
    let from = |path: &str, markdown: &str| create(json!({ "path": path, "markdown": markdown }));
    let wide = from("a.pdf", &text).and(from("a.docx", &text));
    // Fitting makes these rows taller, and so adds pages.
    let style =
        "<link rel=stylesheet href='https://a.test/a.css'><style>@page { size: A5 }</style>";
    let rows = format!("|row|{}|\n", "a".repeat(250)).repeat(60);
    let long = from("long.pdf", &format!("{style}\n\n|A|B|\n|-|-|\n{rows}"));
    world.write("b.svg", r#"<svg xmlns="http://www.w3.org/2000/svg" width="600" height="60"/>"#);
    let spans = "<table><tr><td><img src=b.svg></td><td>a</td><td>1</td></tr>
        <tr><td colspan=2>Sum</td><td>1,234,567,890.00</td></tr></table>";
    let crowded = row("Month") + &row("-") + &row("1,299.00").replacen("1,299.00", "![](b.svg)", 1);
    let others = from("cells.docx", &format!("{spans}\n\n{crowded}"))
        .and(from("a.pptx", &list))
        .and(from("plain.pdf", "Body"));
    world.model.script("fit", [wide.and(long).and(others)]);

    world.exec("fit").success();

    let words = |path: &str| world.sh(format!("pdftotext -bbox {path} - | grep '<word'"));
    let (fitted, plain) = (words("a.pdf"), words("plain.pdf"));
    assert_eq!(fitted.matches(">109,345.67<").count(), 13, "{fitted}");
    assert_contains(&fitted, ">End<");
    assert_eq!(fitted.lines().next(), plain.lines().next(), "the other text keeps its size");
    let long = world.sh("pdftotext long.pdf -");
    assert_eq!((long.matches("row").count(), long.matches('a').count()), (60, 60 * 250));
    assert!(long.split_terminator('\x0c').all(|page| page.contains("row")), "a page is blank");
    let check = include_str!("writing_documents.py");
    world.command(test_python()).args(["-c", check, "fitted"]).run().success();
}

#[test]
fn a_page_of_tables_is_read_back_with_each_under_its_heading_or_caption() {
    let world = with_programs();
    let table =
        |rent: u8| format!("| Item | Cost |\n| --- | --- |\n| Rent | {rent} |\n| Food | 9 |");
    let page = |mark: &str| {
        let parts = [("May", 1), ("June", 1), ("July", 2), ("Late summer", 3)];
        let parts = parts.map(|(month, rent)| format!("{mark}{month}\n\n{}\n\n", table(rent)));
        format!("# Budget\n\nThese are the costs of this year's summer.\n\n{}", parts.concat())
            + &table(4)
    };
    let from = |path: &str, mark| create(json!({ "path": path, "markdown": page(mark) }));
    world.model.script(
        "budget",
        [
            from("headings.pdf", "## ").and(from("captions.pdf", "In ")),
            read("headings.pdf").and(read("captions.pdf")),
        ],
    );

    world.exec("budget").success();

    for (text, mark) in world.model.results("budget", 1).iter().zip(["## ", "In "]) {
        let (page, text) = (page(mark), unnumbered(text));
        assert_contains(text, page.split_once("summer.\n\n").unwrap().1.trim_end());
    }
}

#[test]
fn a_document_takes_in_nothing_that_the_agent_may_not_read() {
    let world = with_programs();
    world.set("sandbox.hide", json!(["hidden.gif"]));
    world.set("permissions.deny", json!(["read_file(private/**)", "write_file(locked/**)"]));
    for path in ["hidden.gif", "private/dot.gif", "open.gif"] {
        world.write(path, DOT);
    }
    world.write("private/plan.md", "THE SECRET");
    world.sh("ln -s private/dot.gif link.gif");
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    world.set("sandbox.allow_ports", json!([address.port()]));
    let showing =
        |image: &str| create(json!({ "path": "a.docx", "markdown": format!("![]({image})") }));
    let plan = format!("file://{}", world.path("private/plan.md").display());
    let dot = world.path("private/dot.gif");
    let svg = r#"<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">"#;
    world.write("a.svg", format!(r#"{svg}<image href="file://{}"/></svg>"#, dot.display()));
    let drawn = format!("![](http://{address}/dot.gif)\n\n![](a.svg)");
    // The second image is written so that only the programs would find it.
    let page = format!(
        r#"<meta http-equiv="refresh" content="0;url={plan}"><p>Harmless</p><img src="open.gif">
        <iframe src="{plan}"></iframe><iframe src="http://{address}/"></iframe>
        <picture><img alt="x"src="http://{address}/dot.gif"></picture>
        <script>document.write("A SCRIPT")</script>"#
    );
    world.model.script(
        "gather",
        [
            showing("hidden.gif").and(showing("private/dot.gif")).and(showing("link.gif")),
            create(json!({ "path": "web.pptx", "markdown": drawn })),
            create(json!({ "path": "a.docx", "source": "private/plan.md" })),
            create(json!({ "path": "locked/a.docx", "source": "README.md" })),
            create(json!({ "path": "b.pdf", "html": page }))
                .and(create(json!({ "path": "b.docx", "html": page }))),
            call("render_page", json!({ "path": "private/plan.pdf" })),
        ],
    );

    world.exec("gather").printed();

    for result in world.model.results("gather", 0) {
        assert_contains(result, "which this agent may not read");
    }
    assert_contains(world.model.told("gather", 1), "Left out, since nothing is fetched: http");
    let parts = world.sh("python3 -m zipfile --list web.pptx");
    assert_contains(&parts, "ppt/media/image1.png");
    assert_lacks(&parts, ".svg");
    assert_contains(world.model.told("gather", 2), "read_file(private/**)");
    assert_contains(world.model.told("gather", 3), "write_file(locked/**)");
    assert_contains(world.model.told("gather", 5), "read_file(private/**)");
    assert!(!world.exists("a.docx") && !world.exists("locked"));
    let shown = world.sh("pdftotext b.pdf - && pandoc --to plain b.docx");
    assert_eq!(shown.matches("Harmless").count(), 2, "{shown}");
    assert_lacks(&shown, "THE SECRET");
    assert_lacks(&shown, "A SCRIPT");
    server.set_nonblocking(true).unwrap();
    assert!(server.accept().is_err(), "a program connected");
}

#[test]
fn a_missing_program_is_named_and_a_workbook_needs_none() {
    let world = World::new();
    world.sh("mkdir ~/bin && ln -s $(command -v git) $(command -v sh) ~/bin");
    world.set("browser.executable", "/nowhere/chrome");
    world.model.script(
        "bare",
        [
            create(json!({ "path": "a.docx", "markdown": "Hello" })),
            create(json!({ "path": "a.pdf", "markdown": "Hello" })),
            create(json!({ "path": "a.xlsx", "sheets": [{ "rows": [[1]] }] })),
            call("render_page", json!({ "path": "a.xlsx" })),
        ],
    );

    world.stell(["exec", "bare"]).env("PATH", world.home.join("bin")).run().success();

    assert_contains(world.model.told("bare", 0), "apt install pandoc");
    assert_contains(world.model.told("bare", 1), "browser.executable is /nowhere/chrome");
    assert_contains(world.model.told("bare", 2), "Created a.xlsx");
    assert_contains(world.model.told("bare", 3), "apt install poppler-utils");
    world.stell(["undo", &world.session("bare").id]).run().success();
    assert!(!world.exists("a.xlsx"));
}
