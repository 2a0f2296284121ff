//! Text with placeholders, each written as `{{name}}`.

use std::sync::LazyLock;

use regex::Regex;

/// A placeholder, or `{{{{`, which stands for `{{`.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{\{\{|\{\{ *([\w&&[^\d]][\w-]*) *\}\}").expect("the pattern is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    /// A parameter's name, or once it is filled in, its value.
    Slot(&'a str),
}

/// Braces around anything but a name are text, as in `{{.Id}}`.
pub(super) fn pieces(template: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for found in MARK.captures_iter(template) {
        let whole = found.get_match();
        pieces.push(Piece::Text(&template[done..whole.start()]));
        pieces.push(found.get(1).map_or(Piece::Text("{{"), |name| Piece::Slot(name.as_str())));
        done = whole.end();
    }
    pieces.push(Piece::Text(&template[done..]));
    pieces
}

pub(super) fn names(template: &str) -> impl Iterator<Item = &str> {
    MARK.captures_iter(template).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// Where the first placeholder of this name begins.
pub(super) fn find(text: &str, name: &str) -> Option<usize> {
    let mut found = MARK.captures_iter(text);
    Some(found.find(|it| it.get(1).is_some_and(|it| it.as_str() == name))?.get_match().start())
}

impl<'a> Piece<'a> {
    pub(super) fn as_str(&self) -> &'a str {
        let (Self::Text(text) | Self::Slot(text)) = self;
        text
    }
}
