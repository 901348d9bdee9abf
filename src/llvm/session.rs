//! Safe handles on the shim's state: that of the process, and that of one compile.
#![allow(unsafe_code)]

use std::ffi::{CString, c_void};
use std::sync::{Once, OnceLock};

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::{InitializationConfig, Target};

use super::ffi::{self, Str, TapSpec, TargetSpec};
use super::{Error, Language, Source};

/// Registers the AMDGPU back end. Safe to call again.
pub fn initialize() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        Target::initialize_amd_gpu(&InitializationConfig::default());
        // SAFETY: no arguments, and `Once` keeps other threads out.
        unsafe { ffi::wavediff_register_passes() };
    });
}

/// LLVM reads some options only once, so a process keeps its first set.
pub(super) fn set_options(arguments: &[String]) -> Result<(), Error> {
    static CURRENT: OnceLock<(Vec<String>, Result<(), String>)> = OnceLock::new();
    let (current, result) = CURRENT.get_or_init(|| (arguments.to_vec(), parse_options(arguments)));
    assert_eq!(
        current, arguments,
        "one process cannot serve two sets of LLVM options"
    );
    result.clone().map_err(Error::Rejected)
}

fn parse_options(arguments: &[String]) -> Result<(), String> {
    initialize();
    let words = std::iter::once("llc").chain(arguments.iter().map(String::as_str));
    let words: Vec<_> = words.filter_map(|word| CString::new(word).ok()).collect();
    let pointers: Vec<_> = words.leak().iter().map(|word| word.as_ptr()).collect();
    let mut is_accepted = false;
    let errors = ffi::collect(|out| {
        // SAFETY: the strings are never freed, as LLVM may keep them.
        is_accepted =
            unsafe { ffi::wavediff_set_options(pointers.as_ptr(), pointers.len() as i32, out) };
    });
    if is_accepted {
        return Ok(());
    }
    let Some(line) = errors.lines().next() else {
        return Err(format!("LLVM rejects the options {}", arguments.join(" ")));
    };
    let line = line.trim_start_matches("llc: ");
    Err(line.split("  Try:").next().unwrap_or(line).to_owned())
}

pub(super) struct Session<'a> {
    raw: *mut ffi::Session,
    context: &'a Context,
}

impl<'a> Session<'a> {
    /// The session collects the context's diagnostics from now on, so drop the context with it.
    pub fn new(context: &'a Context) -> Self {
        initialize();
        // SAFETY: the context is live.
        Session {
            raw: unsafe { ffi::wavediff_new_session(context.raw()) },
            context,
        }
    }

    pub fn set_target(&self, spec: &TargetSpec) -> Result<*const ffi::Machine, Error> {
        // SAFETY: the session is live, and the shim copies the strings.
        unsafe { ffi::wavediff_set_target(self.raw, spec) };
        // SAFETY: as above.
        self.result(unsafe { ffi::wavediff_machine(self.raw) })
    }

    /// MIR needs `set_target` first.
    pub fn load(&self, source: &'a Source) -> Result<Module<'a>, Error> {
        let (name, text) = (Str::new(&source.name), Str::new(source.terminated()));
        let is_mir = source.language == Language::Mir;
        // SAFETY: the source outlives the session, which keeps MIR's text until it is run.
        let module =
            unsafe { ffi::wavediff_load(self.raw, self.context.raw(), name, text, is_mir) };
        // SAFETY: the shim gave up its ownership of the module.
        let module = (!module.is_null()).then(|| unsafe { Module::new(module) });
        let cause = match self.result(module) {
            Ok(Some(module)) => return Ok(module),
            Ok(None) => "LLVM cannot read the input".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(if is_mir {
            Error::Rejected(cause.replacen("YAML:", &format!("{}:", source.name), 1))
        } else {
            Error::unreadable_ir(&cause)
        })
    }

    /// Compiles `module` for the target that was set, and returns the assembly.
    pub fn run(
        &self,
        module: &Module,
        only_passes: &str,
        taps: &[TapSpec],
        mut on_tap: &mut dyn FnMut(usize, *const ffi::Live),
    ) -> Result<String, Error> {
        extern "C" fn forward(on_tap: *mut c_void, tap: usize, function: *const ffi::Live) {
            // SAFETY: this is the pointer made below, and `run` has not returned.
            let on_tap = unsafe { &mut *on_tap.cast::<&mut dyn FnMut(usize, *const ffi::Live)>() };
            on_tap(tap, function);
        }
        let (module, passes, on_tap) = (
            module.as_mut_ptr(),
            Str::new(only_passes),
            (&raw mut on_tap).cast(),
        );
        // SAFETY: every pointer is live for the call.
        self.result(ffi::collect(|out| unsafe {
            ffi::wavediff_run(
                self.raw,
                module,
                passes,
                taps.as_ptr(),
                taps.len(),
                forward,
                on_tap,
                out,
            );
        }))
    }

    fn result<T>(&self, value: T) -> Result<T, Error> {
        // SAFETY: the text is copied before the session is used again.
        match unsafe { ffi::wavediff_errors(self.raw) }.bytes() {
            [] => Ok(value),
            // SAFETY: the session is live.
            errors if unsafe { ffi::wavediff_has_invalid_ir(self.raw) } => {
                Err(Error::invalid_ir(&String::from_utf8_lossy(errors)))
            }
            errors => Err(Error::Rejected(
                String::from_utf8_lossy(errors).trim_end().to_owned(),
            )),
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else owns the session.
        unsafe { ffi::wavediff_free_session(self.raw) }
    }
}

/// The name of each synchronisation scope that `context` has numbered so far.
pub(super) fn scope_names(context: &Context) -> Vec<String> {
    // SAFETY: the context is live.
    let names = ffi::collect(|out| unsafe { ffi::wavediff_print_scope_names(context.raw(), out) });
    names.split_terminator('\0').map(str::to_owned).collect()
}
