//! Chinese, Japanese and Korean in Markdown, whose rules expect spaces around words.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Tag, TagEnd};
use regex::{Captures, Regex};

/// A noncharacter, which the parser takes for a letter.
const PAD: char = '\u{fdd0}';
const PAD_IN_LINKS: &str = "%EF%B7%90";

/// What no emphasis starts with. One may start as `.NET` does.
static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:[，。、；：！？）」』】》”’,;:!?)]|\.+(?:[^.A-Za-z/]|$))";
    Regex::new(pattern).expect("the pattern is valid")
});
static EMPHASIS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\*+|~~+").expect("the pattern is valid"));

/// CommonMark ends no emphasis between punctuation and a letter, as in `**注意：**请`, and starts
/// none between a letter and punctuation. So such punctuation is padded until it has been parsed.
pub(super) fn pad_emphasis(markdown: &str) -> String {
    let pad = |found: &Captures<'_>| {
        let marks = found.get_match();
        let before = markdown[..marks.start()].chars().next_back().unwrap_or(' ');
        let rest = &markdown[marks.end()..];
        let after = rest.chars().next().unwrap_or(' ');
        // One star, as in `(a+b)*系数`, is more often a product.
        let needs_pad = |sign: char, letter: char| {
            !(sign.is_alphanumeric() || sign.is_whitespace() || r"\_*~".contains(sign))
                && letter.is_alphanumeric()
                && (is_unspaced(sign) || marks.len() > 1 && is_cjk(letter))
        };
        match marks.as_str() {
            // A star beside a comma marks a form's field, or masks a name.
            "*" if "、，".contains(before) => "*".to_owned(),
            marks if needs_pad(before, after) => format!("{PAD}{marks}"),
            marks if needs_pad(after, before) && !CLOSING.is_match(rest) => {
                format!("{marks}{PAD}")
            }
            marks => marks.to_owned(),
        }
    };
    EMPHASIS.replace_all(markdown, pad).into_owned()
}

pub(super) fn unpad(html: &str) -> String {
    html.replace(PAD, "").replace(PAD_IN_LINKS, "")
}

/// A line that is wrapped within Chinese or Japanese goes on without a space.
pub(super) fn join_lines(events: &mut [Event<'_>]) {
    let is_shared = |sign: char| "“”‘’…—".contains(sign);
    for index in 0..events.len() {
        let (before, [Event::SoftBreak, after @ ..]) = events.split_at(index) else { continue };
        let last = before.iter().rev().find_map(text_of).and_then(|text| text.chars().next_back());
        let next = after.iter().find_map(text_of).and_then(|text| text.chars().next());
        let ends = [last, next].map(|end| end.unwrap_or(' '));
        if ends.iter().all(|&it| is_unspaced(it) || is_shared(it))
            && !ends.into_iter().all(is_shared)
        {
            events[index] = Event::Text("".into());
        }
    }
}

/// There is none for what only marks up the text beside it.
fn text_of<'a>(event: &'a Event<'_>) -> Option<&'a str> {
    match event {
        Event::Text(text) | Event::Code(text) => Some(text),
        Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. })
        | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link) => {
            None
        }
        _ => Some(""),
    }
}

/// Ideographs, kana and their punctuation.
fn is_unspaced(letter: char) -> bool {
    matches!(u32::from(letter), 0x2e80..=0x312f | 0x3190..=0x9fff | 0xf900..=0xfaff | 0xff00..=0xff9f | 0x2_0000..=0x3_ffff)
}

fn is_cjk(letter: char) -> bool {
    is_unspaced(letter) || ('가'..='힣').contains(&letter)
}

#[cfg(test)]
mod tests {
    use crate::press::from_markdown;

    fn assert_paragraphs(cases: &[(&str, &str)]) {
        for (markdown, html) in cases {
            assert_eq!(from_markdown(markdown), format!("<p>{html}</p>\n"));
        }
    }

    #[test]
    fn emphasis_needs_no_space_beside_cjk_text() {
        assert_paragraphs(&[
            ("**注意：**请先备份。", "<strong>注意：</strong>请先备份。"),
            ("是**“甲”**和*「乙」*の", "是<strong>“甲”</strong>和<em>「乙」</em>の"),
            ("~~旧。~~新 **`a`**를", "<del>旧。</del>新 <strong><code>a</code></strong>를"),
            ("`：**请` [a](：**b)", "<code>：**请</code> <a href=\"%EF%BC%9A**b\">a</a>"),
            ("用**.NET**和**../a**。", "用<strong>.NET</strong>和<strong>../a</strong>。"),
            ("张**.李**.", "张**.李**."),
            ("张**，李**，王**。", "张**，李**，王**。"),
            ("姓名*、电话*。必填：*甲、*乙", "姓名*、电话*。必填：*甲、*乙"),
            (r"(a)*甲+(b)*乙 \*\*丙 **a:**b", "(a)*甲+(b)*乙 **丙 **a:**b"),
        ]);
    }

    #[test]
    fn only_a_script_with_spaces_gets_one_where_a_line_ends() {
        assert_paragraphs(&[
            ("一\n二。\n**三**\n“四”", "一二。<strong>三</strong>“四”"),
            ("一\none”\n“한\n글", "一\none”\n“한\n글"),
        ]);
    }
}
