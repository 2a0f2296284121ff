//! No secret is stored, and talk about secrets is.

use std::fs;
use std::path::Path;

use stell_memory::{Error, Kind, Proposal, Secrets};

use crate::Scene;

#[test]
fn a_secret_gives_way_to_a_mark() {
    // Put together here, so that no scanner takes this file for a leak.
    let filler = "a1".repeat(18);
    let shaped = ["sk-ant-", "ghp_", "github_pat_", "glpat-", "xoxb-", "AIza", "hf_"];
    let shaped = shaped.map(|start| ("Use % there.", format!("{start}{filler}")));
    let pem = format!("-----BEGIN RSA {0}-----\nabc\n-----END RSA {0}-----", "PRIVATE KEY");
    let others = [
        ("密钥%很重要", format!("sk-{filler}")),
        ("id %", format!("AKIA{}", "Z9".repeat(8))),
        ("Send %.", format!("eyJ{filler}.{filler}.{filler}")),
        ("Before\n%\nafter", pem),
        ("Authorization: Bearer %", filler.clone()),
        ("{\"api_key\": \"%\"}", filler.clone()),
        ("The secret token: %", filler.clone()),
        ("Run deploy --token % first", filler.clone()),
        ("postgres://app:%@db/main", "pw".into()),
        ("The password for the staging database is %.", "hunter22".into()),
        ("Log in with password % today", "hunter22".into()),
        ("export DB_PASSWORD=% first", "swordfish".into()),
        ("SENTRY_KEY=%", "0123abcd".repeat(4)),
        ("password: %", "$ecr3tPass".into()),
        ("Try curl -s -u admin:% localhost", "Tr0ub4dor3".into()),
        ("mysql -u root -p% shop", "S3cretPw9".into()),
        ("**Password:** %", "swordfish".into()),
        ("数据库密码是%，别忘了", "abc12345".into()),
        ("Sign with % always", "q7Zp3Lx9Rt2Vb8Nm4Kc6Hs1Wd5Yf0GjA".into()),
    ];
    for (frame, secret) in shaped.into_iter().chain(others) {
        let clean = Secrets::default().redact(&frame.replace('%', &secret));
        assert_eq!(clean, frame.replace('%', "[secret]"));
        assert!(!Secrets::default().are_in(&clean), "{clean}");
    }
}

#[test]
fn talk_about_secrets_is_none() {
    for text in [
        "The password is stored in Vault, under secret/staging.",
        "The API key is in $OPENAI_API_KEY; the token is GITHUB_TOKEN_2024.",
        "mysql -P3306 -p shop, or curl -u admin:$PASSWORD with CACHE_KEY=users",
        "password: ask the person on call",
        "password = os.environ.get(name)",
        "Set max_tokens=200000; a token is 4 bytes.",
        "postgres://app:${DB_PASSWORD}@db/main and ssh://git@host:22/x",
        "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b, run 123e4567-e89b-12d3-a456-426614174000.",
        "See https://docs.example.com/d/q7Zp3Lx9Rt2Vb8Nm4Kc6Hs1Wd5Yf0GjA/edit",
        "Use src/main/java/OAuth2AuthorizationRequestRedirectFilter.java for task-queue-worker-settings-v2.",
        "密码保存在Vault里，不要写进代码。",
    ] {
        assert_eq!(Secrets::default().redact(text), text);
    }
}

#[test]
fn no_way_in_takes_a_secret() {
    let scene = Scene::new();
    let (library, secret) = (&scene.library, "It is correct horse battery.");
    library.add(Kind::User, "Plain.").unwrap();
    let reasoned = Proposal { reason: secret.into(), ..scene.proposal("Fine.", &[]) };
    library.propose(reasoned).unwrap();
    let waiting = library.candidates().unwrap().items.remove(0);
    assert!(matches!(library.propose(scene.proposal(secret, &[])), Err(Error::Secret)));
    assert!(matches!(library.accept(&waiting.id, Some(secret)), Err(Error::Secret)));
    assert!(matches!(library.add(Kind::User, secret), Err(Error::Secret)));
    assert!(matches!(library.edit("plain", secret), Err(Error::Secret)));
    assert!(holds(scene.root.path(), "Fine.") && !holds(scene.root.path(), "horse"));
}

#[test]
fn a_secret_written_by_hand_spreads_nowhere() {
    let scene = Scene::new();
    scene.write("project/db.md", "The staging password is hunter22.");
    assert_eq!(scene.recall("staging"), ["The staging password is [secret]."]);
    assert!(scene.library.list().unwrap().warnings[0].contains("db.md holds a secret"));
    let forget = scene.propose("", &["db"]);
    scene.library.accept(&forget.id, None).unwrap();
    assert!(holds(scene.root.path(), "staging") && !holds(scene.root.path(), "hunter22"));
}

#[cfg(test)]
fn holds(path: &Path, text: &str) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), text)),
        Err(_) => String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text),
    }
}
