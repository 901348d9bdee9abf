//! The class or bank of each virtual register.

use rustc_hash::FxHashMap;

use super::{Function, Reg, intern};

pub struct Classes {
    by_register: FxHashMap<Reg, &'static str>,
    /// The lowest number above every virtual register of the function.
    pub first_unused: u32,
}

impl Classes {
    /// Reads the header's `registers:` list and the operands; hand-written MIR may use either.
    pub fn of(function: &Function) -> Classes {
        let listed = function.header.lines().filter_map(listed_register);
        let listed = listed.map(|(number, class)| (Reg::Virtual(number), Some(intern(class))));
        let written = function
            .instrs()
            .flat_map(|instr| instr.regs())
            .map(|reg| (reg.reg, reg.class));
        let mut classes = Classes {
            by_register: FxHashMap::default(),
            first_unused: 0,
        };
        for (reg, class) in listed.chain(written) {
            if let Reg::Virtual(number) = reg {
                classes.first_unused = classes.first_unused.max(number.saturating_add(1));
            }
            classes.by_register.extend(class.map(|class| (reg, class)));
        }
        classes
    }

    pub fn get(&self, reg: Reg) -> Option<&'static str> {
        self.by_register.get(&reg).copied()
    }

    /// Whether the register holds a value for each lane. `None` if its class is not given.
    pub fn is_vector(&self, reg: Reg) -> Option<bool> {
        use crate::gpu::Register::{Range, Special};
        match reg {
            Reg::Physical(Range(range)) => Some(range.file.is_vector()),
            Reg::Physical(Special(_)) => Some(false),
            _ => self
                .get(reg)
                .filter(|class| *class != "_")
                .map(is_vector_class),
        }
    }
}

/// Takes a class, such as `vreg_64` or `av_32`, or a bank.
fn is_vector_class(class: &str) -> bool {
    class.starts_with(['v', 'a']) && class != "vcc"
}

/// The number and class on a line such as `- { id: 3, class: vgpr_32 }`.
pub fn listed_register(line: &str) -> Option<(u32, &str)> {
    let (number, rest) = line.trim_start().strip_prefix("- { id:")?.split_once(',')?;
    let class = rest
        .trim_start()
        .strip_prefix("class:")?
        .split([',', '}'])
        .next()?;
    Some((number.trim().parse().ok()?, class.trim()))
}
