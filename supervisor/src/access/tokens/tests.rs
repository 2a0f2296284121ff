use futures::FutureExt;

use super::*;

fn scratch() -> (tempfile::TempDir, Home) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path().into());
    fs::write(home.token_file(), "owners").unwrap();
    (folder, home)
}

fn expire_all(tokens: &Tokens) {
    let expire = |all: &mut Vec<Token>| {
        all.iter_mut().for_each(|token| token.expires_ms = 1);
        Ok(())
    };
    tokens.change(expire).unwrap();
}

#[test]
fn a_token_outlives_its_supervisor_as_a_hash() {
    let (_folder, home) = scratch();
    let (_, secret) = Tokens::new(&home).create("phone", TokenScope::Answer, 0).unwrap();

    let next = Tokens::new(&home);

    assert_eq!(next.find(&secret).unwrap().scope, TokenScope::Answer);
    let (stored, hashed) = (fs::read_to_string(&next.file).unwrap(), hash(&secret));
    assert!(stored.contains(&hashed) && !stored.contains(&secret["stell_".len()..]));
    for wrong in ["", "owners", &secret[1..], &hashed] {
        assert_eq!(next.find(wrong).unwrap_err().code, Code::Unauthenticated);
    }
}

#[test]
fn the_token_of_serve_stays_the_same_until_it_is_revoked_or_has_expired() {
    let (_folder, home) = scratch();
    let first = Tokens::new(&home).for_serve().unwrap();
    let tokens = Tokens::new(&home);
    assert_eq!(tokens.for_serve().unwrap(), first);

    tokens.revoke(SERVE).unwrap();
    let second = tokens.for_serve().unwrap();
    expire_all(&tokens);
    let third = tokens.for_serve().unwrap();

    assert_eq!([first, second, third].map(|it| tokens.find(&it).is_ok()), [false, false, true]);
}

#[tokio::test]
async fn a_token_lapses_by_its_own_end_and_by_no_others() {
    let (_folder, home) = scratch();
    let tokens = Tokens::new(&home);
    let [revoked, expired] = ["a", "b"]
        .map(|name| tokens.find(&tokens.create(name, TokenScope::Watch, 0).unwrap().1).unwrap());
    let (mut revoked, mut expired) =
        (tokens.lapse(&revoked).boxed(), tokens.lapse(&expired).boxed());
    assert_eq!((&mut revoked).now_or_never(), None);

    tokens.revoke("a").unwrap();
    assert!(revoked.await.message.contains("revoked"));
    assert_eq!((&mut expired).now_or_never(), None);

    expire_all(&tokens);
    assert!(expired.await.message.contains("expired"));
}

#[test]
fn a_name_is_taken_until_its_token_has_expired_and_bad_terms_are_refused() {
    let (_folder, home) = scratch();
    let tokens = Tokens::new(&home);
    let create =
        |name, seconds| tokens.create(name, TokenScope::Full, seconds).map_err(|it| it.code);
    create("ci", 0).unwrap();

    assert_eq!(create("ci", 0), Err(Code::AlreadyExists));
    for (name, seconds) in [("a b", 0), (SERVE, 0), ("long", u64::MAX)] {
        assert_eq!(create(name, seconds), Err(Code::InvalidArgument));
    }
    expire_all(&tokens);
    create("ci", 0).unwrap();
    assert_eq!(tokens.list().unwrap().len(), 1);
}

#[test]
fn a_newer_file_is_refused_and_left_as_it_is() {
    let (_folder, home) = scratch();
    let tokens = Tokens::new(&home);
    fs::write(&tokens.file, r#"{"v":2}"#).unwrap();

    assert!(tokens.for_serve().unwrap_err().message.contains("from a newer stell"));
    assert_eq!(fs::read_to_string(&tokens.file).unwrap(), r#"{"v":2}"#);
}
