//! The full tier's view of the file system: all read-only, secrets masked, grants bound back.
//!
//! Every source is taken hold of before anything is covered, since a workspace may lie under
//! `/tmp` or in a hidden folder. Sources and targets are descriptors, so an agent that is already
//! running cannot redirect a mount by swapping a name.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::AT_FDCWD;
use nix::mount::{MsFlags, mount};
use nix::sys::stat::{Mode, SFlag, fstat, mkdirat, mknodat};
use nix::unistd::{UnlinkatFlags, unlinkat};
use rustix::mount::{MoveMountFlags, OpenTreeFlags, move_mount, open_tree};

use super::pin;
use crate::error::Doing;
use crate::layout::{Access, Layout, real};

/// Where the masks are made. A fresh devpts covers them afterwards.
const WORKSHOP: &str = "/dev/pts";
const NONE: Option<&str> = None;

/// What shows at a mount point.
#[derive(Clone, Copy, PartialEq)]
enum View {
    /// The machine's own files.
    Host(Access),
    /// An empty file or folder, in place of a hidden one.
    Mask,
    /// A writable folder of the pen's own, in place of a shared one.
    Private,
}

struct Mount {
    path: PathBuf,
    view: View,
    tree: OwnedFd,
}

/// Cuts a new mount namespace off from the machine's, and shows it only its own processes.
pub(super) fn detach() -> nix::Result<()> {
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NONE)?;
    fresh("proc", "/proc", MsFlags::MS_RDONLY | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC, "")
}

