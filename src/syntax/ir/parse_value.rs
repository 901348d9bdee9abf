//! The grammar of values.

use super::lexer::{TokenKind, unescape, unescape_bytes};
use super::parse_instruction::is_opcode;
use super::parser::{Parser, Result};
use super::{LocalId, Operand, Primitive, Type, Value};

impl<'a> Parser<'_, 'a> {
    /// `type value`
    pub fn operand(&mut self) -> Result<Operand<'a>> {
        let ty = self.ty()?;
        self.operand_of(ty)
    }

    pub fn operand_of(&mut self, ty: Type) -> Result<Operand<'a>> {
        let value = self.value(&ty)?;
        Ok(Operand { ty, value })
    }

    pub fn value(&mut self, ty: &Type) -> Result<Value<'a>> {
        match self.token.kind {
            TokenKind::Local => {
                let name = self.advance().text;
                Ok(Value::Local(LocalId(self.locals.id(name.into()))))
            }
            TokenKind::Global => Ok(Value::Global(unescape(self.advance().text))),
            TokenKind::Metadata => Ok(Value::Metadata(self.metadata()?)),
            TokenKind::Punctuation(b'<' | b'[' | b'{') => self.nested(Self::members),
            _ => self.nested(|parser| parser.constant(ty)),
        }
    }

    /// `'<' operands '>' | '[' operands ']' | '{' operands '}' | '<' '{' operands '}' '>'`
    fn members(&mut self) -> Result<Value<'a>> {
        let members = match self.advance().text {
            "[" => self.list("]", Self::operand)?,
            "{" => self.list("}", Self::operand)?,
            _ if self.eat(b'{') => {
                let members = self.list("}", Self::operand)?;
                self.expect(">")?;
                members
            }
            _ => self.list(">", Self::operand)?,
        };
        Ok(Value::Members(members))
    }

    /// A constant that starts with a word.
    fn constant(&mut self, ty: &Type) -> Result<Value<'a>> {
        let word = self.word();
        let value = match (word, ty) {
            ("true", _) => Some(Value::Integer(1)),
            ("false", _) => Some(Value::Integer(0)),
            ("null" | "zeroinitializer" | "none", _) => Some(Value::Zero),
            ("undef" | "poison", _) => Some(Value::Undefined),
            ("c", _) => {
                self.advance();
                let text = self.take(TokenKind::String, "a string")?;
                return Ok(Value::Bytes(unescape_bytes(text)));
            }
            ("splat", _) => {
                self.advance();
                self.expect("(")?;
                let element = self.operand()?;
                self.expect(")")?;
                return Ok(Value::Splat(Box::new(element)));
            }
            _ if is_opcode(word) => return Ok(Value::Expression(Box::new(self.expression()?))),
            (_, Type::Primitive(Primitive::Integer(bits))) => integer(word, *bits),
            (_, Type::Primitive(format)) if word.ends_with("nan") => return self.nan(*format),
            _ => float(word),
        };
        let Some(value) = value else {
            return self.fail("a value");
        };
        self.advance();
        Ok(value)
    }

    /// `sign 'qnan' | sign ('nan' | 'snan') '(' payload ')'`, which LLVM 23 prints.
    fn nan(&mut self, format: Primitive) -> Result<Value<'a>> {
        let (bits, fraction_bits) = match format {
            Primitive::Half => (16, 10),
            Primitive::BFloat => (16, 7),
            Primitive::Float => (32, 23),
            _ => (64, 52),
        };
        let word = self.advance().text;
        let sign = u64::from(word.starts_with('-')) << (bits - 1);
        let exponent = (1 << (bits - 1)) - (1 << fraction_bits);
        let quiet = u64::from(!word.ends_with("snan")) << (fraction_bits - 1);
        let mut payload = 0;
        if self.is_at(b'(') {
            let digits = self.bracketed()?.trim_start_matches("0x");
            let Ok(parsed) = u64::from_str_radix(digits, 16) else {
                return self.fail("a NaN's payload");
            };
            payload = parsed;
        }
        Ok(Value::FloatBits(sign | exponent | quiet | payload))
    }
}

fn integer<'a>(word: &str, bits: u32) -> Option<Value<'a>> {
    let unsigned = match word.strip_prefix("u0x") {
        Some(digits) => u128::from_str_radix(digits, 16).ok()?,
        None if word.starts_with('-') => return word.parse().ok().map(Value::Integer),
        None => word.parse().ok()?,
    };
    // A wider type would extend the top bit as a sign.
    let fits = bits <= 128 || i128::try_from(unsigned).is_ok();
    fits.then_some(Value::Integer(unsigned as i128))
}

/// `decimal | sign 'inf' | ('0xH' | '0xR' | 'f0x') bits | '0x' bits-of-a-double`
fn float<'a>(word: &str) -> Option<Value<'a>> {
    let hexadecimal = |digits| u64::from_str_radix(digits, 16).ok();
    if let Some(("0xH" | "0xR" | "f0x", digits)) = word.split_at_checked(3) {
        return hexadecimal(digits).map(Value::FloatBits);
    }
    match word.strip_prefix("0x") {
        Some(digits) => Some(Value::Real(f64::from_bits(hexadecimal(digits)?))),
        None => word.parse().ok().map(Value::Real),
    }
}
