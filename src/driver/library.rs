//! Makes a job of each piece of device code in a build, so that they run side by side, each has its
//! own time limit, and one that fails costs no other.

use super::forms::{self, Form};
use super::parts::{Content, each_part};
use super::{InputKind, Job, ObjectChoice, Plan, Task};
use crate::gpu::Gpu;

impl Plan {
    /// For `check` and `verify`. It also settles which form speaks for a kernel that has several.
    pub fn open_builds(&mut self, task: Task) {
        let jobs = std::mem::take(&mut self.jobs);
        let is_alone = jobs.len() == 1;
        let mut found = Vec::new();
        for job in jobs {
            let is_named = !self.found_in_folders.contains(&job.input.name());
            // The job itself says what is wrong with a file that cannot be read.
            let bytes = job.input.read().unwrap_or_default();
            match job.input.kind(&bytes) {
                InputKind::Binary if !bytes.is_empty() => {
                    found.extend(self.forms_in(job, &bytes, is_named, task));
                }
                _ if is_alone && is_named => self.jobs.push(job),
                kind => {
                    let name = job.input.name();
                    found.push(Form::new(job, name, kind, &bytes, is_named));
                }
            }
        }
        forms::choose(found, task, self);
    }

    /// Those that the task takes and the job's `--mcpu` picks, and those whose GPU cannot be told.
    fn forms_in(&mut self, job: Job, bytes: &[u8], is_named: bool, task: Task) -> Vec<Form> {
        let file = job.input.name();
        let chosen = job.flags.cpu.as_deref().map(Gpu::named);
        let (mut forms, mut others, mut has_other_gpus) = (Vec::new(), Vec::new(), false);
        each_part(bytes, None, &mut |part| {
            let name = match part.name() {
                own if own.is_empty() => file.clone(),
                own => format!("{file}({own})"),
            };
            let (kind, bytes) = match part.content {
                Content::Code(kind, bytes) if task == Task::Verify || !kind.is_compiled() => {
                    (kind, bytes)
                }
                Content::Damaged(_) => (InputKind::Binary, &[][..]),
                _ => return others.push(name),
            };
            let gpu = part.gpu();
            if gpu.is_some() && chosen.is_some_and(|chosen| chosen != gpu) {
                has_other_gpus = true;
                return;
            }
            let mut job = job.clone();
            if name != file || part.place != Default::default() {
                job.object = Some(ObjectChoice {
                    place: part.place,
                    number: forms.len() + 1,
                    gpu: gpu.map(|gpu| gpu.name.to_owned()),
                });
            }
            forms.push(Form::new(job, name, kind, bytes, false));
        });
        if forms.is_empty() && (is_named || has_other_gpus) {
            // Its one job will say what it lacks.
            self.jobs.push(job);
        } else if forms.is_empty() {
            self.files -= 1;
            self.passed_over.push(file);
        } else {
            self.passed_over.extend(others);
        }
        forms
    }
}
