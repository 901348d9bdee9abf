//! The pieces of device code in a binary: in its bundles, and in the members of an archive or a wheel.

use std::io::Cursor;
use std::path::Path;

use object::read::archive::ArchiveFile;
use serde::{Deserialize, Serialize};
use zip::ZipArchive;

use super::content::kind_of_content;
use super::input::{ARCHIVE_MAGIC, THIN_ARCHIVE_MAGIC, ZIP_MAGIC, read_limited};
use super::{Input, InputKind};
use crate::gpu::{Gpu, TargetId};
use crate::llvm;
use crate::syntax::asm::{self, ObjectPlace};

/// A static library in a wheel is two deep.
const MAX_DEPTH: usize = 4;

/// Where a part is in its file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartPlace {
    /// Its position in each archive on the way.
    members: Vec<usize>,
    object: ObjectPlace,
}

pub struct Part<'a> {
    pub place: PartPlace,
    /// The names of the members on the way, joined by slashes. Empty outside an archive.
    pub member: &'a str,
    /// The bundle's name for it. Empty outside a bundle.
    pub id: &'a str,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    /// A `Binary` here is one code object.
    Code(InputKind, &'a [u8]),
    /// Host code, code for another kind of device, or no code at all.
    Other,
    Damaged(String),
}

impl Part<'_> {
    /// What to call it within its file. Empty if it is the whole file.
    pub fn name(&self) -> String {
        let names = [self.member, self.id].into_iter();
        Vec::from_iter(names.filter(|name| !name.is_empty())).join(": ")
    }

    /// Its GPU, if that can be told without reading its code.
    pub fn gpu(&self) -> Option<&'static Gpu> {
        match self.content {
            Content::Code(InputKind::Binary, bytes) => asm::gpu_of(bytes).ok(),
            Content::Code(..) => Gpu::named(TargetId::after_triple(self.id)?.processor),
            Content::Other | Content::Damaged(_) => None,
        }
    }
}

/// Visits each part, or only the one asked for. Whatever cannot be read is a part too, and does not
/// hide the others.
pub fn each_part(bytes: &[u8], only: Option<&PartPlace>, visit: &mut dyn FnMut(Part)) {
    let mut walk = Walk {
        only,
        members: Vec::new(),
        visit,
    };
    walk.binary(bytes, "");
}

struct Walk<'v> {
    only: Option<&'v PartPlace>,
    members: Vec<usize>,
    visit: &'v mut dyn FnMut(Part),
}

impl Walk<'_> {
    fn found(&mut self, object: ObjectPlace, member: &str, id: &str, content: Content) {
        let members = self.members.clone();
        let place = PartPlace { members, object };
        if self.only.is_none_or(|only| *only == place) {
            (self.visit)(Part {
                place,
                member,
                id,
                content,
            });
        }
    }

    fn whole(&mut self, member: &str, content: Content) {
        self.found(ObjectPlace::default(), member, "", content);
    }

    fn binary(&mut self, bytes: &[u8], name: &str) {
        let result = if self.members.len() > MAX_DEPTH {
            Err("its archives nest too deeply".to_owned())
        } else if bytes.starts_with(THIN_ARCHIVE_MAGIC) {
            Err("a thin archive only names its objects: verify those".to_owned())
        } else if bytes.starts_with(ARCHIVE_MAGIC) {
            let result = self.archive(bytes, name);
            result.map_err(|error| format!("cannot read the archive: {error}"))
        } else if bytes.starts_with(ZIP_MAGIC) {
            let result = self.zip(bytes, name);
            result.map_err(|error| format!("cannot read the ZIP file: {error}"))
        } else {
            return self.bundles(bytes, name);
        };
        if let Err(problem) = result {
            self.whole(name, Content::Damaged(problem));
        }
    }

    fn bundles(&mut self, bytes: &[u8], member: &str) {
        let only = self.only.map(|only| only.object);
        asm::entries(bytes, llvm::decompress_bundle, only, &mut |entry| {
            let content = match entry.content {
                asm::Content::Code(bytes) => {
                    let kind = InputKind::of_magic(bytes).unwrap_or(InputKind::Binary);
                    Content::Code(kind, bytes)
                }
                asm::Content::Foreign => Content::Other,
                asm::Content::Damaged(problem) => Content::Damaged(problem),
            };
            self.found(entry.place, member, &entry.id, content);
        });
    }

    fn wants(&self, index: usize) -> bool {
        self.only
            .is_none_or(|only| only.members.get(self.members.len()) == Some(&index))
    }

    fn archive(&mut self, bytes: &[u8], outer: &str) -> object::Result<()> {
        for (index, member) in ArchiveFile::parse(bytes)?.members().enumerate() {
            let member = member?;
            if self.wants(index) {
                let contents = member.data(bytes).map_err(|error| error.to_string());
                let name = String::from_utf8_lossy(member.name());
                self.member(index, outer, &name, contents);
            }
        }
        Ok(())
    }

    fn zip(&mut self, bytes: &[u8], outer: &str) -> zip::result::ZipResult<()> {
        let mut archive = ZipArchive::new(Cursor::new(bytes))?;
        for index in 0..archive.len() {
            let name = archive.by_index_raw(index)?.name_raw().to_vec();
            if self.wants(index) && !name.ends_with(b"/") {
                let file = archive.by_index(index).map_err(|error| error.to_string());
                let contents = file.and_then(read_limited);
                let name = String::from_utf8_lossy(&name);
                self.member(
                    index,
                    outer,
                    &name,
                    contents.as_deref().map_err(Clone::clone),
                );
            }
        }
        Ok(())
    }

    fn member(&mut self, index: usize, outer: &str, own: &str, bytes: Result<&[u8], String>) {
        let name = if outer.is_empty() {
            own.to_owned()
        } else {
            format!("{outer}/{own}")
        };
        self.members.push(index);
        let kind_of = |bytes| kind_of_content(Path::new(own), bytes).ok().flatten();
        match bytes.map(|bytes| (kind_of(bytes), bytes)) {
            Err(problem) => self.whole(&name, Content::Damaged(problem)),
            Ok((None | Some(InputKind::Source), _)) | Ok((_, [])) => {
                self.whole(&name, Content::Other)
            }
            Ok((Some(InputKind::Binary), bytes)) => self.binary(bytes, &name),
            Ok((Some(kind), bytes)) => {
                let (file, bytes) = (name.clone(), bytes.to_vec());
                match (Input::Memory { name: file, bytes }).read() {
                    Ok(bytes) => self.whole(&name, Content::Code(kind, &bytes)),
                    Err(problem) => self.whole(&name, Content::Damaged(problem)),
                }
            }
        }
        self.members.pop();
    }
}
