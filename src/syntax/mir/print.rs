//! The model back to text, in LLVM's layout.

use std::fmt::{Display, Formatter, Result};

use super::{
    Block, Bundling, Function, Instr, MemFlags, MemOperand, Module, Operand, Reg, RegFlags,
    RegOperand,
};
use crate::gpu::{Half, Register};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if let Some(ir) = &self.ir {
            write!(f, "--- |\n{ir}...\n")?;
        }
        for function in &self.functions {
            function.fmt(f)?;
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "---\n{}body:             |\n", self.header)?;
        separated(f, &self.blocks, "  \n")?;
        writeln!(f, "{}...", self.trailer)
    }
}

fn separated<T: Display>(
    f: &mut Formatter,
    items: impl IntoIterator<Item = T>,
    separator: &str,
) -> Result {
    for (index, item) in items.into_iter().enumerate() {
        write!(f, "{}{item}", if index == 0 { "" } else { separator })?;
    }
    Ok(())
}

impl Display for Block {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "  bb.{}{}:", self.number, self.label)?;
        if let Some(successors) = &self.successors {
            f.write_str("    successors:")?;
            for (index, successor) in successors.iter().enumerate() {
                write!(
                    f,
                    "{} %bb.{}",
                    if index == 0 { "" } else { "," },
                    successor.block
                )?;
                if let Some(probability) = successor.probability {
                    write!(f, "({probability:#010x})")?;
                }
            }
            writeln!(f)?;
        }
        if let Some(live_ins) = &self.live_ins {
            writeln!(f, "    liveins: {live_ins}")?;
        }
        if (self.successors.is_some() || self.live_ins.is_some()) && !self.instrs.is_empty() {
            f.write_str("  \n")?;
        }
        for (index, instr) in self.instrs.iter().enumerate() {
            match instr.bundling {
                Bundling::Alone => writeln!(f, "    {instr}")?,
                Bundling::Head => writeln!(f, "    {instr} {{")?,
                Bundling::Member => writeln!(f, "      {instr}")?,
            }
            let continues = self
                .instrs
                .get(index + 1)
                .is_some_and(|next| next.bundling == Bundling::Member);
            if instr.bundling != Bundling::Alone && !continues {
                f.write_str("    }\n")?;
            }
        }
        Ok(())
    }
}

impl Display for Instr {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (results, sources) = self.operands.split_at(self.result_count);
        // Left of the `=`, being a definition goes without saying.
        let results = results.iter().filter_map(Operand::reg).map(|result| {
            if result.is_implicit() {
                *result
            } else {
                RegOperand {
                    flags: result.flags - RegFlags::DEF,
                    ..*result
                }
            }
        });
        separated(f, results, ", ")?;
        if self.result_count > 0 {
            f.write_str(" = ")?;
        }
        for flag in &self.flags {
            write!(f, "{flag} ")?;
        }
        f.write_str(self.opcode)?;
        let mut separator = "";
        for source in sources {
            write!(f, "{} {source}", std::mem::replace(&mut separator, ","))?;
        }
        for (keyword, value) in &self.annotations {
            write!(
                f,
                "{} {keyword} {value}",
                std::mem::replace(&mut separator, ",")
            )?;
        }
        if !self.memory.is_empty() {
            f.write_str(" :: ")?;
        }
        separated(f, self.memory.iter(), ", ")
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Operand::Reg(reg) => reg.fmt(f),
            Operand::Imm(value) => write!(f, "{value}"),
            Operand::CommentedImm(value, comment) => write!(f, "{value} /* {comment} */"),
            Operand::Block(number) => write!(f, "%bb.{number}"),
            Operand::TypedInt { bits: 1, value } => write!(f, "i1 {}", *value != 0),
            Operand::TypedInt { bits, value } => write!(f, "i{bits} {value}"),
            Operand::Intrinsic(name) => write!(f, "intrinsic(@{name})"),
            Operand::NamedImm(_, text) | Operand::Text(_, text) => f.write_str(text),
        }
    }
}

impl Display for RegOperand {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(match (self.is_implicit(), self.is_def()) {
            (true, true) => "implicit-def ",
            (true, false) => "implicit ",
            (false, true) => "def ",
            (false, false) => "",
        })?;
        for (_, keyword) in RegFlags::KEYWORDS
            .iter()
            .filter(|(flag, _)| self.flags.contains(*flag))
        {
            write!(f, "{keyword} ")?;
        }
        self.reg.fmt(f)?;
        if let Some(sub) = self.sub {
            write!(f, ".{sub}")?;
        }
        if let Some(class) = self.class {
            write!(f, ":{class}")?;
        }
        if let Some(index) = self.tied_def {
            write!(f, "(tied-def {index})")?;
        }
        if let Some(ty) = self.ty {
            write!(f, "({ty})")?;
        }
        Ok(())
    }
}

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Reg::None => f.write_str("$noreg"),
            Reg::Virtual(number) => write!(f, "%{number}"),
            Reg::Named(name) => write!(f, "%{name}"),
            Reg::Physical(Register::Special(name)) => write!(f, "${name}"),
            Reg::Physical(Register::Range(range)) => {
                for index in range.indices() {
                    write!(
                        f,
                        "{}{}{index}",
                        if index == range.first { '$' } else { '_' },
                        range.file.mir_prefix()
                    )?;
                }
                f.write_str(match range.half {
                    Some(Half::Low) => "_lo16",
                    Some(Half::High) => "_hi16",
                    None => "",
                })
            }
        }
    }
}

impl Display for MemOperand {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str("(")?;
        for (flag, keyword) in MemFlags::KEYWORDS {
            if flag == MemFlags::LOAD {
                for name in &self.target_flags {
                    write!(f, "\"{name}\" ")?;
                }
            }
            if self.flags.contains(flag) {
                write!(f, "{keyword} ")?;
            }
        }
        if let Some(scope) = self.scope {
            write!(f, "syncscope(\"{scope}\") ")?;
        }
        for ordering in [self.ordering, self.failure_ordering].into_iter().flatten() {
            write!(f, "{} ", ordering.keyword())?;
        }
        match self.ty {
            Some(ty) => write!(f, "({ty})")?,
            None => f.write_str("unknown-size")?,
        }
        if let Some(pointer) = &self.pointer {
            let preposition = match (self.loads(), self.stores()) {
                (true, true) => "on",
                (true, false) => "from",
                (false, _) => "into",
            };
            write!(f, " {preposition} {}", pointer.base)?;
            if pointer.offset != 0 {
                write!(
                    f,
                    " {} {}",
                    if pointer.offset < 0 { '-' } else { '+' },
                    pointer.offset.unsigned_abs()
                )?;
            }
        }
        if let Some(align) = self.align {
            write!(f, ", align {align}")?;
        }
        if let Some(align) = self.base_align {
            write!(f, ", basealign {align}")?;
        }
        for (keyword, node) in &self.metadata {
            write!(f, ", {keyword} {node}")?;
        }
        if self.address_space != 0 {
            write!(f, ", addrspace {}", self.address_space)?;
        }
        f.write_str(")")
    }
}
