//! Changes of mode, owner and times in the Landlock tier: only where writing is allowed.
//!
//! The referee opens the target, checks where it really lies, and changes that same open file
//! itself. Letting the call proceed would leave time to swap the path.

use std::ffi::OsStr;
use std::io::IoSliceMut;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::{AT_EMPTY_PATH, AT_FDCWD, AT_SYMLINK_NOFOLLOW};
use nix::errno::Errno;
use nix::fcntl::{self, AtFlags, OFlag, open, readlink};
use nix::sys::stat::{FchmodatFlags, Mode, UtimensatFlags, fchmodat, fstat, utimensat};
use nix::sys::time::TimeSpec;
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::fchownat;

use super::{Call, Referee, Ruling};
use crate::platform::magic_link;

const SYS_FCHMODAT2: libc::c_long = 452;
const PATH_MAX: usize = libc::PATH_MAX as usize;

pub(in crate::platform) const CALLS: &[libc::c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

enum Change {
    Mode(u64),
    Owner(u64, u64),
    Times([TimeSpec; 2]),
}

impl Referee {
    pub(super) fn rule_on_metadata(&self, call: &Call) -> nix::Result<Ruling> {
        // The worker's memory is closed even to us, and its file tools judge their own paths.
        if self.is_worker(call.thread) {
            return Ok(Ruling::Proceed);
        }
        let (file, change) = call.decode()?;
        self.confirm(call)?;
        if !self.may_change(&file)? {
            return Err(Errno::EPERM);
        }
        let (cwd, link) = (fcntl::AT_FDCWD, magic_link(&file));
        match change {
            Change::Mode(mode) => {
                let mode = Mode::from_bits_truncate(mode as libc::mode_t);
                fchmodat(cwd, &link, mode, FchmodatFlags::FollowSymlink)
            }
            Change::Owner(user, group) => {
                let (user, group) = (Some((user as u32).into()), Some((group as u32).into()));
                fchownat(&file, "", user, group, AtFlags::AT_EMPTY_PATH)
            }
            Change::Times([access, modify]) => {
                utimensat(cwd, &link, &access, &modify, UtimensatFlags::FollowSymlink)
            }
        }
        .map(|()| Ruling::Done)
    }

    fn may_change(&self, file: &OwnedFd) -> nix::Result<bool> {
        let path = PathBuf::from(readlink(&magic_link(file))?);
        let is_nameless = path.is_relative() || fstat(file)?.st_nlink == 0;
        let is_shared_memory = path.parent() == Some(Path::new("/dev/shm"));
        Ok(is_nameless || is_shared_memory || self.layout.landlock_writes(&path))
    }
}

impl Call {
    fn decode(&self) -> nix::Result<(OwnedFd, Change)> {
        let [a, b, c, d, e, _] = self.arguments;
        let at = |folder: u64, path, flags: u64| self.open(folder as i32, Some(path), flags as i32);
        let descriptor = |fd: u64| self.open(fd as i32, None, 0);
        #[cfg(target_arch = "x86_64")]
        let named = |path, flags| self.open(AT_FDCWD, Some(path), flags);
        Ok(match self.number {
            libc::SYS_fchmod => (descriptor(a)?, Change::Mode(b)),
            libc::SYS_fchmodat => (at(a, b, 0)?, Change::Mode(c)),
            SYS_FCHMODAT2 => (at(a, b, d)?, Change::Mode(c)),
            libc::SYS_fchown => (descriptor(a)?, Change::Owner(b, c)),
            libc::SYS_fchownat => (at(a, b, e)?, Change::Owner(c, d)),
            libc::SYS_utimensat if b == 0 => (descriptor(a)?, self.times(c, Some(1))?),
            libc::SYS_utimensat => (at(a, b, d)?, self.times(c, Some(1))?),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => (named(a, 0)?, Change::Mode(b)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chown => (named(a, 0)?, Change::Owner(b, c)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_lchown => (named(a, AT_SYMLINK_NOFOLLOW)?, Change::Owner(b, c)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_utime => (named(a, 0)?, self.times(b, None)?),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_utimes => (named(a, 0)?, self.times(b, Some(1000))?),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_futimesat => (at(a, b, 0)?, self.times(c, Some(1000))?),
            _ => return Err(Errno::ENOSYS),
        })
    }

    /// Opens what the caller means by the descriptor `base` and the path at `address`.
    fn open(&self, base: i32, address: Option<u64>, flags: i32) -> nix::Result<OwnedFd> {
        let caller = PathBuf::from(format!("/proc/{}", self.thread));
        let base = caller.join(if base == AT_FDCWD { "cwd".into() } else { format!("fd/{base}") });
        let pin = OFlag::O_PATH | OFlag::O_CLOEXEC;
        let open_base = || open(&base, pin, Mode::empty()).map_err(|_| Errno::EBADF);
        let Some(path) = address.map(|address| self.path(address)).transpose()? else {
            return open_base();
        };
        if path.as_os_str().is_empty() && flags & AT_EMPTY_PATH != 0 {
            return open_base();
        }
        let mut how = pin;
        how.set(OFlag::O_NOFOLLOW, flags & AT_SYMLINK_NOFOLLOW != 0);
        // libc builds `lchmod` on `/proc/self`, which here would be the warden.
        match path.strip_prefix("/proc/self") {
            Ok(rest) => open(&caller.join(rest), how, Mode::empty()),
            Err(_) if path.is_absolute() => open(&path, how, Mode::empty()),
            Err(_) => fcntl::openat(open_base()?, &path, how, Mode::empty()),
        }
    }

    fn path(&self, address: u64) -> nix::Result<PathBuf> {
        let mut buffer = [0; PATH_MAX];
        let bytes = self.read(address, &mut buffer)?;
        let end = bytes.iter().position(|&byte| byte == 0).ok_or(Errno::ENAMETOOLONG)?;
        Ok(OsStr::from_bytes(&bytes[..end]).into())
    }

    /// Reads two times. Each is seconds and then, if there is a `tick`, a count of that many ns.
    fn times(&self, address: u64, tick: Option<i64>) -> nix::Result<Change> {
        if address == 0 {
            return Ok(Change::Times([TimeSpec::UTIME_NOW; 2]));
        }
        let mut buffer = [0; 32];
        let (words, _) = self.read(address, &mut buffer)?.as_chunks();
        let word = |at: usize| words.get(at).map(|&w| i64::from_ne_bytes(w)).ok_or(Errno::EFAULT);
        let time = |which: usize| match tick {
            Some(tick) => {
                Ok(TimeSpec::new(word(2 * which)?, word(2 * which + 1)?.saturating_mul(tick)))
            }
            None => word(which).map(|seconds| TimeSpec::new(seconds, 0)),
        };
        Ok(Change::Times([time(0)?, time(1)?]))
    }

    /// Reads the caller's memory, up to the end of `buffer` or of what is mapped.
    fn read<'a>(&self, address: u64, buffer: &'a mut [u8]) -> nix::Result<&'a [u8]> {
        let remote = RemoteIoVec { base: address as usize, len: buffer.len() };
        let length = process_vm_readv(self.thread, &mut [IoSliceMut::new(buffer)], &[remote])?;
        Ok(&buffer[..length])
    }
}
