//! A session's files as they were, and what git says of them now.

use stell_proto::v1::file_service_client::FileServiceClient;
use stell_proto::v1::{
    EntryKind, GetGitStatusRequest, GetGitStatusResponse, ListFilesRequest, ReadFileRequest,
};
use tonic::{Code, Status};

use super::client::{Client, caller, rpc};
use crate::harness::*;

in_every_sandbox!(git_status_works_in_mid_turn_in_each_workspace_and_changes_nothing);

fn read(client: &Client, session: &Session, seq: u64, path: &str) -> Result<String, Status> {
    let request =
        ReadFileRequest { session: session.id.clone(), seq, path: path.into(), offset: 0 };
    rpc!(client, FileServiceClient.read_file(request)).map(|it| String::from_utf8(it.data).unwrap())
}

fn status(world: &World, session: &Session) -> Result<GetGitStatusResponse, Status> {
    let request = GetGitStatusRequest { session: session.id.clone(), caller: caller(world) };
    let client = Client::connect(world);
    rpc!(client, FileServiceClient.get_git_status(request))
}

fn changes(status: &GetGitStatusResponse) -> Vec<String> {
    let changes = status.changes.iter();
    changes.map(|it| format!("{}|{}|{}|{}", it.staged, it.unstaged, it.path, it.from)).collect()
}

#[test]
fn files_are_listed_and_read_as_they_were_after_any_event() {
    let world = World::new();
    world.write(".env", "SECRET=1\n");
    world.set("sandbox.hide", json!([".env"]));
    let first = shell("mkdir src; echo one > src/a; ln -s /etc/passwd link");
    world.model.script("work", [first, shell("echo two > src/a; rm README.md")]);
    world.exec("work").success();
    world.write("src/a", "the user's\n");
    let (session, client) = (world.session("work"), Client::connect(&world));
    let between = session.all("tool.completed")[0].seq.unwrap();
    let list = |seq, path: &str| {
        let request = ListFilesRequest { session: session.id.clone(), seq, path: path.into() };
        let entries = rpc!(client, FileServiceClient.list_files(request)).unwrap().entries;
        Vec::from_iter(entries.iter().map(|it| (it.path.clone(), it.kind(), it.size)))
    };
    let entry = |path: &str, kind, size| (path.to_owned(), kind, size);

    let readme = entry("README.md", EntryKind::File, 12);
    assert_eq!(list(1, ""), std::slice::from_ref(&readme));
    assert_eq!(
        list(between, ""),
        [entry("src", EntryKind::Folder, 0), readme, entry("link", EntryKind::Link, 11)]
    );
    assert_eq!(list(0, "src"), [entry("src/a", EntryKind::File, 4)]);
    assert_eq!(read(&client, &session, between, "src/a").unwrap(), "one\n");
    assert_eq!(read(&client, &session, 0, "src/a").unwrap(), "two\n");
    assert_eq!(read(&client, &session, 0, "link").unwrap(), "/etc/passwd");
    assert_eq!(read(&client, &session, 0, "src").unwrap_err().code(), Code::InvalidArgument);
    for path in ["README.md", ".env", "../.gitconfig", "/etc/passwd", "src/a/b", "a\0b"] {
        assert_eq!(read(&client, &session, 0, path).unwrap_err().code(), Code::NotFound, "{path}");
    }
}

#[test]
fn an_attempt_that_was_passed_over_keeps_its_diff_and_its_files() {
    let world = World::new();
    world.model.script("solve", [shell("pwd > answer")]);
    world.stell(["exec", "--best-of", "2", "--verify", "true", "solve"]).run().success();
    let client = Client::connect(&world);
    let ended = world.sessions().into_iter().flat_map(|it| it.all("task.ended"));
    let attempts = Vec::from_iter(ended.map(|it| world.session_by_id(it.text("child"))));

    assert_eq!(attempts.len(), 2);
    for attempt in attempts {
        let workspace = attempt.only("session.created").text("workspace").to_owned();
        assert!(!world.exists(&workspace));
        assert_contains(
            world.stell(["diff", &attempt.id]).run().success().stdout,
            format!("+{workspace}\n"),
        );
        assert_eq!(read(&client, &attempt, 0, "answer").unwrap(), workspace + "\n");
        assert_contains(status(&world, &attempt).unwrap_err().message(), "has no worktree now");
    }
}

fn git_status_works_in_mid_turn_in_each_workspace_and_changes_nothing(world: World) {
    let gate = Gate::new();
    world.set("sandbox.hide", json!([".env"]));
    world
        .sh("echo a > a; echo s > .env; git add .; git commit -qm More; git mv README.md 'read me'
        git branch -q old HEAD~; git branch -qu old; echo b > a; touch 'new\nline'");
    world.model.script("parent", [task("child")]);
    world.model.script("child", [shell("touch childs"), say("Done.").held(&gate)]);
    let parent = world.detach("parent");
    gate.wait_for(1);
    // Git runs this to compare a file whose size has not changed.
    world.sh(
        "git config filter.f.clean 'touch planted; cat'; echo 'a filter=f' > .git/info/attributes",
    );

    let (top, below) =
        (status(&world, &parent).unwrap(), status(&world, &world.session("child")).unwrap());

    assert_eq!(changes(&top), ["|M|a|", "R||read me|README.md", "|?|new\nline|"]);
    assert_eq!((&*top.branch, &*top.upstream, top.ahead, top.behind), ("main", "old", 1, 0));
    assert_eq!(top.commit, world.sh("git rev-parse HEAD").trim());
    assert!(changes(&below).contains(&"|?|childs|".to_owned()), "{below:?}");
    assert!(!world.exists("planted"));
    world.sh("git status; test -e planted");
}
