//! Handing out a long list a page at a time.

use stell_proto::Problem;

/// One page, and the token for the next. That names the page's first item, so items that come or go
/// before it shift nothing.
pub(super) fn page<T>(
    mut items: Vec<T>,
    size: u32,
    token: &str,
    key: impl Fn(&T) -> String,
) -> Result<(Vec<T>, String), Problem> {
    if !token.is_empty() {
        let start = items.iter().position(|item| key(item) == token).ok_or_else(|| {
            Problem::invalid("the `page_token` is wrong, or names an item that has gone")
                .hint("start again from the first page")
        })?;
        items.drain(..start);
    }
    let size = if size == 0 { usize::MAX } else { size as usize };
    let next = items.get(size).map(key).unwrap_or_default();
    items.truncate(size);
    Ok((items, next))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_add_up_to_the_list_also_if_it_grows_at_its_front() {
        let of = |items: &[u8], size, token| page(items.to_vec(), size, token, u8::to_string);

        assert_eq!(of(&[3, 2, 1], 2, ""), Ok((vec![3, 2], "1".into())));
        assert_eq!(of(&[4, 3, 2, 1], 2, "1"), Ok((vec![1], String::new())));
        assert_eq!(of(&[3, 2, 1], 0, ""), Ok((vec![3, 2, 1], String::new())));
        assert!(of(&[3, 2], 2, "1").is_err());
    }
}
