//! What a path really names: a file under any of its names, or a stream that the program was given.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub const INPUT: i32 = 0;
pub const OUTPUT: i32 = 1;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

static CLOSED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; 2];

/// Before `main`, Rust opens /dev/null in place of a closed stream, so this must look earlier still.
#[cfg(unix)]
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static NOTE_CLOSED: extern "C" fn() = {
    extern "C" fn note_closed() {
        for (number, wrong_way) in [(INPUT, libc::O_WRONLY), (OUTPUT, libc::O_RDONLY)] {
            // SAFETY: it only reads flags.
            let flags = unsafe { libc::fcntl(number, libc::F_GETFL) };
            CLOSED[number as usize].store(flags < 0 || flags & libc::O_ACCMODE == wrong_way, Relaxed);
        }
    }
    note_closed
};

/// Whether this is standard input or output, and the program was started without it.
pub fn was_closed(number: i32) -> bool {
    CLOSED.get(number as usize).is_some_and(|closed| closed.load(Relaxed))
}

pub enum Target {
    /// One of this process's descriptors, as /dev/stdout is.
    Descriptor(i32),
    /// A descriptor of another process.
    Foreign,
    /// The name that the last link leads to. It need not exist.
    Name(PathBuf),
}

pub fn follow_links(path: &Path) -> Target {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if let Some(descriptor) = as_descriptor(&path) {
            return descriptor;
        }
        let Ok(next) = path.read_link() else { break };
        path.pop();
        path.push(next);
    }
    Target::Name(path)
}

fn as_descriptor(path: &Path) -> Option<Target> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = Path::new(".").join(path.parent()?).canonicalize().ok()?;
    if folder == Path::new("/dev/fd") {
        return Some(Target::Descriptor(number));
    }
    (folder.starts_with("/proc") && folder.ends_with("fd")).then(|| {
        let is_own = fs::canonicalize("/proc/self").is_ok_and(|own| folder.starts_with(own));
        if is_own { Target::Descriptor(number) } else { Target::Foreign }
    })
}

/// A copy of a descriptor that the program was started with. It shares the original's position.
#[cfg(unix)]
pub fn inherited(number: i32) -> io::Result<File> {
    // SAFETY: it only reads flags. Those that the program opened itself are closed on exec.
    if was_closed(number) || unsafe { libc::fcntl(number, libc::F_GETFD) } != 0 {
        return Err(io::Error::other("it is closed"));
    }
    // SAFETY: it is open, and nothing in the program closes it.
    Ok(unsafe { std::os::fd::BorrowedFd::borrow_raw(number) }.try_clone_to_owned()?.into())
}

#[cfg(not(unix))]
pub fn inherited(_: i32) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The same for every name of a file or a pipe.
#[derive(PartialEq)]
pub struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] PathBuf);

/// `-` stands for the descriptor `standard`.
pub fn identify(path: &Path, standard: i32) -> Option<(FileId, Metadata)> {
    let about = if path == Path::new("-") { inherited(standard).ok()?.metadata() } else { path.metadata() };
    let about = about.ok()?;
    #[cfg(unix)]
    let id = {
        use std::os::unix::fs::MetadataExt;
        FileId((about.dev(), about.ino()))
    };
    #[cfg(not(unix))]
    let id = FileId(path.canonicalize().ok()?);
    Some((id, about))
}

/// Whether what one reader takes from it is lost to the next.
pub fn is_pipe(about: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::FileTypeExt;
        about.file_type().is_fifo() || about.file_type().is_socket()
    }
    #[cfg(not(unix))]
    false
}
