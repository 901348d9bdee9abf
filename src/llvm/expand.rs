//! LLVM's assembler, with a record of each statement that took effect.
#![allow(unsafe_code)]

use std::ffi::c_void;

use super::ffi::Str;
use crate::syntax::asm::{Assembled, Buffer, Event, EventKind, Spot};

/// One run of the assembler.
#[derive(Clone, Copy)]
pub struct Assembly<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// One that the linked LLVM knows.
    pub cpu: &'a str,
    pub features: &'a str,
    /// Where `.include` looks, after the working folder.
    pub folders: &'a [String],
    pub symbols: &'a [(String, i64)],
}

#[repr(C)]
struct Definition<'a> {
    name: Str<'a>,
    value: i64,
}

#[repr(C)]
struct Request<'a> {
    triple: Str<'a>,
    cpu: Str<'a>,
    features: Str<'a>,
    name: Str<'a>,
    text: Str<'a>,
    folders: *const Str<'a>,
    folder_count: usize,
    definitions: *const Definition<'a>,
    definition_count: usize,
}

#[repr(C)]
struct StatementRow<'a> {
    kind: EventKind,
    start: Spot,
    length: u32,
    section: u32,
    address: u64,
    symbols: Str<'a>,
}

#[repr(C)]
struct BufferRow<'a> {
    path: Str<'a>,
    text: Str<'a>,
    parent: Spot,
    body: Spot,
}

unsafe extern "C" {
    fn wavediff_expand(
        request: &Request,
        out: *mut c_void,
        object: *mut c_void,
        error: &mut Spot,
        is_whole: &mut bool,
    ) -> bool;
}

fn text(bytes: Str) -> String {
    String::from_utf8_lossy(bytes.bytes()).into_owned()
}

#[unsafe(no_mangle)]
extern "C" fn wavediff_add_buffer(out: &mut Assembled, row: &BufferRow) {
    let path = Some(text(row.path)).filter(|path| !path.is_empty());
    let bytes = row.text.bytes().to_vec();
    out.buffers
        .push(Buffer::new(path, bytes, row.parent, row.body));
}

#[unsafe(no_mangle)]
extern "C" fn wavediff_add_statement(out: &mut Assembled, row: &StatementRow) {
    out.events.push(Event {
        kind: row.kind,
        start: row.start,
        length: row.length,
        place: (row.section != 0).then_some((row.section, row.address)),
        symbols: text(row.symbols),
    });
}

impl Assembly<'_> {
    /// The error is the first that kept the text from being expanded, with its file and line.
    ///
    /// LLVM may abort the process, so call this in a worker.
    pub fn run(self) -> Result<Assembled, String> {
        super::initialize();
        let folders: Vec<_> = self.folders.iter().map(Str::new).collect();
        let mut definitions = Vec::new();
        for (name, value) in self.symbols {
            definitions.push(Definition {
                name: Str::new(name),
                value: *value,
            });
        }
        let request = Request {
            triple: Str::new("amdgcn-amd-amdhsa"),
            cpu: Str::new(self.cpu),
            features: Str::new(self.features),
            name: Str::new(self.name),
            text: Str::new(self.text),
            folders: folders.as_ptr(),
            folder_count: folders.len(),
            definitions: definitions.as_ptr(),
            definition_count: definitions.len(),
        };
        let (mut assembled, mut output) = (Assembled::default(), Vec::<u8>::new());
        let (mut error, mut is_whole) = (Spot::default(), false);
        // SAFETY: the request outlives the call, and the shim only hands the two collectors back.
        let is_expanded = unsafe {
            wavediff_expand(
                &request,
                (&raw mut assembled).cast(),
                (&raw mut output).cast(),
                &mut error,
                &mut is_whole,
            )
        };
        if !is_expanded {
            return Err(assembled.message_at(error, &String::from_utf8_lossy(&output)));
        }
        (assembled.object, assembled.is_whole) = (output, is_whole);
        Ok(assembled)
    }
}
