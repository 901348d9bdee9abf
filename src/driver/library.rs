//! Makes a job of each code object of a library, so that they run side by side, each has its own
//! time limit, and one that fails costs no other.

use super::prove::list_code_objects;
use super::{InputKind, Job, ObjectChoice, Plan, kind_of_file};
use crate::gpu::Gpu;

impl Plan {
    pub fn split_libraries(&mut self) {
        for job in std::mem::take(&mut self.jobs) {
            let objects = objects_of(&job);
            if objects.is_empty() {
                // It is no library, or its one job will say what is wrong with it.
                self.jobs.push(job);
                continue;
            }
            for object in objects {
                self.jobs.push(Job {
                    object: Some(object),
                    ..job.clone()
                });
            }
        }
    }
}

/// Those that the job's `--mcpu` picks, and those whose GPU cannot be told. None for a file with only one.
fn objects_of(job: &Job) -> Vec<ObjectChoice> {
    let is_binary = |path| matches!(kind_of_file(path), Ok(Some(InputKind::Binary)));
    if !job.input.path().is_some_and(is_binary) {
        return Vec::new();
    }
    let listed = list_code_objects(&job.input.read().unwrap_or_default());
    if listed.len() < 2 {
        return Vec::new();
    }
    let chosen = job.flags.cpu.as_deref().map(Gpu::named);
    let is_chosen = |gpu: Option<&Gpu>| chosen.is_none_or(|chosen| chosen == gpu);
    if !listed.iter().any(|(_, gpu)| is_chosen(*gpu)) {
        return Vec::new();
    }
    let wanted = listed
        .into_iter()
        .filter(|(_, gpu)| gpu.is_none() || is_chosen(*gpu));
    let choice = |((place, gpu), number): ((_, Option<&Gpu>), _)| ObjectChoice {
        place,
        number,
        gpu: gpu.map(|gpu| gpu.name.to_owned()),
    };
    wanted.zip(1..).map(choice).collect()
}
