//! Writes files so that no reader sees half of one, and no failure destroys the old contents.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};
use tempfile::NamedTempFile;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Gives `path` these contents in one step. A symbolic link stays one, and permissions are kept.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let target = follow_links(path);
    let existing = fs::metadata(&target).ok();
    let is_stream = existing.as_ref().is_some_and(|file| !file.is_file());
    if is_stream || is_descriptor(&target) {
        return File::options()
            .append(true)
            .open(&target)?
            .write_all(contents);
    }
    if existing.is_some() {
        // A rename asks only for the folder's permission, and would replace a read-only file.
        File::options().write(true).open(&target)?;
    }
    let renamed = write_beside(&target, contents).and_then(|file| {
        if let Some(existing) = &existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(file.persist(&target).map(drop)?)
    });
    match renamed {
        // A file that is mounted into a container, or lies in a read-only folder, has no other way.
        Err(error) if existing.is_some() && forbids_rename(&error) => fs::write(&target, contents),
        result => result,
    }
}

fn forbids_rename(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::PermissionDenied | ErrorKind::ResourceBusy | ErrorKind::ReadOnlyFilesystem
    )
}

/// Keeps other processes from locking `path` until the result is dropped. If there is no such
/// file, it is made with the contents `initial`.
pub fn lock(path: &Path, initial: &[u8]) -> io::Result<File> {
    let target = follow_links(path);
    if !target.exists()
        && let Err(lost) = write_beside(&target, initial)?.persist_noclobber(&target)
        && lost.error.kind() != ErrorKind::AlreadyExists
    {
        return Err(lost.error);
    }
    loop {
        let file = File::options().write(true).open(&target)?;
        flock(&file, FlockOperation::LockExclusive)?;
        // The holder before us may have replaced the file, which leaves our lock on the old one.
        if identity(&file.metadata()?) == identity(&target.metadata()?) {
            return Ok(file);
        }
    }
}

/// Whether two paths lead to one file, which need not exist yet.
pub fn is_same(one: &Path, other: &Path) -> bool {
    match (one.metadata(), other.metadata()) {
        (Ok(one), Ok(other)) => identity(&one) == identity(&other),
        (Err(_), Err(_)) => real_path(&follow_links(one)) == real_path(&follow_links(other)),
        _ => false,
    }
}

/// Whether a path leads to a descriptor that is open already, as `/dev/stderr` does.
pub fn is_descriptor(path: &Path) -> bool {
    real_path(&follow_links(path)).starts_with("/proc")
}

/// Resolves the folder but not the file, which may be a link or be gone.
pub fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_real_folder = path
        .parent()
        .zip(path.file_name())
        .and_then(|(folder, name)| Some(folder.canonicalize().ok()?.join(name)));
    in_real_folder
        .or_else(|| path.canonicalize().ok())
        .unwrap_or(path)
}

fn identity(file: &fs::Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// Unlike `canonicalize`, it follows a link to a file that is missing, and stops at a descriptor.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = real_path(path);
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(next) if !path.starts_with("/proc") => path = real_path(&path.with_file_name(next)),
            _ => break,
        }
    }
    path
}

fn write_beside(target: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = tempfile::Builder::new()
        .prefix(".wavediff-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(target.parent().unwrap_or(target))
        // The message would otherwise name the temporary file.
        .map_err(|error| io::Error::from(error.kind()))?;
    file.as_file_mut().write_all(contents)?;
    file.as_file().sync_data()?;
    Ok(file)
}
