//! A patch as texts before and after, which is how editors take a diff.
//!
//! It reads git's patches and both forms that `apply_patch` takes. A model's line counts are often
//! wrong, which is why this trusts none and why no library will do.

/// One place in one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Hunk {
    pub(crate) path: String,
    /// Unset for a new file.
    pub(crate) old: Option<String>,
    pub(crate) new: String,
    /// The first line that differs, counted from 1 in the new file, if the patch tells.
    pub(crate) line: Option<u32>,
}

pub(crate) fn hunks(patch: &str) -> Vec<Hunk> {
    let lines = Vec::from_iter(patch.trim_end_matches('\n').lines());
    let (mut hunks, mut file) = (Vec::<Hunk>::new(), None);
    let (mut rest, mut is_open, mut has_changed) = (&lines[..], false, false);
    while let [line, after @ ..] = rest {
        rest = after;
        if let Some((header, after)) = header(line, after) {
            (file, rest, is_open) = (Some(header), after, false);
            continue;
        } else if line.starts_with("diff --git ") {
            file = None;
        }
        let Some(file) = &file else { continue };
        let is_heading = line.starts_with("@@");
        if !is_heading && !line.is_empty() && !line.starts_with([' ', '-', '+']) {
            continue;
        } else if is_heading || !is_open {
            hunks.push(Hunk { line: start(line).filter(|_| is_heading), ..file.clone() });
            (is_open, has_changed) = (true, false);
        }
        let Some(hunk) = hunks.last_mut().filter(|_| !is_heading) else { continue };
        let (mark, text) = line.split_at(line.len().min(1));
        has_changed |= matches!(mark, "-" | "+");
        hunk.line = hunk.line.map(|line| line.saturating_add(u32::from(!has_changed)));
        let old = hunk.old.as_mut().filter(|_| mark != "+");
        for side in old.into_iter().chain((mark != "-").then_some(&mut hunk.new)) {
            side.extend([text, "\n"]);
        }
    }
    hunks.retain(|hunk| hunk.old.as_ref() != Some(&hunk.new));
    hunks
}

/// If a file's part begins at `line`: an empty hunk of that file, and the lines after the header.
fn header<'a>(line: &str, after: &'a [&'a str]) -> Option<(Hunk, &'a [&'a str])> {
    let file = |path: &str, is_new: bool| Hunk {
        path: path.trim().to_owned(),
        old: (!is_new).then(String::new),
        ..Hunk::default()
    };
    if let Some((action, path)) = line.strip_prefix("*** ").and_then(|it| it.split_once(" File: "))
    {
        return Some((file(path, action == "Add"), after));
    }
    // Without a heading after them, these are a line that is removed and one that is added.
    let [next, heading, ..] = after else { return None };
    let (old, new) = (line.strip_prefix("--- ")?, next.strip_prefix("+++ ")?);
    let (old, new) = (name(old, "a/"), name(new, "b/"));
    let path = new.as_ref().or(old.as_ref()).filter(|_| heading.starts_with("@@"))?;
    Some((file(path, old.is_none()), &after[1..]))
}

/// The 7 of `@@ -5,2 +7,3 @@`.
fn start(heading: &str) -> Option<u32> {
    let (_, new) = heading.strip_prefix("@@ -")?.split_once(" +")?;
    new.split([',', ' ']).next()?.parse().ok().filter(|&line| line > 0)
}

fn name(field: &str, prefix: &str) -> Option<String> {
    let field = field.split('\t').next().filter(|field| *field != "/dev/null")?;
    let quoted = field.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    let name = quoted.map_or_else(|| field.to_owned(), unquote);
    Some(name.strip_prefix(prefix).unwrap_or(&name).to_owned())
}

/// git escapes as C does, and each byte beyond ASCII in octal.
fn unquote(quoted: &str) -> String {
    let (mut rest, mut name) = (quoted.as_bytes(), Vec::new());
    loop {
        let (byte, after) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ([a, b, c].into_iter().fold(0, |byte, digit| byte * 8 + (digit - b'0')), after)
            }
            [b'\\', b't', after @ ..] => (b'\t', after),
            [b'\\', b'n', after @ ..] => (b'\n', after),
            [b'\\', byte, after @ ..] | [byte, after @ ..] => (*byte, after),
            [] => return String::from_utf8_lossy(&name).into_owned(),
        };
        name.push(byte);
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hunk(path: &str, old: Option<&str>, new: &str, line: Option<u32>) -> Hunk {
        Hunk { path: path.into(), old: old.map(Into::into), new: new.into(), line }
    }

    #[test]
    fn gits_patch_gives_each_place_with_its_line() {
        let patch = "\
diff --git a/q.sql b/q.sql
index 1..2 100644
--- a/q.sql
+++ b/q.sql
@@ -4,3 +7,3 @@ select
 keep
--- old
+++ new
 keep
@@ -20 +23 @@
-last
\\ No newline at end of file
+end
diff --git a/logo.png b/logo.png
GIT binary patch
literal 1

diff --git \"a/caf\\303\\251 \\\"x\\\"\" \"b/caf\\303\\251 \\\"x\\\"\"
new file mode 100644
--- /dev/null
+++ \"b/caf\\303\\251 \\\"x\\\"\"\t
@@ -0,0 +1 @@
+é
diff --git a/gone b/gone
--- a/gone
+++ /dev/null
@@ -1 +0,0 @@
-bye
";
        let expected = [
            hunk("q.sql", Some("keep\n-- old\nkeep\n"), "keep\n++ new\nkeep\n", Some(8)),
            hunk("q.sql", Some("last\n"), "end\n", Some(23)),
            hunk("café \"x\"", None, "é\n", Some(1)),
            hunk("gone", Some("bye\n"), "", None),
        ];
        assert_eq!(hunks(patch), expected);
    }

    #[test]
    fn a_models_patch_needs_no_numbers_and_may_have_crlf() {
        let patch = "\
*** Begin Patch
*** Update File: app.py
*** Move to: main.py
@@ def main():
-    run()

+    run(1)
*** Add File: NOTES.md
+New.
*** End Patch";
        let expected = [
            hunk("app.py", Some("    run()\n\n"), "\n    run(1)\n", None),
            hunk("NOTES.md", None, "New.\n", None),
        ];
        assert_eq!(hunks(patch), expected);
        assert_eq!(hunks(&patch.replace('\n', "\r\n")), expected);
    }
}
