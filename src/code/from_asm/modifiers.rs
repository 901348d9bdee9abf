//! The modifiers of assembly, such as `glc`, `offset:16` and `row_shr:1`.

use std::borrow::Cow;

use super::{Written, swizzle};
use crate::code::modifiers::{Dpp, LanePattern, OutputScale, Part, Rest, Sdwa};
use crate::code::unreadable::Lifted;
use crate::code::{Field, Flags, Modifiers, Scope, Target};
use crate::isa::{Class, Effects, Opcode, Operation, Place, Unit};
use crate::syntax::asm::Value;

/// The DPP patterns that take one number, each with the code to which it is added.
const LANE_PATTERNS: [(&str, i64); 10] = [
    ("row_shl", 0x100),
    ("row_shr", 0x110),
    ("row_ror", 0x120),
    ("wave_shl", 0x12f),
    ("wave_rol", 0x133),
    ("wave_shr", 0x137),
    ("wave_ror", 0x13b),
    ("row_share", 0x150),
    ("row_newbcast", 0x150),
    ("row_xmask", 0x160),
];

pub(super) struct Reader {
    opcode: Opcode,
    target: Target,
    modifiers: Modifiers,
    /// One bit for each source that `neg_lo` negates.
    negated: u8,
    op_sel_hi: Option<u8>,
    pattern: Option<LanePattern>,
    row_mask: u8,
    bank_mask: u8,
    bound_ctrl: Option<i64>,
    fetches_inactive: bool,
}

impl Reader {
    pub fn new(opcode: Opcode, target: Target) -> Reader {
        Reader {
            opcode,
            target,
            modifiers: Modifiers::default(),
            negated: 0,
            op_sel_hi: None,
            pattern: None,
            row_mask: 15,
            bank_mask: 15,
            bound_ctrl: None,
            fetches_inactive: false,
        }
    }

    /// Reads it, if it is a modifier and not an operand.
    pub fn take(&mut self, written: Written) -> Lifted<bool> {
        // Only an image instruction's data can be in AGPRs, so after that `a16` is no register.
        let is_image = matches!(
            self.opcode.class,
            Class::Memory(Unit::Image | Unit::Sampler | Unit::Bvh, _)
        );
        if is_image && written.index > 0 && written.text().eq_ignore_ascii_case("a16") {
            return Ok(self.switch("a16", true));
        }
        if !matches!(written.first().value, Value::Symbolic | Value::Named(_)) || self.takes_none()
        {
            return Ok(false);
        }
        let text = written.text();
        let name = written.statement.parts_of(written.first()).0;
        let is_lower = !name.bytes().any(|byte| byte.is_ascii_uppercase());
        let lower = if is_lower {
            Cow::Borrowed(name)
        } else {
            Cow::Owned(name.to_ascii_lowercase())
        };
        if written.first().value == Value::Symbolic {
            return Ok(name == text && self.switch(&lower, true));
        }
        if !text[name.len()..].trim_ascii_start().starts_with(':') {
            return Ok(false);
        }
        match written.arguments(self.target) {
            Some(arguments) => self
                .valued(&lower, &arguments)
                .ok_or_else(|| written.unknown())?,
            None => self.unresolved(&lower, written)?,
        }
        Ok(true)
    }

    /// A label may have the name of a modifier, such as `done`.
    fn takes_none(&self) -> bool {
        matches!(self.opcode.class, Class::Salu | Class::Hint)
            || self.opcode.layout.has(Place::Label)
    }

    /// Sets a modifier that is one word. Each also has a form with `no` before it.
    fn switch(&mut self, name: &str, is_on: bool) -> bool {
        let cache = &mut self.modifiers.cache;
        match name {
            "off" | "incomplete" => return false,
            "glc" | "sc0" => cache.glc = is_on,
            "slc" | "nt" => cache.slc = is_on,
            "dlc" => cache.dlc = is_on,
            "scc" | "sc1" => cache.scc = is_on,
            "nv" => cache.is_non_volatile = is_on,
            "row_mirror" => self.pattern = Some(LanePattern::RowMirror),
            "row_half_mirror" => self.pattern = Some(LanePattern::RowHalfMirror),
            _ => match Flags::all()
                .iter_names()
                .find(|(known, _)| known.eq_ignore_ascii_case(name))
            {
                Some((_, flag)) => self.modifiers.flags.set(flag, is_on),
                None => {
                    return is_on
                        && name
                            .strip_prefix("no")
                            .is_some_and(|name| self.switch(name, false));
                }
            },
        }
        true
    }

