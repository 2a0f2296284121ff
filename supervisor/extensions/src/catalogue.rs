//! A list of names and descriptions for the model, which says less of each as there are more.

use crate::words::shorten;

const DESCRIPTION_BYTES: [usize; 4] = [1024, 300, 150, 60];

/// `entries` are names and descriptions, those that matter most first.
pub(crate) fn render(entries: &[(&str, &str)], max_bytes: usize) -> String {
    let described = |width| {
        let mut text = String::new();
        for (name, description) in entries {
            text += &format!("- {name}: {}\n", shorten(description, width));
            if text.len() > max_bytes {
                return None;
            }
        }
        Some(text)
    };
    DESCRIPTION_BYTES.into_iter().find_map(described).unwrap_or_else(|| names(entries, max_bytes))
}

fn names(entries: &[(&str, &str)], max_bytes: usize) -> String {
    let all = entries.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ") + "\n";
    if all.len() <= max_bytes {
        return all;
    }
    let rest = |count: usize| format!("({count} not listed)\n");
    let Some(room) = max_bytes.checked_sub(rest(entries.len()).len()) else {
        return String::new();
    };
    let mut text = String::new();
    let mut left = entries.len();
    for (name, _) in entries {
        if text.len() + name.len() + ", ".len() > room {
            break;
        }
        text += &format!("{name}, ");
        left -= 1;
    }
    text + &rest(left)
}
