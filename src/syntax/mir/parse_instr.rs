//! One instruction and its operands.

use super::cursor::{Cursor, Parsed, ends_operand};
use super::named::{asm_flags, count_asm_operands};
use super::parse_memory::parse_memory_operands;
use super::{Instr, Operand, Reg, RegFlags, RegOperand, TextKind, intern};
use crate::gpu::{Half, RegFile, RegRange, Register};

const ANNOTATIONS: &[&str] = &[
    "debug-location",
    "debug-instr-number",
    "mmra",
    "pcsections",
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "cfi-type",
    "deactivation-symbol",
];

/// How the operands that stay text begin.
const TEXT_PREFIXES: &[(&str, TextKind)] = &[
    ("@", TextKind::Global),
    ("&", TextKind::ExternalSymbol),
    ("%stack.", TextKind::FrameIndex),
    ("%fixed-stack.", TextKind::FrameIndex),
    ("%subreg.", TextKind::SubRegIndex),
    ("%const.", TextKind::Other),
    ("%jump-table.", TextKind::Other),
    ("%ir-block.", TextKind::Other),
    ("!", TextKind::Metadata),
    ("<0x", TextKind::Metadata),
    ("<regmask", TextKind::RegMask),
    ("<", TextKind::Other),
    (".", TextKind::Other),
    ("csr_", TextKind::RegMask),
    ("amdgpu_all", TextKind::RegMask),
    ("CustomRegMask(", TextKind::RegMask),
    ("liveout(", TextKind::RegMask),
    ("intpred(", TextKind::Predicate),
    ("floatpred(", TextKind::Predicate),
    ("half ", TextKind::Constant),
    ("bfloat ", TextKind::Constant),
    ("float ", TextKind::Constant),
    ("double ", TextKind::Constant),
    ("fp128 ", TextKind::Constant),
    ("blockaddress(", TextKind::Other),
    ("shufflemask(", TextKind::Other),
    ("target-index(", TextKind::Other),
    ("dbg-instr-ref(", TextKind::Other),
    ("lanemask(", TextKind::Other),
];

/// ```text
/// instr := [register {"," register} "="] {flag} OPCODE [item {"," item}] ["::" memory-operands]
/// item  := operand | annotation-keyword text
/// ```
pub(super) fn parse_instr(cursor: &mut Cursor) -> Parsed<Instr> {
    let mut instr = Instr {
        line: Some(cursor.line),
        ..Instr::default()
    };
    let mut operands = Vec::with_capacity(12);
    if starts_register(cursor) {
        loop {
            operands.push(Operand::Reg(register(cursor, RegFlags::DEF)?));
            if !cursor.eat(",") {
                break;
            }
        }
        cursor.expect("=")?;
        instr.result_count = operands.len();
    }
    let start = *cursor;
    while cursor.peek().is_some_and(|byte| byte.is_ascii_lowercase()) {
        instr.flags.push(intern(cursor.word()));
    }
    if !cursor.peek().is_some_and(|byte| byte.is_ascii_uppercase()) {
        return start.expected("an opcode");
    }
    instr.opcode = intern(cursor.word());
    let mut more = !cursor.at_end() && !ends_operand(cursor.rest().as_bytes());
    while more {
        item(cursor, &mut instr, &mut operands)?;
        more = cursor.eat(",");
    }
    if cursor.eat("::") {
        instr.memory = parse_memory_operands(cursor)?.into();
    }
    instr.operands = operands.into();
    if instr.is_inline_asm() {
        count_asm_operands(&mut instr);
    }
    Ok(instr)
}

fn item(cursor: &mut Cursor, instr: &mut Instr, operands: &mut Vec<Operand>) -> Parsed<()> {
    if starts_register(cursor) {
        operands.push(Operand::Reg(register(cursor, RegFlags::empty())?));
    } else if matches!(cursor.peek(), Some(b'-' | b'0'..=b'9')) {
        operands.push(immediate(cursor)?);
    } else if let Some(keyword) = ANNOTATIONS.iter().find(|keyword| cursor.eat_word(keyword)) {
        instr
            .annotations
            .push((keyword, cursor.balanced(ends_operand)?.into()));
    } else if instr.is_inline_asm()
        && let Some(flags) = asm_flags(cursor)?
    {
        operands.push(flags);
    } else if instr.opcode == "CFI_INSTRUCTION" {
        let directive =
            cursor.balanced(|rest| rest[0] == b';' || rest.starts_with(b", debug-location"))?;
        operands.push(Operand::Text(TextKind::Cfi, directive.into()));
    } else {
        operands.push(symbolic_operand(cursor)?);
    }
    Ok(())
}

/// ```text
/// immediate := integer ["/*" comment "*/"]
/// ```
fn immediate(cursor: &mut Cursor) -> Parsed<Operand> {
    let start = *cursor;
    let wide: i128 = cursor.number()?;
    // LLVM reads a 64-bit pattern as signed or as unsigned.
    let Ok(value) = i64::try_from(wide).or(u64::try_from(wide).map(u64::cast_signed)) else {
        return start.error("the number is out of range");
    };
    if !cursor.eat("/*") {
        return Ok(Operand::Imm(value));
    }
    let comment = cursor.balanced(|rest| rest.starts_with(b"*/"))?;
    cursor.expect("*/")?;
    Ok(Operand::CommentedImm(value, comment.into()))
}

