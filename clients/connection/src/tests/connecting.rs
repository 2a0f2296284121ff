//! Finding, starting and replacing a supervisor.

use std::fs;
use std::os::fd::AsRawFd;

use stell_proto::VERSION;
use tonic::Code;

use super::fake::Fake;

const NEVER: &str = "echo 'a supervisor was started' >&2; exit 1";

#[tokio::test]
async fn a_running_supervisor_is_used_only_with_its_token() {
    let fake = Fake::new();
    fake.listen("supervisor.sock");
    let connector = fake.connector(NEVER);
    assert_eq!(connector.connect().await.unwrap().warning(), None);

    fs::write(fake.home().token_file(), "guess").unwrap();
    assert_eq!(connector.connect().await.unwrap_err().code, Code::Unauthenticated);
}

#[tokio::test]
async fn looking_for_a_supervisor_starts_none() {
    assert!(Fake::new().connector(NEVER).find().await.unwrap().is_none());
}

#[tokio::test]
async fn a_supervisor_is_started_with_nothing_of_the_clients() {
    let fake = Fake::new();
    fake.listen("later.sock");
    // Unlike the standard library's, this descriptor would survive an exec.
    let inherited = nix::unistd::dup(fs::File::open("/dev/null").unwrap()).unwrap();
    let script = format!(
        r#"{{ echo "$* in $PWD ${{CARGO_PKG_NAME:-clean}}"; ls /dev/fd/{}; }} > "$STELL_HOME/seen"
           mv "$STELL_HOME/later.sock" "$STELL_HOME/supervisor.sock"; echo ready"#,
        inherited.as_raw_fd()
    );
    fake.connector(&script).connect().await.unwrap();
    let seen = fs::read_to_string(fake.home().path().join("seen")).unwrap();
    assert_eq!(seen, "serve --on-demand in / clean\n");
}

#[tokio::test]
async fn a_supervisor_that_cannot_start_has_its_error_and_hint_passed_on() {
    let fake = Fake::new();
    let connector = fake.connector(r"printf 'error: no room\nhint: make some\n' >&2; exit 2");
    let problem = connector.connect().await.unwrap_err();
    assert_eq!(problem.code, Code::InvalidArgument);
    assert_eq!(problem.message, "cannot start the supervisor: no room");
    assert_eq!(problem.hint.unwrap(), "make some");
}

#[tokio::test]
async fn a_supervisor_that_is_killed_as_it_starts_is_started_again_but_not_for_ever() {
    let fake = Fake::new();
    assert_eq!(fake.connector("kill -9 $$").connect().await.unwrap_err().code, Code::Unavailable);

    fake.listen("later.sock");
    let script = r#"cd "$STELL_HOME"; mkdir tried 2>/dev/null && kill -9 $$
                    mv later.sock supervisor.sock; echo ready"#;
    fake.connector(script).connect().await.unwrap();
}

#[tokio::test]
async fn a_session_is_looked_up_in_the_next_supervisor_if_this_one_has_died() {
    let fake = Fake::new();
    fake.listen("supervisor.sock");
    let connection = fake.connector(NEVER).connect().await.unwrap();
    fake.die();
    // Only a supervisor that is alive can refuse.
    assert_eq!(connection.session("a").await.unwrap_err().code, Code::Unimplemented);
}

#[tokio::test]
async fn an_older_supervisor_is_replaced_only_once_it_is_idle() {
    let fake = Fake::new();
    fake.listen("supervisor.sock");
    let connector = fake.connector("echo ready");
    fake.state.lock().unwrap().version = "0.0.1".to_owned();

    fake.state.lock().unwrap().busy = true;
    assert!(connector.connect().await.unwrap().warning().unwrap().contains("0.0.1"));

    fake.state.lock().unwrap().busy = false;
    assert_eq!(connector.connect().await.unwrap().status().version, VERSION);
}

#[tokio::test]
async fn a_newer_supervisor_is_left_alone() {
    let fake = Fake::new();
    fake.listen("supervisor.sock");
    fake.state.lock().unwrap().version = "999.0.0".to_owned();
    assert_eq!(fake.connector(NEVER).connect().await.unwrap().status().version, "999.0.0");
}
