//! Fetching a session's work, and its long lists.

use futures::TryStreamExt;
use stell_proto::v1::checkpoint_service_client::CheckpointServiceClient;
use stell_proto::v1::{ListCheckpointsRequest, PullRequest, PullResponse};

use super::*;

/// Its `seq`, and each file in a line.
fn pull(client: &Client, session: &Session, after_seq: u64) -> (u64, Vec<String>) {
    let request = PullRequest { session: session.id.clone(), after_seq };
    let stream = rpc!(client, CheckpointServiceClient.pull(request)).unwrap();
    let responses: Vec<PullResponse> = client.wait(stream.try_collect()).unwrap();
    let describe = |responses: &[PullResponse]| {
        let file = responses[0].file.as_ref().unwrap();
        let data = String::from_iter(responses.iter().map(|it| String::from_utf8_lossy(&it.data)));
        assert_eq!(data.len() as u64, file.old_size + file.new_size);
        let (path, (old, new)) =
            (String::from_utf8_lossy(&file.path), data.split_at(file.old_size as usize));
        let mark = if file.is_protected { "!" } else { "" };
        format!("{path}{mark}: {:?} {old:.9} > {:?} {new:.9}", file.old_kind(), file.new_kind())
    };
    let files = responses[1..].chunk_by(|_, next| next.file.is_none()).map(describe);
    (responses[0].seq, files.collect())
}

#[test]
fn work_comes_as_whole_files_whether_or_not_it_is_committed_and_then_only_what_is_new() {
    let world = World::new();
    world.set("sandbox.protect", json!(["deploy/**"]));
    let first = "printf one >a; git add a; git commit -qm A; rm README.md; ln -s a link; \
                 head -c 600000 /dev/zero | tr '\\0' x >long";
    let second = "printf two >a; chmod +x a; d=deploy; mkdir $d; printf go >$d/run; \
                  mkdir .ſTell; printf on >.ſTell/x";
    world.model.script("work", [shell(first), say("One."), shell(second), say("Two.")]);
    let (_server, _) = serve(&mut serve_command(&world));
    let client = dial(&issue(&world, []));
    world.stell(["exec", "--worktree", "work"]).run().success();
    let session = world.session("work");

    let (seq, files) = pull(&client, &session, 0);

    assert_eq!(
        files,
        [
            "README.md: File # A proje > Unspecified ",
            "a: Unspecified  > File one",
            "link: Unspecified  > Link a",
            "long: Unspecified  > File xxxxxxxxx",
        ]
    );
    assert_eq!(pull(&client, &session, seq).1, [""; 0]);
    world.stell(["exec", "--session", &session.id, "more"]).run().success();
    let news = [
        // On a laptop that ignores case, this is `.stell/x`.
        ".ſTell/x!: Unspecified  > File on",
        "a: File one > Executable two",
        "deploy/run!: Unspecified  > File go",
    ];
    assert_eq!(pull(&client, &session, seq).1, news);

    let page = |page_size, page_token| {
        let request = ListCheckpointsRequest { session: session.id.clone(), page_size, page_token };
        rpc!(client, CheckpointServiceClient.list_checkpoints(request)).unwrap()
    };
    let (all, start) = (page(0, String::new()).checkpoints, page(2, String::new()));
    assert_eq!(start.checkpoints, all[..2]);
    assert_eq!(page(0, start.next_page_token).checkpoints, all[2..]);
}
