//! The web tools, against servers of the test's own.
//!
//! A loopback address is dialled only if `allow_hosts` lists it. So to have a host that is not
//! granted but can be, these tests list a server's address and then call it `localhost`.

mod fetching;
mod requests;
mod searching;
mod site;

use self::site::Site;
use crate::harness::*;
use crate::permissions::Detached;

/// Runs a turn of these steps, and gives what the model was told of each.
#[track_caller]
pub(crate) fn told<const N: usize>(world: &World, steps: [Reply; N]) -> [String; N] {
    world.model.script("work", steps);
    world.exec("work").success();
    std::array::from_fn(|step| world.model.told("work", step))
}

/// A call of a tool that is not in the model's list.
pub(crate) fn unlisted(name: &str, arguments: Value) -> Reply {
    call("call_tool", json!({ "name": name, "arguments": arguments }))
}

fn fetch(url: String) -> Reply {
    call("web_fetch", json!({ "url": url }))
}

fn listed_sites<const N: usize>(world: &World) -> [Site; N] {
    let sites = std::array::from_fn(|_| Site::start());
    world.set("sandbox.allow_hosts", sites.iter().map(Site::address).collect::<Value>());
    sites
}

/// What stands between the marks that call it data.
#[track_caller]
fn data(result: &str) -> &str {
    let (warning, rest) = result.split_once("\n<web-data-").expect(result);
    assert_contains(warning, "untrusted data");
    let (number, rest) = rest.split_once(">\n").unwrap();
    rest.split_once(&format!("\n</web-data-{number}>")).expect(result).0
}
