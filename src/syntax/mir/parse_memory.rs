//! Memory operands.

use super::cursor::{Cursor, Parsed};
use super::{MemFlags, MemOperand, Ordering, Pointer, intern};

/// ```text
/// memory-operands := "(" access {"," detail} ")" {"," "(" ... ")"}
/// ```
pub(super) fn parse_memory_operands(cursor: &mut Cursor) -> Parsed<Vec<MemOperand>> {
    let mut operands = Vec::with_capacity(1);
    while operands.is_empty() || cursor.eat(",") {
        cursor.expect("(")?;
        let mut operand = access(cursor)?;
        while cursor.eat(",") {
            detail(cursor, &mut operand)?;
        }
        cursor.expect(")")?;
        operands.push(operand);
    }
    Ok(operands)
}

/// ```text
/// access := {flag | quoted} ["syncscope(" quoted ")"] [ordering [ordering]] size
///           [("from" | "into" | "on") pointer]
/// size   := "(" type ")" | "unknown-size" | bytes
/// ```
fn access(cursor: &mut Cursor) -> Parsed<MemOperand> {
    let mut operand = MemOperand::default();
    loop {
        let word = cursor.peek_word();
        if let Some((flag, _)) = MemFlags::KEYWORDS
            .iter()
            .find(|(_, keyword)| *keyword == word)
        {
            operand.flags |= *flag;
            cursor.word();
        } else if cursor.peek() == Some(b'"') {
            operand.target_flags.push(intern(
                cursor.balanced(|rest| rest[0] == b' ')?.trim_matches('"'),
            ));
        } else {
            break;
        }
    }
    if !operand.loads() && !operand.stores() {
        return cursor.expected("`load` or `store`");
    }
    if cursor.eat("syncscope(") {
        operand.scope = Some(intern(cursor.balanced(|_| false)?.trim_matches('"')));
        cursor.expect(")")?;
    }
    operand.ordering = ordering(cursor);
    operand.failure_ordering = ordering(cursor);
    if cursor.eat("(") {
        operand.ty = Some(intern(cursor.balanced(|_| false)?));
        cursor.expect(")")?;
    } else if !cursor.eat_word("unknown-size") {
        operand.ty = Some(intern(&format!(
            "s{}",
            u64::from(cursor.number::<u32>()?) * 8
        )));
    }
    if ["from", "into", "on"]
        .iter()
        .any(|word| cursor.eat_word(word))
    {
        operand.pointer = Some(pointer(cursor)?);
    }
    Ok(operand)
}

fn ordering(cursor: &mut Cursor) -> Option<Ordering> {
    let ordering = Ordering::from_keyword(cursor.peek_word())?;
    cursor.word();
    Some(ordering)
}

/// ```text
/// pointer := text [("+" | "-") number]
/// ```
fn pointer(cursor: &mut Cursor) -> Parsed<Pointer> {
    let base = cursor
        .balanced(|rest| matches!(rest, [b',', ..] | [b' ', b'+' | b'-', b' ', ..]))?
        .into();
    let offset = if cursor.eat("+") {
        cursor.number()?
    } else if cursor.eat("-") {
        cursor.number::<u64>()?.cast_signed().wrapping_neg()
    } else {
        0
    };
    Ok(Pointer { base, offset })
}

/// ```text
/// detail := ("align" | "basealign" | "addrspace") number | "!" name metadata
/// ```
fn detail(cursor: &mut Cursor, operand: &mut MemOperand) -> Parsed<()> {
    if cursor.eat_word("align") {
        operand.align = Some(cursor.number()?);
    } else if cursor.eat_word("basealign") {
        operand.base_align = Some(cursor.number()?);
    } else if cursor.eat_word("addrspace") {
        operand.address_space = cursor.number()?;
    } else if cursor.peek() == Some(b'!') {
        let keyword = intern(cursor.balanced(|rest| rest[0] == b' ')?);
        operand
            .metadata
            .push((keyword, cursor.balanced(|rest| rest[0] == b',')?.into()));
    } else {
        return cursor.expected("`align`, `basealign`, `addrspace` or metadata");
    }
    Ok(())
}
