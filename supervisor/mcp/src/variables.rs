//! `${NAME}` and `${NAME:-DEFAULT}` in a server's settings. `$${` stands for `${`.

use crate::ServerSettings;

/// A variable that has neither a value nor a default.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("its settings use the variable {0}, which is not set")]
pub struct UnsetVariable(pub String);

impl ServerSettings {
    /// These settings with each variable replaced by its value.
    pub fn expanded(
        &self,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, UnsetVariable> {
        let mut settings = self.clone();
        for text in settings.texts() {
            *text = expand(text, &variable)?;
        }
        settings.headers.retain(|_, value| !value.is_empty());
        Ok(settings)
    }

    /// Makes `${` plain text, for settings from a source that has no variables.
    pub fn keep_literal(&mut self) {
        for text in self.texts() {
            *text = text.replace("${", "$${");
        }
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let Self { command, args, cwd, env, url, headers, oauth, .. } = self;
        let single = [command, cwd, url, &mut oauth.client_id, &mut oauth.client_secret];
        single.into_iter().flatten().chain(args).chain(env.values_mut()).chain(headers.values_mut())
    }
}

fn expand(text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<String, UnsetVariable> {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${") {
        let escaped = before.strip_suffix('$');
        done += escaped.unwrap_or(before);
        let Some((name, default, after)) = reference(after).filter(|_| escaped.is_none()) else {
            done += "${";
            rest = after;
            continue;
        };
        let value = variable(name).filter(|value| !value.is_empty() || default.is_none());
        done += value.as_deref().or(default).ok_or_else(|| UnsetVariable(name.to_owned()))?;
        rest = after;
    }
    Ok(done + rest)
}

/// Splits what follows `${` into a name, its default and the text after the `}`.
fn reference(text: &str) -> Option<(&str, Option<&str>, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?;
    let (name, rest) = text.split_at(end);
    if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    match rest.strip_prefix(":-") {
        Some(rest) => rest.split_once('}').map(|(default, after)| (name, Some(default), after)),
        None => rest.strip_prefix('}').map(|after| (name, None, after)),
    }
}
