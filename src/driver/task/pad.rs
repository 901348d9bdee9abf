//! For `compile --fix`: puts the wait states that LLVM left out into its assembly.

use crate::checks::site::unchecked;
use crate::checks::spacing::{self, Callees, fix};
use crate::code::Function;
use crate::driver::subtargets::Subtargets;
use crate::finding::Finding;
use crate::llvm::Error;
use crate::syntax::asm;

/// The check names one consumer of each producer at a time, so a cure may bring the next to light.
const MAX_ROUNDS: usize = 32;

/// Also gives a warning for each function that could not be read, and so is left as it was.
pub(super) fn pad(
    mut assembly: String,
    subtargets: &mut Subtargets,
) -> Result<(String, Vec<Finding>), Error> {
    for _ in 0..MAX_ROUNDS {
        let (mut additions, mut gaps, mut callees) = (Vec::new(), Vec::new(), Callees::default());
        let module = asm::parse(&assembly);
        for function in &module.functions {
            let name = function.name.strip_prefix(".L").unwrap_or(function.name);
            let subtarget = subtargets.of(name, &module.modes)?;
            let lacking = Function::from_assembly(function, &subtarget).and_then(|code| {
                callees.add(function.name, &code);
                fix::additions(&code, &spacing::analyze(&code, &callees, false))
            });
            match lacking {
                Ok(own) => additions.extend(own),
                Err(gap) => gaps.push(unchecked(name, &gap, false)),
            }
        }
        drop(module);
        if additions.is_empty() {
            return Ok((assembly, gaps));
        }
        assembly = fix::insert(&assembly, additions);
    }
    Err(Error::Rejected(
        "the code lacks wait states that `--fix` cannot put in".to_owned(),
    ))
}
