//! Byte and short loads that LLVM extends otherwise than we do.
//!
//! That is harmless if nothing needs the upper bits, or if another instruction makes them anew.
//! Where the value reaches a buffer store or a return, evaluation has already decided it.

use rustc_hash::FxHashMap;

use super::instruction::Instruction;
use crate::syntax::mir::{Function, Instr, Reg};

/// Parts of the names of the instructions that pick a field out of a register.
const EXTRACTORS: [&str; 6] = ["BFE_", "AND_", "SEXT_", "LSHL", "PERM_", "_UBYTE"];

struct Users<'a>(FxHashMap<Reg, Vec<&'a Instr>>);

impl<'a> Users<'a> {
    fn of(function: &'a Function) -> Self {
        let mut users: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for instr in function.instrs() {
            for operand in instr.uses() {
                users.entry(operand.reg).or_default().push(instr);
            }
        }
        Users(users)
    }

    /// Whether the result of `load` reaches such an instruction, through copies and truncations.
    fn reach(&self, load: &'a Instr, is_wanted: impl Fn(&str) -> bool) -> bool {
        const MAX_COPIES: usize = 4;
        let mut holders = vec![load];
        for _ in 0..=MAX_COPIES {
            let results = holders.iter().filter_map(|holder| holder.defs().next());
            holders = results
                .filter_map(|result| self.0.get(&result.reg))
                .flatten()
                .copied()
                .collect();
            if holders.iter().any(|user| is_wanted(user.opcode)) {
                return true;
            }
            holders
                .retain(|user| matches!(user.opcode, "COPY" | "G_TRUNC" | "V_READFIRSTLANE_B32"));
        }
        false
    }
}

/// Takes pairs of our load and LLVM's, and our function and LLVM's.
pub fn doubt<'a>(
    pairs: &[(Instruction<'a>, Instruction<'a>)],
    functions: [&'a Function; 2],
) -> Option<String> {
    pairs.first()?;
    let [our_users, llvm_users] = functions.map(Users::of);
    let is_unexplained = |(ours, llvm): &&(Instruction<'a>, Instruction<'a>)| {
        let needed = if ours.extension().is_some_and(|(_, is_signed)| is_signed) {
            "G_SEXT"
        } else {
            "G_ZEXT"
        };
        our_users.reach(ours.instr, |opcode| opcode == needed)
            && !llvm_users.reach(llvm.instr, |opcode| {
                EXTRACTORS.iter().any(|part| opcode.contains(part))
            })
    };
    let (ours, llvm) = pairs.iter().find(is_unexplained)?;
    let [ours, llvm] = [ours, llvm].map(|side| side.instr.opcode.to_ascii_lowercase());
    Some(format!(
        "LLVM has {llvm} for {ours}, and nothing is seen to extend the value again"
    ))
}
