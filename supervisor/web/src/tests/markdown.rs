//! HTML, ordinary and extreme.

use super::*;
use crate::markdown::{self, MAX_DEPTH};

#[test]
fn a_page_keeps_its_text_and_structure_and_loses_the_rest() {
    let html = "<style>p{}</style><script>run()</script><h1>Title</h1>\
        <p>See <a href=/next>this</a> <img alt=logo src='data:image/png;base64,AAAA'>\
        <ul><li>one<li>two</ul><pre><code class=language-rust>a < b</code></pre>\
        <table><tr><th>Name<th>Type<tr><td><code>x</code><td>a|b</table>";
    assert_eq!(
        markdown::of(html).unwrap(),
        "# Title\n\nSee [this](/next) logo\n\n* one\n* two\n\n```rust\na < b\n```\n\n\
         | Name | Type |\n|---|---|\n| `x` | a\\|b |"
    );
}

#[test]
fn a_table_that_only_lays_out_code_keeps_its_lines() {
    let html = "<table><tr><td>1<td><pre><code>a\n  b</code></pre></table>";
    assert_eq!(markdown::of(html).unwrap(), "1\n\n```\na\n  b\n```");
}

#[test]
fn one_wide_cell_does_not_widen_every_row() {
    let html = format!("<table><tr><th>{}{}", "w".repeat(10_000), "<tr><td>x".repeat(1_000));
    assert!(markdown::of(&html).unwrap().len() < html.len());
}

#[test]
fn nesting_is_converted_up_to_the_limit_and_no_further() {
    for (tags, levels) in [("<div>", 1), ("<ul><li>", 2), ("<b>", 1), ("<table><td>", 4)] {
        let nested = |depth: usize| markdown::of(&(tags.repeat(depth / levels) + "core"));
        assert_has(&nested(MAX_DEPTH - 4).unwrap(), "core");
        assert_eq!(nested(500_000), None);
    }
}

#[test]
fn a_small_page_that_would_grow_huge_is_not_converted() {
    let reopened = format!("<p><a href='{}'>{}", "x".repeat(100_000), "<p>x".repeat(100_000));
    let indented = format!("{}<pre>{}", "<blockquote>".repeat(150), "x\n".repeat(1_000_000));
    assert!(markdown::of(&reopened).is_none() && markdown::of(&indented).is_none());
}

#[tokio::test]
async fn a_page_that_is_not_converted_is_shown_as_html() {
    let text = shown("content-type: text/html", ("<div>".repeat(1_000) + "core").as_bytes()).await;
    assert_has(&text, "<div>core");
    assert_has(&text, "too intricate");
}
