//! One kernel, one verdict. A build keeps a kernel as IR, as assembly, as an object and in a library.
//!
//! Names only suggest which files hold the same code. Compiled code is left to another job only if
//! its bytes are the same, or once its own job has compared the two, so a stale file is still checked.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Build, InputKind, Job, Plan, Repeat, Task, digest};
use crate::gpu::{Gpu, TargetId, Triple};
use crate::llvm;
use crate::syntax::asm;

/// A job, with what tells its code from that of the others.
pub(super) struct Form {
    job: Job,
    /// With the member and the bundle's entry, if it is in one.
    name: String,
    kind: InputKind,
    /// The user named this very file.
    is_named: bool,
    /// It is bitcode for the host, or a library of functions for any GPU.
    is_foreign: bool,
    gpu: Option<&'static str>,
    /// In order.
    kernels: Vec<String>,
    /// For code objects and bitcode.
    digest: Option<String>,
}

impl Form {
    pub fn new(job: Job, name: String, kind: InputKind, bytes: &[u8], is_named: bool) -> Form {
        let mut form = Form {
            job,
            name,
            kind,
            is_named,
            is_foreign: false,
            gpu: None,
            kernels: Vec::new(),
            digest: None,
        };
        match kind {
            _ if bytes.is_empty() => {}
            InputKind::Assembly => form.survey_assembly(bytes),
            InputKind::Ir if form.is_intermediate() => form.survey_ir(bytes),
            InputKind::Binary => {
                form.gpu = asm::gpu_of(bytes).ok().map(|gpu| gpu.name);
                form.kernels = asm::kernels_of(bytes);
                form.digest = form.gpu.map(|_| digest(bytes));
            }
            InputKind::Bitcode if !is_named => form.survey_bitcode(bytes),
            _ => {}
        }
        form
    }

    fn survey_assembly(&mut self, text: &[u8]) {
        static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?-u)\.(amdhsa_kernel|amdgcn_target)[ \t]+"?([^\s"]+)"#;
            Regex::new(pattern).expect("valid pattern")
        });
        for found in DIRECTIVE.captures_iter(text) {
            let argument = String::from_utf8_lossy(&found[2]);
            if &found[1] == b"amdhsa_kernel" {
                self.kernels.push(argument.into_owned());
            } else if let Some(id) = TargetId::after_triple(&argument) {
                self.gpu = Gpu::named(id.processor).map(|gpu| gpu.name);
            }
        }
        self.kernels.sort_unstable();
    }

    fn survey_ir(&mut self, text: &[u8]) {
        static KERNEL: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?m-u)^define .*amdgpu_kernel .*?@"?([^"(]+)"#;
            Regex::new(pattern).expect("valid pattern")
        });
        for found in KERNEL.captures_iter(text) {
            self.kernels.push(String::from_utf8_lossy(&found[1]).into());
        }
    }

    fn survey_bitcode(&mut self, bitcode: &[u8]) {
        self.digest = Some(digest(bitcode));
        let Some(survey) = llvm::survey_bitcode(bitcode) else {
            return;
        };
        let architecture = survey.triple.split('-').next().unwrap_or_default();
        let is_library = survey.cpu.is_none() && survey.kernels.is_empty();
        self.is_foreign = !architecture.is_empty() && !Triple::is_amdgpu(architecture)
            || is_library && self.job.flags.cpu.is_none() && self.job.object.is_some();
        self.gpu = survey.cpu.and_then(|cpu| Some(Gpu::named(&cpu)?.name));
        self.kernels = survey.kernels;
    }

    /// What the files of one compile share: the path without its extensions.
    fn stem(&self) -> &str {
        let start = self.name.rfind('/').map_or(0, |slash| slash + 1);
        let name = &self.name[start..];
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        &self.name[..start + stem.trim_end_matches(".tmp").len()]
    }

    /// IR that a compiler wrote on its way, as opposed to a test or a source.
    fn is_intermediate(&self) -> bool {
        let is_tritons = self.name.trim_end_matches(')').ends_with(".llir");
        !self.is_named && (self.kind == InputKind::Bitcode || is_tritons)
    }

    /// Of the forms of one kernel, the least speaks for all. Assembly has lines to point at, and a
    /// baseline of the first release knows only the files that have a usual extension.
    fn rank(&self) -> (bool, bool, bool) {
        let extension = InputKind::of_extension(Path::new(&self.job.input.name()));
        let is_part = self.job.object.is_some();
        (
            extension.is_none(),
            self.kind != InputKind::Assembly,
            is_part,
        )
    }
}

