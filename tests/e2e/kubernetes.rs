//! Subagents on a real API server with its controllers, under the manifests and the settings in
//! `deploy`. The supervisor runs outside it, as the service account that they give it.

mod kubelet;
mod plane;

use std::collections::BTreeSet;

use nix::sys::signal::Signal;

use self::kubelet::Kubelet;
use self::plane::{Plane, free_address};
use crate::cluster::Node;
use crate::harness::*;

const DEPLOY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/deploy");

/// All in one, because a control plane takes seconds to start.
#[test]
fn subagents_work_through_a_real_clusters_jobs_under_the_shipped_manifests() {
    // The restricted standard leaves a pod this tier.
    let world = World::with(Tier::Landlock, User::current());
    let node = Node::of(&world);
    let plane = Plane::start(&world);
    deploy(&world, &plane);
    let mut kubelet = Kubelet::start(&plane, node);

    only_restricted_pods_are_admitted_and_the_supervisor_has_few_rights(&plane);
    a_graph_outlives_a_deleted_pod_and_a_killed_supervisor(&world, &plane, &mut kubelet);
    a_full_quota_is_named_and_waited_out(&world, &plane, &mut kubelet);
    a_missing_right_is_named_and_leaves_no_job(&world, &plane, &mut kubelet);
}

fn deploy(world: &World, plane: &Plane) {
    plane.command("kubectl apply --warnings-as-errors --kustomize").arg(DEPLOY).run().success();
    plane.kubectl("-n stell-agents wait serviceaccount/default --for=create");
    let token = plane.kubectl("-n stell create token supervisor");
    world.write(world.home.join(".kube/config"), plane.kubeconfig(token.trim()));

    // With no cluster network, a port on loopback takes the service's place.
    let port = plane.kubectl("-n stell get service supervisor -o jsonpath={.spec.ports[0].port}");
    let (mut settings, here) = (world.read(format!("{DEPLOY}/config.toml")), free_address());
    for host in ["0.0.0.0", "supervisor.stell.svc"] {
        assert_contains(&settings, format!("{host}:{port}"));
        settings = settings.replace(&format!("{host}:{port}"), &here.to_string());
    }
    world.write(world.settings_file(), world.read(world.settings_file()) + &settings);
}

fn only_restricted_pods_are_admitted_and_the_supervisor_has_few_rights(plane: &Plane) {
    let supervisors = || plane.kubectl("-n stell get pods -o name");
    wait_until("the supervisor's pod", || supervisors() == "pod/supervisor-0\n");
    for (namespace, account) in [("stell", "supervisor"), ("stell-agents", "default")] {
        let spec = json!({ "spec": { "serviceAccountName": account } });
        let lax = format!("kubectl -n {namespace} run lax --image=any --overrides={spec}");
        assert_contains(plane.command(&lax).run().exits(1).stderr, "violates PodSecurity");
    }

    assert!(supervisor_may(plane, "create jobs -n stell-agents"));
    for right in ["create jobs -n stell", "get secrets -n stell-agents"] {
        assert!(!supervisor_may(plane, right), "{right}");
    }
}

fn a_graph_outlives_a_deleted_pod_and_a_killed_supervisor(
    world: &World,
    plane: &Plane,
    kubelet: &mut Kubelet<'_>,
) {
    let (gate, in_a_pod) = (Gate::new(), "test -n \"$OF_THE_IMAGE\" -a -s both");
    let tasks = [
        json!({ "id": "a", "prompt": "<evicted>" }),
        json!({ "id": "b", "prompt": "<orphaned>" }),
        json!({ "depends_on": ["a", "b"], "prompt": "<last>", "verify": in_a_pod }),
    ];
    world.model.script("<graph>", [graph(tasks)]);
    let steps = ["echo one >before", "touch during; sleep 600", "cp before after"];
    world.model.script("<evicted>", steps.map(shell));
    world
        .model
        .script("<orphaned>", [shell("echo two >first"), shell("cp first second").held(&gate)]);
    world.model.script("<last>", [shell("cat after second >both")]);
    let top = world.detach("<graph>");
    let [evicted, orphaned] = ["<evicted>", "<orphaned>"].map(|prompt| world.session(prompt));

    kubelet.work_until("two pods in mid-step", || {
        let in_pods = files_under(world.root().join("pods"));
        in_pods.iter().any(|it| it.ends_with("during"))
            && world.model.requests("<orphaned>").len() == 2
    });
    assert_eq!(peers(plane, "stell", "/ingress/0/from/0").lines().count(), 2);
    assert_eq!(peers(plane, "stell-agents", "/egress/0/to/0"), "pod/supervisor-0\n");
    let of_evicted = format!("--selector=stell/session={}", evicted.id);
    plane.kubectl(&format!("-n stell-agents delete pods --wait=false {of_evicted}"));
    kubelet.work_until("the first task's end", || !top.all("task.ended").is_empty());

    let supervisor = world.supervisor().unwrap();
    signal(supervisor, Signal::SIGKILL);
    kubelet.work_until("the supervisor's end", || Process::find(supervisor).is_none());
    let left = orphaned.only("worker.started");
    assert_contains(plane.kubectl("-n stell-agents get jobs -o name"), left.text("kubernetes_job"));
    gate.open();
    kubelet.work_through(world.stell(["attach", top.id.as_str()]).start()).success();

    let ended = top.all("task.ended");
    assert_eq!(Vec::from_iter(ended.iter().map(|task| task.text("outcome"))), ["merged"; 3]);
    assert_eq!(world.read("both"), "one\ntwo\n");
    assert_contains(evicted.only("worker.lost").text("cause"), "was lost with the pod");
    assert_contains(world.model.told("<evicted>", 1), "interrupted");
    assert_eq!([evicted, orphaned, world.session("<last>")].map(|it| count_jobs(&it)), [2, 2, 1]);
    kubelet.work_until_empty();
}

