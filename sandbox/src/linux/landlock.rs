//! Landlock rules: the whole wall around files in the Landlock tier, and a second one in the full.

use std::collections::BTreeSet;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::{fs, io};

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, NetPort, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};
use nix::fcntl::{AT_FDCWD, FcntlArg, OFlag, fcntl, open};
use nix::sys::stat::{Mode, fstat};

use super::pin;
use super::walls::{Network, Walls};
use crate::Tier;
use crate::layout::{Access, real};

/// The rest of `/dev` is closed: root owns the disks there, and with them every secret.
const DEVICES: [&str; 8] = [
    "/dev/full",
    "/dev/null",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/random",
    "/dev/tty",
    "/dev/urandom",
    "/dev/zero",
];

/// The kernel's Landlock ABI, capped at `most`. Fails below `least`, which came with `linux`.
pub(super) fn abi(least: u8, linux: &str, most: Option<u8>) -> io::Result<u8> {
    const ASK_VERSION: libc::c_uint = 1;

    let attributes = std::ptr::null::<libc::c_void>();
    // SAFETY: asking for the version reads no memory.
    let answer = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, attributes, 0_usize, ASK_VERSION)
    };
    match u8::try_from(answer).map(|abi| abi.min(most.unwrap_or(abi))) {
        Ok(abi) if abi >= least => Ok(abi),
        Ok(abi) => Err(io::Error::other(format!(
            "it needs Landlock ABI {least} (Linux {linux}), and this kernel has ABI {abi}"
        ))),
        Err(_) => Err(io::Error::other(format!(
            "Landlock is not enabled; it needs Linux {linux} with `landlock` in the `lsm=` boot option"
        ))),
    }
}

/// Confines this process to `walls`.
pub(super) fn restrict(walls: &Walls) -> io::Result<()> {
    let status = ruleset(walls).and_then(RulesetCreated::restrict_self);
    match status.map_err(failure)?.ruleset {
        RulesetStatus::NotEnforced => {
            Err(io::Error::other("the kernel ignored the Landlock rules"))
        }
        RulesetStatus::FullyEnforced | RulesetStatus::PartiallyEnforced => Ok(()),
    }
}

/// A ruleset that forbids nothing new. Entering it makes a child domain, from which the processes
/// of the parent domain cannot be traced or, from ABI 6, signalled.
pub(super) fn nested(abi: ABI) -> io::Result<OwnedFd> {
    let root = pin(AT_FDCWD, Path::new("/"))?;
    // Every layer forbids renames between folders unless it grants them.
    let ruleset = Ruleset::default()
        .handle_access(AccessFs::Refer)
        .and_then(|ruleset| scoped(ruleset, Scope::from_all(abi) & Scope::Signal))
        .and_then(Ruleset::create)
        .and_then(|ruleset| ruleset.add_rule(PathBeneath::new(root, AccessFs::Refer)));
    Option::from(ruleset.map_err(failure)?).ok_or_else(|| io::ErrorKind::Unsupported.into())
}

fn failure(error: RulesetError) -> io::Error {
    io::Error::other(format!("cannot apply Landlock: {error}"))
}

fn scoped(ruleset: Ruleset, scopes: BitFlags<Scope>) -> Result<Ruleset, RulesetError> {
    if scopes.is_empty() { Ok(ruleset) } else { ruleset.scope(scopes) }
}

fn ruleset(walls: &Walls) -> Result<RulesetCreated, RulesetError> {
    let tcp = AccessNet::BindTcp | AccessNet::ConnectTcp;
    let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(walls.abi))?;
    if walls.network != Network::Whole {
        ruleset = ruleset.handle_access(tcp)?;
    }
    let mut rules = scoped(ruleset, Scope::from_all(walls.abi))?.create()?;
    if let Network::Ports { granted, proxy } = &walls.network {
        let granted = granted.iter().map(|&port| NetPort::new(port, tcp));
        let proxy = proxy.map(|port| NetPort::new(port, AccessNet::ConnectTcp));
        rules = rules.add_rules(granted.chain(proxy).map(Ok::<_, RulesetError>))?;
    }
    grant_files(&mut rules, walls)?;
    Ok(rules)
}