/// Makes this mount namespace show `layout`, with `tmp` in place of `/tmp`.
pub(super) fn arrange(layout: &Layout, tmp: Option<&Path>, shm_bytes: u64) -> io::Result<()> {
    detach().doing("mount /proc")?;
    let options = format!("size={shm_bytes}");
    fresh("tmpfs", WORKSHOP, MsFlags::MS_NODEV, &options).doing("mount a tmpfs")?;
    let mounts = gather(layout, tmp)?;

    let root = Mount {
        path: "/".into(),
        view: View::Host(layout.access(Path::new("/"))),
        tree: pin(AT_FDCWD, Path::new("/"))?,
    };
    if root.view == View::Host(Access::Read) {
        seal(&root.tree, libc::AT_RECURSIVE).doing("make / read-only")?;
    }
    fresh("devpts", "/dev/pts", MsFlags::MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620")
        .doing("mount /dev/pts")?;
    for (index, mount) in mounts.iter().enumerate() {
        let outer = mounts[..index].iter().rfind(|outer| mount.path.starts_with(&outer.path));
        attach(mount, outer.unwrap_or(&root))
            .doing(format_args!("mount {}", mount.path.display()))?;
    }
    // Only now, because mount points had to be made in them.
    let mut masks = mounts.iter().filter(|mount| mount.view == View::Mask);
    masks.try_for_each(|mask| seal(&mask.tree, 0)).doing("make a mask read-only")
}

/// Takes hold of what each mount will show, outermost first.
fn gather(layout: &Layout, tmp: Option<&Path>) -> io::Result<Vec<Mount>> {
    let shm = Path::new(WORKSHOP).join("shm");
    fs::create_dir(&shm)?;
    let mut wanted = BTreeMap::new();
    wanted.insert(real(Path::new("/dev/shm")), (View::Private, shm));
    for region in layout.regions.iter().skip(1) {
        let view =
            if region.access == Access::Hidden { View::Mask } else { View::Host(region.access) };
        wanted.insert(region.path.clone(), (view, region.path.clone()));
    }
    wanted.extend(tmp.map(|tmp| (real(Path::new("/tmp")), (View::Private, real(tmp)))));

    let mut mounts = Vec::<Mount>::new();
    for (path, (view, mut source)) in wanted {
        let outer = mounts.iter().rfind(|outer| path.starts_with(&outer.path));
        let around = outer.map_or(View::Host(layout.access(Path::new("/"))), |outer| outer.view);
        let is_shown_already = view == around || (view, around) == (View::Mask, View::Private);
        // Mounting on a path that does not exist would mean making it, in the user's project.
        if is_shown_already || !path.exists() {
            continue;
        }
        if view == View::Mask {
            source = Path::new(WORKSHOP).join(mounts.len().to_string());
            make_mask(&source, &path, layout)?;
        }
        let tree = copy_tree(&source, view).doing(format_args!("bind {}", source.display()))?;
        mounts.push(Mount { path, view, tree });
    }
    Ok(mounts)
}

fn make_mask(mask: &Path, hidden: &Path, layout: &Layout) -> io::Result<()> {
    if hidden.is_dir() {
        return fs::create_dir(mask);
    }
    // Tools take an empty `~/.npmrc` better than an unreadable one. In the workspace an empty
    // file could be committed as the real one, so there reading has to fail.
    let mode = if hidden.starts_with(&layout.workspace) { 0 } else { 0o400 };
    fs::File::create_new(mask)?.set_permissions(Permissions::from_mode(mode))
}

fn fresh(kind: &str, target: &str, flags: MsFlags, options: &str) -> nix::Result<()> {
    mount(Some(kind), target, Some(kind), flags | MsFlags::MS_NOSUID, Some(options))
}

/// A bind mount of `source` that is not attached anywhere yet.
fn copy_tree(source: &Path, view: View) -> io::Result<OwnedFd> {
    let source = pin(AT_FDCWD, source)?;
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_EMPTY_PATH
        | OpenTreeFlags::AT_RECURSIVE;
    let tree = open_tree(&source, c"", flags)?;
    if view == View::Host(Access::Read) {
        seal(&tree, libc::AT_RECURSIVE)?;
    }
    Ok(tree)
}

fn seal(tree: &OwnedFd, depth: libc::c_int) -> nix::Result<()> {
    let change = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let (fd, flags, size) = (tree.as_raw_fd(), libc::AT_EMPTY_PATH | depth, size_of_val(&change));
    // SAFETY: the path is a C string, and `change` has the size given and outlives the call.
    let result =
        unsafe { libc::syscall(libc::SYS_mount_setattr, fd, c"".as_ptr(), flags, &change, size) };
    Errno::result(result).map(drop)
}

fn attach(mount: &Mount, outer: &Mount) -> io::Result<()> {
    let relative = mount.path.strip_prefix(&outer.path).map_err(|_| Errno::EINVAL)?;
    let target = match outer.view {
        View::Host(_) => pin(&outer.tree, relative)?,
        View::Mask | View::Private => make_point(&outer.tree, relative, is_folder(&mount.tree)?)?,
    };
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(move_mount(&mount.tree, c"", &target, c"", flags)?)
}

/// Makes a mount point in a folder of our own, replacing any link that an agent left in the way.
fn make_point(base: &OwnedFd, relative: &Path, folder: bool) -> nix::Result<OwnedFd> {
    let mut point = pin(base, Path::new("."))?;
    let mut names = relative.iter().map(Path::new).peekable();
    while let Some(name) = names.next() {
        let folder = folder || names.peek().is_some();
        if !pin(&point, name).and_then(is_folder).is_ok_and(|found| found == folder) {
            // Most often there is nothing to remove, and another launch may be making the same
            // point. If either step truly fails, so does the opening below.
            let _ = unlinkat(&point, name, UnlinkatFlags::NoRemoveDir);
            let _ = match folder {
                true => mkdirat(&point, name, Mode::S_IRWXU),
                false => mknodat(&point, name, SFlag::S_IFREG, Mode::S_IRUSR, 0),
            };
        }
        point = pin(&point, name)?;
    }
    Ok(point)
}

fn is_folder(file: impl AsFd) -> nix::Result<bool> {
    Ok(fstat(file)?.st_mode & libc::S_IFMT == libc::S_IFDIR)
}
