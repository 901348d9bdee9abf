//! The jobs whose code is not their file itself: it is inside the file, or a compiler makes it.

use std::path::Path;

use super::{Publish, run_code};
use crate::driver::parts::{Content, each_part};
use crate::driver::{InputKind, Job, Outcome, Settings, Task, clang};
use crate::finding::Finding;
use crate::gpu::Gpu;
use crate::llvm::Error;

/// Changes each finding on its way to `publish`.
fn amending<'a>(
    publish: Publish<'a>,
    amend: impl Fn(&mut Finding) + 'a,
) -> impl FnMut(Outcome) + 'a {
    move |mut outcome| {
        let interim = outcome.interim.iter_mut().flat_map(|it| &mut it.findings);
        for finding in outcome.findings.iter_mut().chain(interim) {
            amend(finding);
        }
        publish(outcome);
    }
}

/// `--mcpu` picks among the parts, and so does the job's `object`.
pub(super) fn of_binary(
    job: &Job,
    settings: &Settings,
    bytes: &[u8],
    publish: Publish,
) -> Result<(), Error> {
    let known = |name| Gpu::named(name).ok_or_else(|| Error::Rejected(Gpu::unknown_message(name)));
    let chosen = job.flags.named_cpu().map(known).transpose()?;
    let (mut others, mut problems) = (Vec::new(), Vec::new());
    let (mut has_run, mut has_compiled_code) = (false, false);
    each_part(bytes, job.part(), &mut |part| {
        let result = match (&part.content, part.gpu()) {
            (Content::Other, _) => return,
            (Content::Damaged(problem), _) => Err(Error::Rejected(problem.clone())),
            (Content::Code(kind, _), _) if kind.is_compiled() && settings.task == Task::Check => {
                has_compiled_code = true;
                return;
            }
            (_, Some(gpu)) if chosen.is_some_and(|chosen| chosen != gpu) => {
                return others.push(gpu.name);
            }
            (Content::Code(kind, bytes), _) => {
                let member = Some(part.member.to_owned()).filter(|name| !name.is_empty());
                let mut publish = amending(publish, |finding| finding.member = member.clone());
                run_code(job, settings, *kind, bytes.to_vec(), &mut publish)
            }
        };
        has_run = true;
        match (result, part.name()) {
            (Ok(()), _) => {}
            (Err(Error::Rejected(problem)), name) if name.is_empty() => problems.push(problem),
            (Err(Error::Rejected(problem)), name) => problems.push(format!("{name}: {problem}")),
            (Err(error), _) => publish(Outcome::of_error(job, settings, error)),
        }
    });
    problems.dedup();
    others.sort_unstable();
    others.dedup();
    let problem = match chosen {
        _ if !problems.is_empty() => problems.join("; "),
        _ if has_run => return Ok(()),
        Some(gpu) if !others.is_empty() => {
            let others = others.join(", ");
            format!("the file has code for {others}, and none for {}", gpu.name)
        }
        _ if has_compiled_code => return job.source(InputKind::Binary, Vec::new()).map(drop),
        _ => "the file holds no code for an AMD GPU".to_owned(),
    };
    Err(Error::Rejected(problem))
}

pub(super) fn of_source(job: &Job, settings: &Settings, publish: Publish) -> Result<(), Error> {
    let compiled = clang::compile(job, settings)?;
    let kind = InputKind::of_text(&String::from_utf8_lossy(&compiled));
    let file = job.input.name();
    // The lines of the compiler's output mean nothing to the user.
    let mut publish = amending(publish, |finding| {
        let is_own = |name: &str| Path::new(name).file_name() == Path::new(&file).file_name();
        let source = finding.source.as_ref().filter(|it| is_own(&it.file));
        finding.line = source.map(|source| source.line);
    });
    run_code(job, settings, kind, compiled, &mut publish)
}
