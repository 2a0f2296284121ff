//! Go: the user's module cache has the layout of a proxy, so it is asked first and needs no links.

use std::fs;
use std::path::Path;

use crate::{Toolchain, User, Variables, text};

const USUAL_PROXIES: &str = "https://proxy.golang.org,direct";

pub(crate) struct Go;

impl Toolchain for Go {
    fn name(&self) -> &'static str {
        "Go"
    }

    fn variables(&self, caches: &Path, user: &User) -> Variables {
        let first_path = || user.resolve(user.variable("GOPATH")?.split(':').next()?);
        let usual = || first_path().unwrap_or_else(|| user.home.join("go")).join("pkg/mod");
        let theirs =
            file_url(&user.folder("GOMODCACHE").unwrap_or_else(usual).join("cache/download"));
        let proxies = user.variable("GOPROXY").unwrap_or(USUAL_PROXIES);
        let proxies = proxies.strip_prefix(&format!("{theirs},")).unwrap_or(proxies);
        vec![
            ("GOPATH", text(caches.join("go"))),
            ("GOMODCACHE", text(caches.join("go/pkg/mod"))),
            ("GOCACHE", text(caches.join("go/build"))),
            ("GOPROXY", format!("{theirs},{proxies}")),
        ]
    }

    /// The file of `go env -w` is not hidden, but the variables above would outrank it.
    fn public_settings(&self, user: &User) -> Variables {
        let usual =
            if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
        let settings = user.folder("XDG_CONFIG_HOME").unwrap_or_else(|| user.home.join(usual));
        let file = user.folder("GOENV").unwrap_or_else(|| settings.join("go/env"));
        let file = fs::read_to_string(file).unwrap_or_default();
        let setting = |name: &'static str| {
            let value = file.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))?;
            // A proxy that needs a password is out of reach, and the public one is no stand-in.
            let locked = name == "GOPROXY" && value.contains('@');
            Some((name, if locked { "off" } else { value }.to_owned()))
        };
        let names = ["GOPATH", "GOMODCACHE", "GOPROXY"].into_iter();
        names.filter(|name| user.variable(name).is_none()).filter_map(setting).collect()
    }
}

fn file_url(path: &Path) -> String {
    let escape = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("file://{}", text(path).bytes().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use crate::scratch::Scratch;

    #[test]
    fn the_users_modules_come_before_their_proxy() {
        let mut scratch = Scratch::new();
        scratch.write("home/.config/go/env", "GOPROXY=https://p.test\nGOPATH=/ignored\n");
        scratch.set("GOPATH", "/a b,c:/second");
        scratch.environment.extend(scratch.public_settings());
        let proxies = "file:///a%20b%2Cc/pkg/mod/cache/download,https://p.test";
        assert_eq!(scratch.variables()["GOPROXY"], proxies);
    }

    #[test]
    fn a_proxy_with_a_password_is_neither_passed_on_nor_replaced_by_the_public_one() {
        let scratch = Scratch::new();
        scratch.write("home/.config/go/env", "GOPROXY=https://me:secret@p.test\n");
        assert_eq!(scratch.public_settings()["GOPROXY"], "off");
    }
}
