//! The names of the wait instructions.

use crate::gpu::Counter::*;
use crate::gpu::{Generation, WaitOpcode};

const MIR_NAMES: &[(WaitOpcode, &str)] = &[
    (WaitOpcode::Combined, "S_WAITCNT"),
    (WaitOpcode::Vscnt, "S_WAITCNT_VSCNT"),
    (WaitOpcode::Single(Load), "S_WAIT_LOADCNT"),
    (WaitOpcode::Single(Ds), "S_WAIT_DSCNT"),
    (WaitOpcode::Single(Exp), "S_WAIT_EXPCNT"),
    (WaitOpcode::Single(Store), "S_WAIT_STORECNT"),
    (WaitOpcode::Single(Sample), "S_WAIT_SAMPLECNT"),
    (WaitOpcode::Single(Bvh), "S_WAIT_BVHCNT"),
    (WaitOpcode::Single(Km), "S_WAIT_KMCNT"),
    (WaitOpcode::Single(X), "S_WAIT_XCNT"),
    (WaitOpcode::LoadAndDs, "S_WAIT_LOADCNT_DSCNT"),
    (WaitOpcode::StoreAndDs, "S_WAIT_STORECNT_DSCNT"),
    (WaitOpcode::Dependency, "S_WAITCNT_DEPCTR"),
];

impl WaitOpcode {
    /// Also takes the `_soft` forms, which wait insertion may relax.
    pub fn from_mir_name(opcode: &str) -> Option<WaitOpcode> {
        if !opcode.starts_with("S_WAIT") {
            return None;
        }
        let hard = opcode.strip_suffix("_soft").unwrap_or(opcode);
        MIR_NAMES
            .iter()
            .find(|(_, name)| *name == hard)
            .map(|(opcode, _)| *opcode)
    }

    pub fn mir_name(self) -> &'static str {
        let entry = MIR_NAMES.iter().find(|(opcode, _)| *opcode == self);
        entry.map_or("S_WAITCNT_DEPCTR", |(_, name)| name)
    }

    /// The instruction as assembly shows it, such as `s_waitcnt vmcnt(0)`.
    pub fn to_assembly(self, generation: Generation, immediate: i64) -> String {
        let mnemonic = match self {
            WaitOpcode::Dependency if generation >= Generation::Gfx12 => "s_wait_alu".to_owned(),
            _ => self.mir_name().to_ascii_lowercase(),
        };
        let wait = self.decode(generation, immediate);
        let has_other_fields = self == WaitOpcode::Dependency
            && self.encode(generation, wait) != immediate & Self::IDLE_DEPENDENCY;
        match self {
            WaitOpcode::Vscnt => format!("{mnemonic} null, {immediate:#x}"),
            WaitOpcode::Single(_) => format!("{mnemonic} {immediate:#x}"),
            _ if wait.is_none() || has_other_fields => format!("{mnemonic} {immediate:#x}"),
            _ => format!("{mnemonic} {}", wait.display(generation)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn combined_waits_follow_each_generations_layout() {
        for (generation, immediate, text) in [
            (Generation::Gfx6, 127, "s_waitcnt lgkmcnt(0)"),
            (Generation::Gfx9, 3952, "s_waitcnt vmcnt(0)"),
            (Generation::Gfx9, 0x4f71, "s_waitcnt vmcnt(17)"),
            (Generation::Gfx10, 16240, "s_waitcnt vmcnt(0)"),
            (Generation::Gfx11, 1015, "s_waitcnt vmcnt(0)"),
            (
                Generation::Gfx11,
                0,
                "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)",
            ),
        ] {
            let opcode = WaitOpcode::Combined;
            assert_eq!(opcode.to_assembly(generation, immediate), text);
            assert_eq!(
                opcode.encode(generation, opcode.decode(generation, immediate)),
                immediate
            );
        }
    }
}