/// ```text
/// symbolic := "%bb." number ["." name] | "intrinsic(@" name ")" | "i" bits integer
///           | ["target-flags(" names ")"] text
/// ```
fn symbolic_operand(cursor: &mut Cursor) -> Parsed<Operand> {
    let start = *cursor;
    let text = cursor.balanced(ends_operand)?;
    if let Some(block) = text.strip_prefix("%bb.") {
        let number = block
            .split('.')
            .next()
            .and_then(|digits| digits.parse().ok());
        return number.map_or_else(
            || start.expected("a block number"),
            |number| Ok(Operand::Block(number)),
        );
    }
    if let Some(name) = text
        .strip_prefix("intrinsic(@")
        .and_then(|rest| rest.strip_suffix(')'))
    {
        return Ok(Operand::Intrinsic(intern(name)));
    }
    if let Some((Ok(bits), value)) = text
        .strip_prefix('i')
        .and_then(|rest| rest.split_once(' '))
        .map(|(bits, value)| (bits.parse(), value))
    {
        let value = match value {
            "true" => Ok(1),
            "false" => Ok(0),
            digits => digits.parse(),
        };
        return Ok(value.map_or_else(
            |_| Operand::Text(TextKind::Constant, text.into()),
            |value| Operand::TypedInt { bits, value },
        ));
    }
    let flagged = text
        .strip_prefix("target-flags(")
        .and_then(|rest| rest.split_once(')'));
    let bare = flagged.map_or(text, |(_, rest)| rest.trim_start());
    match TEXT_PREFIXES
        .iter()
        .find(|(prefix, _)| bare.starts_with(prefix))
    {
        Some((_, kind)) => Ok(Operand::Text(*kind, text.into())),
        None if flagged.is_some() => Ok(Operand::Text(TextKind::Other, text.into())),
        None => start.expected("an operand"),
    }
}

fn register_flag(word: &str) -> Option<RegFlags> {
    match word {
        "implicit" => Some(RegFlags::IMPLICIT),
        "implicit-def" => Some(RegFlags::IMPLICIT | RegFlags::DEF),
        "def" => Some(RegFlags::DEF),
        _ => RegFlags::KEYWORDS
            .iter()
            .find(|(_, keyword)| *keyword == word)
            .map(|(flag, _)| *flag),
    }
}

fn starts_register(cursor: &Cursor) -> bool {
    const NOT_REGISTERS: [&str; 7] = [
        "%bb.",
        "%subreg.",
        "%stack.",
        "%fixed-stack.",
        "%const.",
        "%jump-table.",
        "%ir-block.",
    ];
    match cursor.peek() {
        Some(b'$' | b'_') => true,
        Some(b'%') => !NOT_REGISTERS
            .iter()
            .any(|prefix| cursor.rest().starts_with(prefix)),
        Some(b'a'..=b'z') => register_flag(cursor.peek_word()).is_some(),
        _ => false,
    }
}

/// ```text
/// register := {flag} ("$" name | "%" name) ["." subreg] [":" class] ["(tied-def" number ")"] ["(" type ")"]
/// ```
fn register(cursor: &mut Cursor, mut flags: RegFlags) -> Parsed<RegOperand> {
    while let Some(flag) = register_flag(cursor.peek_word()) {
        flags |= flag;
        cursor.word();
    }
    let mut operand = RegOperand::new(register_name(cursor)?, flags);
    if cursor.eat_tight(".") {
        operand.sub = Some(intern(cursor.word_tight()));
    }
    if !cursor.rest().starts_with("::") && cursor.eat_tight(":") {
        operand.class = Some(intern(cursor.word_tight()));
    }
    cursor.skip_blanks();
    while cursor.eat("(") {
        if cursor.eat_word("tied-def") {
            operand.tied_def = Some(cursor.number()?);
        } else {
            operand.ty = Some(intern(cursor.balanced(|_| false)?));
        }
        cursor.expect(")")?;
    }
    Ok(operand)
}

fn register_name(cursor: &mut Cursor) -> Parsed<Reg> {
    let start = *cursor;
    let is_virtual = cursor.eat_tight("%");
    let has_sigil = is_virtual || cursor.eat_tight("$");
    match cursor.word_tight() {
        "_" if !has_sigil => Ok(Reg::None),
        name if name.is_empty() || !has_sigil => start.expected("a register"),
        name if is_virtual => Ok(name
            .parse()
            .map_or_else(|_| Reg::Named(intern(name)), Reg::Virtual)),
        "noreg" => Ok(Reg::None),
        name => match register_range(name) {
            Some(range) if range.indices().end > range.file.size() => {
                start.error(format!("no GPU has `${name}`"))
            }
            Some(range) => Ok(Reg::Physical(Register::Range(range))),
            None => Ok(Reg::special(intern(name))),
        },
    }
}

/// Reads `vgpr3`, `sgpr4_sgpr5` or `vgpr0_hi16`.
fn register_range(name: &str) -> Option<RegRange> {
    let file = RegFile::ALL
        .into_iter()
        .find(|file| name.starts_with(file.mir_prefix()))?;
    let (name, half) = match (name.strip_suffix("_lo16"), name.strip_suffix("_hi16")) {
        (Some(whole), _) => (whole, Some(Half::Low)),
        (_, Some(whole)) => (whole, Some(Half::High)),
        _ => (name, None),
    };
    let mut indices = name
        .split('_')
        .map(|part| part.strip_prefix(file.mir_prefix())?.parse::<u16>().ok());
    let first = indices.next()??;
    let mut end = first.checked_add(1)?;
    for index in indices {
        end = index.filter(|&index| index == end)?.checked_add(1)?;
    }
    Some(RegRange {
        file,
        first,
        len: end - first,
        half,
    })
}
