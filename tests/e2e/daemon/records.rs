//! What was sent to a model, and what lies beside a log.

use stell_proto::v1::part::Kind;
use stell_proto::v1::record_service_client::RecordServiceClient;
use stell_proto::v1::{GetRequestRequest, ModelRequest, ReadImageRequest, ReadResultRequest};
use tonic::Code;

use super::client::{Client, rpc};
use crate::harness::*;

const GIF: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

/// Its tools' names, and then its texts without the white space by which a dialect joins them.
fn gist(request: &ModelRequest) -> (Vec<String>, String) {
    let parts = request.messages.iter().flat_map(|message| &message.parts);
    let texts = parts.filter_map(|part| match part.kind.as_ref()? {
        Kind::Text(text) => Some(text),
        Kind::Result(result) => Some(&result.output),
        _ => None,
    });
    let words = [&request.system].into_iter().chain(texts).flat_map(|it| it.split_whitespace());
    (request.tools.iter().map(|tool| tool.name.clone()).collect(), words.collect())
}

fn gist_on_the_wire(request: &Request) -> (Vec<String>, String) {
    let tools = request.body["tools"].as_array().unwrap().iter();
    let texts = request.messages().iter().filter_map(|message| message["content"].as_str());
    let names = tools.map(|tool| tool["function"]["name"].as_str().unwrap().to_owned());
    (names.collect(), texts.flat_map(str::split_whitespace).collect())
}

#[test]
fn each_request_is_rebuilt_as_the_provider_got_it_across_an_undo_a_fork_and_new_settings() {
    let world = World::new();
    world
        .model
        .script("work", [shell("echo one"), say("First."), shell("echo two"), say("Second.")]);
    world.exec("work").success();
    let session = world.session("work");
    let prompt = |id: &str, words| world.stell(["exec", "--session", id, words]).run().success();
    prompt(&session.id, "regretted");
    world.stell(["undo", &session.id]).run().success();
    world.set("tools.disabled", json!(["glob"]));
    let fork =
        world.session_by_id(world.stell(["fork", &session.id]).run().success().stdout.trim());
    prompt(&session.id, "instead");
    prompt(&fork.id, "elsewhere");
    let client = Client::connect(&world);

    let events = [session.all("model.completed"), fork.all("model.completed")].concat();
    let rebuilt = events.into_iter().map(|event| {
        let request = GetRequestRequest { session: event.session, seq: event.seq.unwrap() };
        let response = rpc!(client, RecordServiceClient.get_request(request)).unwrap();
        assert_eq!((response.model.as_str(), response.warnings), ("scripted/model", vec![]));
        gist(&response.request.unwrap())
    });

    let sent: Vec<_> = world.model.requests("work").iter().map(gist_on_the_wire).collect();
    assert_eq!(Vec::from_iter(rebuilt), sent);
    assert_eq!((sent.len(), sent[0].0.len()), (8, sent[7].0.len() + 1));
    let too_early = GetRequestRequest { session: session.id, seq: 1 };
    assert_eq!(
        rpc!(client, RecordServiceClient.get_request(too_early)).unwrap_err().code(),
        Code::NotFound
    );
}

#[test]
fn an_image_and_all_of_a_long_result_can_be_read_and_nothing_else() {
    let world = World::new();
    world.set("providers.scripted.context_window", 12_000);
    world.write("a.gif", GIF);
    world.model.script("look", [shell("seq 3000")]);
    world.stell(["exec", "--image", "a.gif", "look"]).run().success();
    let (session, client) = (world.session("look"), Client::connect(&world));
    let image = |blob: &str| {
        rpc!(client, RecordServiceClient.read_image(ReadImageRequest { blob: blob.into() }))
    };
    let result = |seq, offset| {
        let request = ReadResultRequest { session: session.id.clone(), seq, offset };
        rpc!(client, RecordServiceClient.read_result(request))
    };

    let read =
        image(session.all("user.message")[0].data["images"][0]["blob"].as_str().unwrap()).unwrap();
    assert_eq!((&read.data[..], read.media_type.as_str()), (GIF, "image/gif"));
    for other in ["../token", "", session.all("context.built")[0].text("tools")] {
        assert_eq!(image(other).unwrap_err().code(), Code::NotFound);
    }

    let done = session.only("tool.completed");
    let whole = result(done.seq.unwrap(), 0).unwrap();
    assert_lacks(done.text("output"), "\n1500\n");
    assert_contains(String::from_utf8_lossy(&whole.data), world.sh("seq 3000"));
    assert_eq!(result(done.seq.unwrap(), 10).unwrap().data, whole.data[10..]);
    assert_eq!(result(done.seq.unwrap(), u64::MAX).unwrap().data.len(), 0);
    assert_eq!(result(1, 0).unwrap_err().code(), Code::NotFound);
}
