//! Calls that take more than one request, or have a large answer.

use futures::TryStreamExt;
use stell_proto::v1::RunCommandRequest;

use super::fake::Fake;

#[tokio::test]
async fn the_list_of_sessions_goes_on_past_its_first_page() {
    let fake = Fake::new();
    fake.listen("supervisor.sock");
    let connection = fake.connector("exit 1").connect().await.unwrap();

    let ids = connection.list_sessions("q").map_ok(|session| session.id);

    assert_eq!(ids.try_collect::<Vec<_>>().await.unwrap(), ["q", "q+", "q++"]);
}

#[tokio::test]
async fn only_a_report_is_run_and_it_may_have_over_four_mebibytes() {
    let fake = Fake::new();
    fake.listen("supervisor.sock");
    let connection = fake.connector("exit 1").connect().await.unwrap();

    for (line, length) in [("/long now", Some(5 << 20)), ("/longer", None), ("long", None)] {
        let request = RunCommandRequest { line: line.into(), ..Default::default() };
        let report = connection.report(request).await.unwrap();
        assert_eq!(report.map(|it| it.output.len()), length, "{line}");
    }
}