/// The Job's controller meets one of pods. The supervisor meets one of Secrets, and its second try
/// finds the only place for a Job taken by its first.
fn a_full_quota_is_named_and_waited_out(world: &World, plane: &Plane, kubelet: &mut Kubelet<'_>) {
    for kind in ["pods", "secrets"] {
        let (kubectl, late) = (|it| plane.kubectl(&format!("-n stell-agents {it}")), "<late>");
        kubectl(format!("create quota {kind} --hard={kind}=0,count/jobs.batch=1"));
        kubectl(format!("wait quota/{kind} --for=jsonpath={{.status.used.count/jobs\\.batch}}=0"));
        world.model.script("<quota>", [task(late)]);
        world.model.script(late, [shell(format!("touch {kind}"))]);

        let run = world.stell(["exec", "<quota>"]).start();
        let named = format!("exceeded quota: {kind}, requested: {kind}=1");
        kubelet.work_until("a warning", || run.stderr().contains(&named));
        let room = json!({ "spec": { "hard": { kind: "1" } } });
        kubectl(format!("patch quota {kind} --patch={room}"));

        assert_contains(kubelet.work_through(run).success().stderr, "the quota is used up");
        assert!(world.exists(kind));
        kubectl(format!("delete quota {kind}"));
        kubelet.work_until_empty();
    }
}

fn a_missing_right_is_named_and_leaves_no_job(
    world: &World,
    plane: &Plane,
    kubelet: &mut Kubelet<'_>,
) {
    let cut = json!([{ "op": "remove", "path": "/rules/1" }]);
    plane.kubectl(&format!("-n stell-agents patch role supervisor --type=json --patch={cut}"));
    wait_until("the right's end", || !supervisor_may(plane, "create secrets -n stell-agents"));
    world.model.script("<rights>", [task("<refused>")]);

    kubelet.work_through(world.stell(["exec", "<rights>"]).start()).success();

    let failed = world.session("<refused>").only("turn.failed");
    assert_contains(
        failed.text("message"),
        "stell:supervisor\" cannot create resource \"secrets\"",
    );
    kubelet.work_until_empty();
}

fn supervisor_may(plane: &Plane, what: &str) -> bool {
    let question = format!("kubectl auth can-i {what} --as=system:serviceaccount:stell:supervisor");
    let Printed { stdout, stderr } = plane.command(&question).run().printed();
    assert!(!stdout.is_empty(), "{stderr}");
    stdout == "yes\n"
}

/// The pods that a rule of a namespace's network policy selects. Nothing here enforces it.
fn peers(plane: &Plane, namespace: &str, rule: &str) -> String {
    let spec = plane.kubectl(&format!("-n {namespace} get netpol -o jsonpath={{.items[0].spec}}"));
    let spec: Value = serde_json::from_str(&spec).unwrap();
    let peer = spec.pointer(rule).unwrap();
    let there = peer["namespaceSelector"]["matchLabels"]["kubernetes.io/metadata.name"].as_str();
    let labels = peer["podSelector"]["matchLabels"].as_object().unwrap().iter();
    let labels = Vec::from_iter(labels.map(|(key, it)| format!("{key}={}", it.as_str().unwrap())));
    plane.kubectl(&format!("-n {} get pods -o name -l {}", there.unwrap(), labels.join(",")))
}

fn count_jobs(session: &Session) -> usize {
    let started = session.all("worker.started");
    let jobs = started.iter().map(|worker| worker.text("kubernetes_job"));
    BTreeSet::from_iter(jobs.filter(|job| !job.is_empty())).len()
}
