//! The operands that an instruction takes, in the order of assembly.

use std::str::FromStr;

use strum::{EnumString, ParseError};

#[derive(Debug, Default)]
pub struct Layout {
    pub slots: Vec<Slot>,
    /// For a pseudo instruction, whose operands are whatever MIR says.
    pub is_open: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub place: Place,
    pub ty: Type,
    /// Assembly may leave it out. An optional result is there if the atomic returns a value.
    pub is_optional: bool,
}

/// What an operand is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Place {
    Result,
    /// A result that is read too: an accumulator, or a register of which a part is kept.
    Updated,
    Source,
    /// What a store or an atomic sends.
    Data,
    /// Each lane's address, index or coordinates, in VGPRs. It may be `off`, or a list.
    Address,
    /// Where in LDS each lane of an asynchronous copy goes.
    LdsAddress,
    /// The scalar part of an address. It may be `off`.
    Base,
    /// A scalar offset.
    Offset,
    /// The descriptor of a buffer, an image or a tensor.
    Resource,
    Sampler,
    Label,

    // The places from here on hold constants with a syntax of their own.
    Counts,
    WaitStates,
    HardwareRegister,
    Message,
    ExportTarget,
    Attribute,
    /// Which of an attribute's three parameters `v_interp_mov_f32` moves.
    Parameter,
    IndexMode,
    /// Affects only speed or tools, so it is not read.
    Hint,
}

/// So many elements side by side, such as `f16x2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub element: Element,
    pub bits: u16,
    pub count: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
pub enum Element {
    #[strum(serialize = "b")]
    Bits,
    #[strum(serialize = "u")]
    Unsigned,
    #[strum(serialize = "i")]
    Signed,
    /// Signed if the operand has the `neg` modifier.
    #[strum(serialize = "iu")]
    EitherSign,
    #[strum(serialize = "f", serialize = "fp")]
    Float,
    /// The float of the same size with more bits in its exponent: bf16, bf8 or bf6.
    #[strum(serialize = "bf")]
    BrainFloat,
    /// One bit for each lane. Assembly may leave out such an operand, which then is VCC.
    #[strum(serialize = "mask")]
    Mask,
}

impl Type {
    pub const WORD: Type = Type {
        element: Element::Bits,
        bits: 32,
        count: 1,
    };

    pub fn is_float(self) -> bool {
        matches!(self.element, Element::Float | Element::BrainFloat)
    }

    pub fn total_bits(self) -> u32 {
        u32::from(self.bits) * u32::from(self.count)
    }
}

impl Slot {
    pub fn is_result(&self) -> bool {
        matches!(self.place, Place::Result | Place::Updated)
    }

    pub fn is_mask(&self) -> bool {
        self.ty.element == Element::Mask
    }
}

impl Layout {
    pub fn has(&self, place: Place) -> bool {
        self.slots.iter().any(|slot| slot.place == place)
    }
}

/// ```text
/// type := "mask" | element bits ["x" count]
/// ```
impl FromStr for Type {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Type, ParseError> {
        let digits = text.find(|c: char| c.is_ascii_digit());
        let (element, size) = digits.map_or((text, "64"), |at| text.split_at(at));
        let (bits, count) = size.split_once('x').unwrap_or((size, "1"));
        let (Ok(bits), Ok(count)) = (bits.parse(), count.parse()) else {
            return Err(ParseError::VariantNotFound);
        };
        Ok(Type {
            element: element.parse()?,
            bits,
            count,
        })
    }
}

/// ```text
/// layout := "*" | {["?" | "+"] type} "<-" {["?"] (type | place | place ":" type)}
/// ```
/// Results stand before the arrow, and `+` marks one that is read too. A bare type after the arrow
/// is a source. `?` marks what is optional.
impl FromStr for Layout {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Layout, ParseError> {
        let Some((results, inputs)) = text.split_once("<-") else {
            let open = Layout {
                slots: Vec::new(),
                is_open: true,
            };
            return if text == "*" {
                Ok(open)
            } else {
                Err(ParseError::VariantNotFound)
            };
        };
        let mut slots = Vec::new();
        for word in results.split_whitespace() {
            slots.push(Slot {
                place: if word.starts_with('+') {
                    Place::Updated
                } else {
                    Place::Result
                },
                ty: word.trim_start_matches(['?', '+']).parse()?,
                is_optional: word.starts_with('?'),
            });
        }
        for word in inputs.split_whitespace() {
            let name = word.trim_start_matches('?');
            let (place, ty) = match (name.split_once(':'), name.parse()) {
                (Some((place, ty)), _) => (place.parse()?, ty.parse()?),
                (None, Ok(ty)) => (Place::Source, ty),
                (None, Err(_)) => (name.parse()?, Type::WORD),
            };
            slots.push(Slot {
                place,
                ty,
                is_optional: word.starts_with('?'),
            });
        }
        Ok(Layout {
            slots,
            is_open: false,
        })
    }
}