    /// `None` if the name or its value is not known.
    fn valued(&mut self, name: &str, arguments: &[i64]) -> Option<()> {
        let packed = |width: u8| {
            arguments
                .iter()
                .rev()
                .fold(0, |bits, item| bits << width | item & ((1 << width) - 1))
        };
        let modifiers = &mut self.modifiers;
        match (name, arguments) {
            ("offset" | "offset0" | "inst_offset", &[offset]) => modifiers.offset = offset as i32,
            ("offset1", &[offset]) => modifiers.second_offset = offset as u8,
            ("th", &[hint]) => modifiers.cache.temporal_hint = hint as u8,
            ("scope", &[scope]) => modifiers.cache.scope = Scope::of_number(scope),
            ("mul" | "div", [1]) => {}
            ("mul", [2]) => modifiers.output_scale = OutputScale::Two,
            ("mul", [4]) => modifiers.output_scale = OutputScale::Four,
            ("div", [2]) => modifiers.output_scale = OutputScale::Half,
            ("op_sel", _) => modifiers.op_sel = packed(1) as u8,
            ("op_sel_hi", _) => self.op_sel_hi = Some(packed(1) as u8),
            ("neg_lo" | "neg", _) => self.negated = packed(1) as u8,
            ("neg_hi", _) => modifiers.neg_hi = packed(1) as u8,
            ("quad_perm", [_, _, _, _]) => self.pattern = Some(LanePattern::Quad(packed(2) as u8)),
            ("dpp8", [_, _, _, _, _, _, _, _]) => {
                self.pattern = Some(LanePattern::Octet(packed(3) as u32))
            }
            ("row_bcast", &[lane @ (15 | 31)]) => {
                self.pattern = Some(LanePattern::RowBroadcast(lane as u8))
            }
            ("row_mask", &[mask]) => self.row_mask = mask as u8,
            ("bank_mask", &[mask]) => self.bank_mask = mask as u8,
            ("bound_ctrl", &[value]) => self.bound_ctrl = Some(value),
            ("fi", &[value]) => self.fetches_inactive = value != 0,
            ("src0_sel", &[part]) => self.sdwa().sources[0] = Part::of_number(part)?,
            ("src1_sel", &[part]) => self.sdwa().sources[1] = Part::of_number(part)?,
            ("dst_sel", &[part]) => self.sdwa().result = Part::of_number(part)?,
            ("dst_unused", &[rest]) => self.sdwa().rest_of_result = Rest::of_number(rest)?,
            (_, &[value]) => self.numbered(name, value)?,
            _ => return None,
        }
        Some(())
    }

    fn numbered(&mut self, name: &str, value: i64) -> Option<()> {
        if let Some((_, code)) = LANE_PATTERNS.iter().find(|(known, _)| *known == name) {
            self.pattern = Some(LanePattern::of_number(code + (value & 15))?);
        } else if let Ok(field) = name.parse() {
            self.modifiers.set(field, value);
        } else if !self.switch(name, value != 0) {
            return None;
        }
        Some(())
    }

    /// Only a modifier that changes no register and no counter may have a value that we do not know.
    fn unresolved(&mut self, name: &str, written: Written) -> Lifted<()> {
        match (name, swizzle::offset(written)) {
            ("offset", Some(offset)) => self.modifiers.offset = offset as i32,
            ("offset" | "offset0" | "offset1" | "format", _) => {
                self.modifiers.flags |= Flags::INCOMPLETE
            }
            _ => return Err(written.unresolved()),
        }
        Ok(())
    }

    fn sdwa(&mut self) -> &mut Sdwa {
        self.modifiers.sdwa.get_or_insert_default()
    }

    /// Returns one bit for each source that a modifier negates.
    pub fn finish(mut self, modifiers: &mut Modifiers) -> u8 {
        if let Some(pattern) = self.pattern {
            self.modifiers.dpp = Some(Dpp {
                pattern,
                row_mask: self.row_mask,
                bank_mask: self.bank_mask,
                // Old assembly spells the set bit `bound_ctrl:0`.
                reads_zero: self.bound_ctrl.is_some() || matches!(pattern, LanePattern::Octet(_)),
                fetches_inactive: self.fetches_inactive,
            });
        } else {
            self.modifiers
                .set(Field::BoundCtrl, self.bound_ctrl.unwrap_or(0));
            self.modifiers.set(Field::Fi, self.fetches_inactive.into());
        }
        self.modifiers.op_sel_hi = self.op_sel_hi.unwrap_or_else(|| self.default_op_sel_hi());
        *modifiers = self.modifiers;
        self.negated
    }

    /// The upper operation takes the high halves unless it is told otherwise.
    fn default_op_sel_hi(&self) -> u8 {
        if !self.opcode.has(Effects::PACKED) && self.opcode.operation != Operation::Dot {
            return 0;
        }
        let slots = self.opcode.slots().iter();
        (1 << slots.filter(|slot| slot.place == Place::Source).count()) - 1
    }
}