fn grant_files(rules: &mut RulesetCreated, walls: &Walls) -> Result<(), RulesetError> {
    let Walls { layout, tier, abi, .. } = walls;
    let read = AccessFs::from_read(*abi);
    let write = AccessFs::from_all(*abi) & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    let shared = write & !AccessFs::ResolveUnix;

    let mut holes = BTreeSet::from([Path::new("/dev")]);
    if *tier == Tier::Landlock {
        let hidden = layout.regions.iter().filter(|region| layout.is_hole(region));
        holes.extend(hidden.map(|region| region.path.as_path()));
    }
    for region in &layout.regions {
        if region.access > region.around || region.path.starts_with("/dev") {
            match region.access {
                Access::Hidden => {}
                Access::Read => grant_around(rules, &region.path, read, &holes)?,
                Access::Write => grant_around(rules, &region.path, write, &holes)?,
            }
        }
    }
    // A right on a folder extends to all beneath it, so `ls ~` costs the names in `~/.ssh`.
    grant(rules, Path::new("/"), AccessFs::ReadDir.into())?;
    for device in DEVICES {
        grant(rules, Path::new(device), shared)?;
    }
    let shm = if *tier == Tier::Full { write } else { shared };
    grant_around(rules, &real(Path::new("/dev/shm")), shm, &holes)?;
    if walls.covers_tmp {
        grant(rules, &real(Path::new("/tmp")), write)?;
    }
    grant_own_executable(rules);
    grant_reopening(rules, io::stdin(), shared)?;
    grant_reopening(rules, io::stdout(), shared)?;
    grant_reopening(rules, io::stderr(), shared)
}

/// Grants `path` but for the `holes` beneath it, by granting their siblings one by one.
fn grant_around(
    rules: &mut RulesetCreated,
    path: &Path,
    rights: BitFlags<AccessFs>,
    holes: &BTreeSet<&Path>,
) -> Result<(), RulesetError> {
    let ways_down = holes.iter().filter_map(|hole| hole.strip_prefix(path).ok()?.iter().next());
    let ways_down: BTreeSet<_> = ways_down.collect();
    if ways_down.is_empty() {
        return grant(rules, path, rights);
    }
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        if !ways_down.contains(entry.file_name().as_os_str()) {
            grant(rules, &entry.path(), rights)?;
        }
    }
    let inner = ways_down.iter().map(|name| path.join(name));
    inner
        .filter(|inner| !holes.contains(inner.as_path()))
        .try_for_each(|inner| grant_around(rules, &inner, rights, holes))
}

/// Skips what cannot be opened, and links: a rule is on the target, which may be a secret.
fn grant(
    rules: &mut RulesetCreated,
    path: &Path,
    rights: BitFlags<AccessFs>,
) -> Result<(), RulesetError> {
    let Ok(file) = pin(AT_FDCWD, path) else { return Ok(()) };
    rules.add_rule(PathBeneath::new(file, rights)).map(drop)
}

/// Lets a worker start `stell-worker` in another role. The rule is on the running file itself, so
/// it holds in a hidden folder and after an upgrade, and opens nothing beside it.
fn grant_own_executable(rules: &mut RulesetCreated) {
    let flags = OFlag::O_PATH | OFlag::O_CLOEXEC;
    let Ok(file) = open("/proc/self/exe", flags, Mode::empty()) else { return };
    // Landlock takes no rule on a memfd, and does not guard one either.
    let _ = rules.add_rule(PathBeneath::new(file, AccessFs::Execute | AccessFs::ReadFile));
}

/// Lets `> /dev/stderr` open again the file or terminal that the process was handed.
fn grant_reopening(
    rules: &mut RulesetCreated,
    stream: impl AsFd,
    rights: BitFlags<AccessFs>,
) -> Result<(), RulesetError> {
    let kind = fstat(&stream).map(|status| status.st_mode & libc::S_IFMT);
    let mode = fcntl(&stream, FcntlArg::F_GETFL).map(OFlag::from_bits_truncate);
    let rights = match (kind, mode.map(|mode| mode & OFlag::O_ACCMODE)) {
        (Ok(libc::S_IFREG | libc::S_IFCHR), Ok(OFlag::O_RDONLY)) => AccessFs::ReadFile.into(),
        (Ok(libc::S_IFREG | libc::S_IFCHR), Ok(OFlag::O_WRONLY)) => rights & !AccessFs::ReadFile,
        (Ok(libc::S_IFREG | libc::S_IFCHR), Ok(_)) => rights,
        _ => return Ok(()),
    };
    // Landlock takes no rule on a memfd, and does not guard one either.
    let _ = rules.add_rule(PathBeneath::new(stream, rights));
    Ok(())
}