/// Adds a job to the plan for each form that may hold code that no other has.
pub(super) fn choose(mut forms: Vec<Form>, task: Task, plan: &mut Plan) {
    for form in forms.extract_if(.., |form| form.is_foreign) {
        plan.files -= u64::from(form.job.object.is_none());
        plan.passed_over.push(form.name);
    }
    let mut ranked: Vec<usize> = (0..forms.len()).collect();
    ranked.sort_by_key(|index| forms[*index].rank());

    let mut same_as = copies(&forms, &ranked);
    ranked.retain(|index| !same_as.contains_key(index));
    same_as.extend(superseded_ir(&forms, &ranked));
    let earlier = earlier_forms(&forms, &ranked);

    let passed_over: FxHashSet<_> = plan.passed_over.iter().cloned().collect();
    for (index, form) in forms.iter().enumerate() {
        if let Some(other) = same_as.get(&index) {
            plan.repeats.push(Repeat {
                file: form.name.clone(),
                same_as: forms[*other].name.clone(),
            });
            continue;
        }
        let jobs = earlier.get(&index).into_iter().flatten();
        let mut build = Build {
            earlier_forms: jobs.map(|it| forms[*it].job.clone()).collect(),
            ..form.job.build.clone()
        };
        if task == Task::Check && form.is_intermediate() {
            let siblings = ["amdgcn", "s", "hsaco", "o"].map(|it| format!("{}.{it}", form.stem()));
            let sibling = siblings.into_iter().find(|it| passed_over.contains(it));
            build.compiled_form = sibling.map(|path| super::Input::File(path.into()));
        }
        plan.jobs.push(Job {
            build,
            ..form.job.clone()
        });
    }
}

/// Each form whose very bytes are also in another file, with that file's form.
fn copies(forms: &[Form], ranked: &[usize]) -> FxHashMap<usize, usize> {
    let (mut first, mut copies) = (FxHashMap::default(), FxHashMap::default());
    for &index in ranked {
        let form = &forms[index];
        if let Some(digest) = &form.digest {
            let original = *first.entry((digest, &form.job.flags)).or_insert(index);
            if forms[original].job.input != form.job.input {
                copies.insert(index, original);
            }
        }
    }
    copies
}

/// The build's own compiler has made code of this IR, or has optimised it, and that is what will run.
fn superseded_ir(forms: &[Form], ranked: &[usize]) -> FxHashMap<usize, usize> {
    let (mut by_stem, mut by_kernel) = (FxHashMap::default(), FxHashMap::default());
    for &index in ranked {
        let form = &forms[index];
        if form.kind.is_compiled() {
            by_stem.entry(form.stem()).or_insert(index);
            for kernel in &form.kernels {
                by_kernel.entry((form.gpu, kernel)).or_insert(index);
            }
        }
    }
    let by_name: FxHashMap<_, _> = (0..).zip(forms).map(|(at, it)| (&*it.name, at)).collect();
    let mut superseded = FxHashMap::default();
    for &index in ranked.iter().filter(|it| forms[**it].is_intermediate()) {
        let form = &forms[index];
        let optimised = form.name.strip_suffix(".tmp.bc");
        let optimised = optimised.and_then(|stem| by_name.get(&*format!("{stem}.bc")));
        // Relocatable device code becomes machine code only in the link.
        let owner = |kernel| by_kernel.get(&(form.gpu, kernel));
        let owners: Option<Vec<_>> = form.kernels.iter().map(owner).collect();
        let linked = owners.and_then(|owners| form.gpu.and(owners.first().copied()));
        let has_all = |other: &&usize| {
            form.kernels
                .iter()
                .all(|it| forms[**other].kernels.contains(it))
        };
        let beside = by_stem.get(form.stem()).filter(has_all);
        if let Some(later) = beside.or(linked).or(optimised) {
            superseded.insert(index, *later);
        }
    }
    superseded
}

/// For each code object, the forms of lower rank that are likeliest to hold the same code: the first
/// that fits, and the last, in case the first has been edited since the build.
fn earlier_forms(forms: &[Form], ranked: &[usize]) -> FxHashMap<usize, Vec<usize>> {
    let mut by_stem = FxHashMap::<_, Vec<usize>>::default();
    let mut by_kernels = FxHashMap::<_, Vec<usize>>::default();
    let mut earlier = FxHashMap::default();
    for &index in ranked.iter().filter(|it| forms[**it].kind.is_compiled()) {
        let (form, flags) = (&forms[index], &forms[index].job.flags);
        let of_stem = by_stem.entry((form.stem(), flags)).or_default();
        let of_kernels = by_kernels.entry((form.gpu, &form.kernels, flags));
        let of_kernels = of_kernels.or_default();
        let fits = |other: &usize| {
            let other = &forms[*other];
            other.gpu.is_none_or(|gpu| Some(gpu) == form.gpu)
                && (other.job.input != form.job.input || other.kind == InputKind::Assembly)
        };
        let ends = |others: &[usize]| {
            let mut fitting = others.iter().copied().filter(fits);
            Some(Vec::from_iter(
                [fitting.next()?].into_iter().chain(fitting.next_back()),
            ))
        };
        if form.kind == InputKind::Binary {
            earlier.extend(ends(of_stem).or(ends(of_kernels)).map(|it| (index, it)));
        }
        of_stem.push(index);
        of_kernels.extend((!form.kernels.is_empty()).then_some(index));
    }
    earlier
}
